/* What the fuzz targets share. While an input runs, only the scratch folder can be opened. */
#pragma once

#include "support/fake_host.h"

/* Each target defines this. The host's root is the scratch folder. */
void fuzz_one(struct fake_host *fake, struct bytes input);
/* Replaces a file in the scratch folder. The path lasts until that folder is next used. */
const char *sandbox_write(struct fake_host *fake, const char *name, struct bytes contents);
/* Reads all of a string that may be NULL, so that the sanitizer sees a bad one. */
void sandbox_touch(const char *text);

/* For the test of the sandbox itself. */
void sandbox_run(void (*body)(struct fake_host *fake, struct bytes input), struct bytes input);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
