/* Names for the kernel and its modules, from kallsyms or vmlinux, of the recorded build only. */
#pragma once

#include "image/image_store.h"

/* Whether the recording was made on the kernel build that runs here. */
bool kernel_is_running_here(const struct image_store *store);
/* The build id of a kernel image in the running kernel. */
struct build_id kernel_current_build_id(const struct image *image);
/* Sets the kernel image's file, if the user gave one and it is the right build. */
void kernel_open_vmlinux(struct image *kernel);
/* Starts reading the kernel's names on another thread, because that takes long. */
void kernel_expect_lookups(struct image_store *store);
/* Addresses in and out are those of the recorded run, wherever the kernel is loaded now. */
MUST_CHECK struct error *kernel_find_symbol(struct image *image, uint64_t address,
					    const struct symbol **symbol);
