/* Many small allocations with one lifetime. All zeros is an empty arena. NULL means no memory. */
#pragma once

#include "base/common.h"

struct arena {
	struct arena_block *blocks;
	uint8_t *next;
	size_t left;
	size_t total;
};

void arena_deinit(struct arena *arena);
/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size);
/* The copy is followed by a NUL, so it also makes a string of `size` characters. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
