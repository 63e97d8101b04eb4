/* Names by address. All zeros is an empty table: add everything, seal, then look up. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* Of several names for one address, the highest rank wins. */
enum symbol_rank {
	SYMBOL_UNNAMED, /* a function known only by its extent; its name is made up */
	SYMBOL_LABEL,	/* an assembler label with no type */
	SYMBOL_WEAK,
	SYMBOL_LOCAL,
	SYMBOL_GLOBAL,
};

struct symbol {
	uint64_t start;
	uint64_t size;
	const char *name; /* as the linker has it; outlives the table, or is in its arena */
	enum symbol_rank rank;
	/* `size` is only a bound, such as the end of the section: the next symbol ends it. */
	bool open_ended;
};

/* From `start` up to the next span, only this symbol can be the innermost. */
struct symbol_span {
	uint64_t start;
	size_t index;
};

struct symbol_table {
	VECTOR(struct symbol) symbols; /* once sealed: by start, one per start */
	VECTOR(struct symbol_span) spans;
	struct arena names;
};

void symbol_table_deinit(struct symbol_table *table);
MUST_CHECK struct error *symbol_table_add(struct symbol_table *table, struct symbol symbol);
/*
 * Sorts, keeps the best name and the largest size of each set of aliases, and ends open-ended
 * symbols. Drops labels, open-ended and unnamed symbols inside a sized one. May be repeated.
 */
MUST_CHECK struct error *symbol_table_seal(struct symbol_table *table);
/* The innermost symbol that contains `address`, or NULL. Sees what the last seal saw. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
