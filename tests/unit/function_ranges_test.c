#include "image/elf/function_ranges.h"

#include <dwarf.h>

#include "support/elf_builder.h"
#include "support/test.h"

enum { TABLE_ADDRESS = 0x5000 };

/* With a personality routine and a language-specific pointer before the encoding. */
static size_t add_common_entry(struct buffer *table, uint8_t encoding)
{
	static const char start[] = "\0\0\0\0\1zPLR\0\1\x78\x10\7\x9b\1\2\3\4\x1b";
	size_t offset = table->size;

	buffer_add_u32(table, sizeof(start));
	buffer_add(table, start, sizeof(start) - 1);
	buffer_add(table, &encoding, 1);
	return offset;
}

static void add_function(struct buffer *table, uint8_t encoding, uint32_t width, uint64_t start,
			 uint64_t size)
{
	size_t common = add_common_entry(table, encoding);

	buffer_add_u32(table, 4 + 2 * width + 1);
	buffer_add_u32(table, (uint32_t)(table->size - common));
	if (encoding & DW_EH_PE_pcrel)
		start -= TABLE_ADDRESS + table->size;
	buffer_add(table, &start, width);
	buffer_add(table, &size, width);
	buffer_add_char(table, 0);
}

static size_t count_ranges(struct elf_file *file)
{
	AUTO_VECTOR function_range_vector ranges = { 0 };

	return succeeded(function_ranges_load(file, &ranges)) ? ranges.count : 0;
}

static void check_table(bool without_section_headers)
{
	static const struct function_range expected[] = {
		{ 0x1000, 0x10 }, { 0x2000, 0x20 }, { 0x3000, 0x30 }, { 0x9000, 0x40 }
	};
	struct elf_builder builder = { EM_X86_64,
				       .without_section_headers = without_section_headers };
	struct buffer *table =
		&elf_builder_section(&builder, ".eh_frame", SHT_PROGBITS, TABLE_ADDRESS)->contents;

	add_function(table, DW_EH_PE_pcrel | DW_EH_PE_sdata4, 4, 0x3000, 0x30);
	add_function(table, DW_EH_PE_absptr, 8, 0x1000, 0x10);
	add_function(table, DW_EH_PE_udata4, 4, 0, 0x10); /* discarded by the linker */
	add_function(table, DW_EH_PE_pcrel | DW_EH_PE_sdata8, 8, 0x9000, 0x40);
	add_function(table, DW_EH_PE_pcrel | DW_EH_PE_sdata2, 2, 0x2000, 0x20);
	if (without_section_headers) {
		struct built_section *header =
			elf_builder_section(&builder, ".eh_frame_hdr", SHT_PROGBITS, 0x4000);

		header->segment_type = PT_GNU_EH_FRAME;
		buffer_add_string(&header->contents, "\1\x1b\3\x3b");
		buffer_add_u32(&header->contents, TABLE_ADDRESS - 0x4004);
		buffer_add_u32(&header->contents, 5);
		buffer_add_string(table, "other data in the same segment");
	}
	AUTO_BUFFER struct buffer image = elf_builder_finish(&builder);
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&image);
	AUTO_VECTOR function_range_vector ranges = { 0 };

	assert_ok(function_ranges_load(file, &ranges));
	assert_int_equal(ranges.count, ARRAY_SIZE(expected));
	assert_memory_equal(ranges.items, expected, sizeof(expected));
	check_damaged_images(&image, count_ranges);
}

TEST(encodings_are_decoded)
{
	check_table(false);
}

TEST(the_table_is_found_without_section_headers)
{
	check_table(true);
}

TEST(a_file_may_have_no_table)
{
	AUTO_BUFFER struct buffer image =
		elf_builder_finish(&(struct elf_builder){ .machine = EM_X86_64 });
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&image);
	AUTO_VECTOR function_range_vector ranges = { 0 };

	assert_ok(function_ranges_load(file, &ranges));
	assert_int_equal(ranges.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(encodings_are_decoded),
		cmocka_unit_test(the_table_is_found_without_section_headers),
		cmocka_unit_test(a_file_may_have_no_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
