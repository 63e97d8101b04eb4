/* What every unit test includes: cmocka, and checks for our error objects. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ok(call) check_ok((call), __FILE__, __LINE__)
/* The call fails with a message that contains `text`. */
#define assert_fails(call, text) check_fails((call), (text), __FILE__, __LINE__)

void check_ok(struct error *error, const char *file, int line);
void check_fails(struct error *error, const char *text, const char *file, int line);

/* The next number of a seeded sequence, so that property tests repeat. */
uint64_t random_next(uint64_t *seed);

/* A fresh folder, and files in it. `scratch_remove` deletes everything below it. */
struct scratch {
	char root[64];
	char last_path[512];
};

void scratch_create(struct scratch *scratch);
void scratch_remove(struct scratch *scratch);
/* These return the full path, which lasts until the next call. Parent folders are created. */
const char *scratch_path(struct scratch *scratch, const char *name);
const char *scratch_write(struct scratch *scratch, const char *name, const void *data, size_t size);
const char *scratch_write_text(struct scratch *scratch, const char *name, const char *text);
