#include "image/dwarf/dwarf_ranges.h"

bool dwarf_ranges_add(dwarf_range_table *ranges, const struct elf_file *file, uint64_t start,
		      uint64_t end, size_t value)
{
	/* Linkers move what they discard to 0, 1, -1 or -2, from where it can reach real code. */
	if (start >= end || start <= 1 || !elf_file_code_section(file, start))
		return true;
	return vector_push(ranges, (struct dwarf_range){ start, end, 0, value });
}

static int compare_starts(const void *first, const void *second)
{
	const struct dwarf_range *a = first, *b = second;

	return COMPARE(a->start, b->start);
}

void dwarf_ranges_sort(dwarf_range_table *ranges)
{
	uint64_t reach = 0;

	vector_sort(ranges, compare_starts);
	vector_for_each (range, ranges)
		range->reach = reach = MAX(reach, range->end);
}

bool dwarf_ranges_find(const dwarf_range_table *ranges, uint64_t address, struct dwarf_match *match)
{
	*match = (struct dwarf_match){ SIZE_MAX, 0 };
	for (size_t i = vector_count_up_to(ranges, start, address);
	     i && ranges->items[i - 1].reach > address; i--) {
		const struct dwarf_range *range = &ranges->items[i - 1];

		if (address < range->end) {
			match->lowest = MIN(match->lowest, range->value);
			match->highest = MAX(match->highest, range->value);
		}
	}
	return match->lowest != SIZE_MAX;
}
