#include "image/dwarf/dwarf_package.h"

#include <dwarf.h>

#include "support/test.h"

enum { SECTION_SIZE = 100 };

/* Unit 7 is in row 2, and unit 9 in row 1. */
static const struct index {
	uint32_t version, column_count, row_count, slot_count;
	uint64_t ids[4];
	uint32_t rows[4], columns[2], offsets[2][2], sizes[2][2];
} good = {
	.version = 5,
	.column_count = 2,
	.row_count = 2,
	.slot_count = 4,
	.ids = { 0, 9, 0, 7 },
	.rows = { 0, 1, 0, 2 },
	.columns = { DW_SECT_INFO, DW_SECT_RNGLISTS },
	.offsets = { { 0, 0 }, { 40, 10 } },
	.sizes = { { 40, 10 }, { 60, 5 } },
};

static const uint8_t section[SECTION_SIZE];

static bool select_unit(const struct index *index, uint64_t id, struct bytes *sections)
{
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		sections[i] = (struct bytes){ section, SECTION_SIZE };
	return dwarf_package_select((struct bytes){ (const uint8_t *)index, sizeof(*index) }, false,
				    id, sections);
}

TEST(sections_narrow_to_one_unit)
{
	struct bytes sections[DEBUG_SECTION_COUNT];

	assert_true(select_unit(&good, 7, sections));
	assert_ptr_equal(sections[DEBUG_INFO].data, section + 40);
	assert_int_equal(sections[DEBUG_INFO].size, 60);
	assert_ptr_equal(sections[DEBUG_RNGLISTS].data, section + 10);
	assert_int_equal(sections[DEBUG_STR].size, SECTION_SIZE);
	assert_false(select_unit(&good, 8, sections));
	assert_false(select_unit(&good, 0, sections));
}

TEST(mutated_indexes_stay_inside_their_sections)
{
	uint64_t seed = 1;

	for (size_t round = 0; round < 20000; round++) {
		struct bytes sections[DEBUG_SECTION_COUNT];
		struct index index = good;
		size_t at = random_next(&seed) % sizeof(index);

		((uint8_t *)&index)[at] = (uint8_t)random_next(&seed);
		if (select_unit(&index, 7, sections))
			for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
				assert_in_range((size_t)(sections[i].data - section) +
							sections[i].size,
						0, SECTION_SIZE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sections_narrow_to_one_unit),
		cmocka_unit_test(mutated_indexes_stay_inside_their_sections),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
