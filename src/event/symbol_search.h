/* Finds a function or a variable in an ELF file by the name that a person would type. */
#pragma once

#include "base/buffer.h"
#include "image/elf/elf_symbols.h"

/* Set `name` and `wanted`, and leave the rest zero. */
struct symbol_search {
	const char *name;
	enum symbol_class wanted;

	bool found;
	uint64_t address; /* the file's own */
	uint64_t size;
	uint8_t type; /* STT_ */

	struct buffer nearest; /* the closest name in all files so far, or empty */
	size_t distance;
};

void symbol_search_deinit(struct symbol_search *search);
/*
 * Looks in the file and in its separate debug file. `path` is where its users see it. Fails if the
 * name stands for several addresses; to find nothing is not a failure.
 */
MUST_CHECK struct error *symbol_search_in(struct symbol_search *search, struct elf_file *file,
					  const char *path);
/* Says that the name is not in `place`, and what may have been meant. */
RETURNS_ERROR struct error *symbol_search_failure(struct symbol_search *search, const char *place);
