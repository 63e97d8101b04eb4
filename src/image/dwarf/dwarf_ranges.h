/* Address ranges that may overlap, each with a number. All zeros is an empty table. */
#pragma once

#include "image/elf/elf_file.h"

struct dwarf_range {
	uint64_t start;
	uint64_t end;
	uint64_t reach; /* the highest end up to here, which bounds a backward search */
	size_t value;
};

typedef VECTOR(struct dwarf_range) dwarf_range_table;

/* The lowest and highest value of the ranges around an address. */
struct dwarf_match {
	size_t lowest;
	size_t highest;
};

/* Drops a range that is not code of `file`. False when memory runs out. */
MUST_CHECK bool dwarf_ranges_add(dwarf_range_table *ranges, const struct elf_file *file,
				 uint64_t start, uint64_t end, size_t value);
/* Call between the last addition and the first search. */
void dwarf_ranges_sort(dwarf_range_table *ranges);
bool dwarf_ranges_find(const dwarf_range_table *ranges, uint64_t address,
		       struct dwarf_match *match);
