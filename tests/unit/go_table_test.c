#include "image/elf/go_table.h"

#include "support/elf_builder.h"
#include "support/test.h"

#define GO_1_16 0xfffffffaU
#define GO_1_18 0xfffffff0U
#define GO_1_20 0xfffffff1U

enum { TEXT = 0x1100, TABLE = 0x4010, HEADER_SIZE = 72 };

enum text_source { IN_HEADER, IN_RELOCATION, IN_MODULE, NOWHERE };

static void add_record(struct buffer *table, uint32_t magic, uint32_t name, uint32_t stack_table,
		       uint32_t flags)
{
	uint32_t record[11] = { [1] = name, [4] = stack_table };

	record[magic == GO_1_20 ? 10 : 9] = flags << 8;
	buffer_add(table, record, sizeof(record));
}

/* Sizes are in instructions: "main.f" has 16, of which 4 are padding, and "goexit" has 8. */
static void add_table(struct buffer *table, uint32_t magic, uint32_t unit, uint64_t text)
{
	static const char names[16] = "main.f\0goexit";
	/* 0 for 2 instructions, 200 for 9, 0 for 1. Then a second table: 0 for 8. */
	static const uint8_t values[16] = { 0, 2, 2, 0x90, 3, 9, 0x8f, 3, 1, 0, 2, 8 };
	const uint64_t after_names = HEADER_SIZE + sizeof(names);
	const uint64_t header[] = { 2,		 0,
				    text,	 HEADER_SIZE,
				    after_names, after_names,
				    after_names, after_names + sizeof(values) };
	const uint32_t functions[] = { 0, 20, 16 * unit, 64, 24 * unit };

	buffer_add_u32(table, magic);
	buffer_add_u32(table, 8 << 24 | unit << 16);
	buffer_add(table, header, sizeof(header));
	buffer_add(table, names, sizeof(names));
	buffer_add(table, values, sizeof(values));
	buffer_add(table, functions, sizeof(functions));
	add_record(table, magic, 0, 1, 2);
	add_record(table, magic, 7, 10, 1);
}

static struct buffer build(uint32_t magic, uint16_t machine, const char *name,
			   enum text_source source)
{
	struct elf_builder builder = { .machine = machine };
	size_t before = strcmp(name, ".data.rel.ro") ? 0 : 16;
	struct buffer *table =
		&elf_builder_section(&builder, name, SHT_PROGBITS, TABLE - before)->contents;
	const uint64_t module[24] = { TABLE, TABLE, TABLE + HEADER_SIZE, [23] = TEXT };

	buffer_fill(table, 1, before);
	add_table(table, magic, machine == EM_AARCH64 ? 4 : 1, source == IN_HEADER ? TEXT : 0);
	elf_builder_code(&builder, ".text", 0x1000, NULL, 0x1000);
	buffer_add_u64(&elf_builder_section(&builder, ".go.buildinfo", SHT_PROGBITS, 0)->contents,
		       0);
	if (source == IN_RELOCATION)
		elf_builder_relocation(&builder, ".rela.dyn", TABLE + 24, R_X86_64_RELATIVE, 0,
				       TEXT);
	if (source == IN_MODULE) /* after a word that only looks like its start */
		buffer_add(&elf_builder_section(&builder, ".go.module", SHT_PROGBITS, 0x6000)
				    ->contents,
			   module, sizeof(module));
	return elf_builder_finish(&builder);
}

static size_t count_frames(struct elf_file *file)
{
	AUTO_DESTROY(go_table) struct go_table *table = NULL;
	CLEANUP(symbol_table_deinit) struct symbol_table symbols = { 0 };
	struct go_frame frame;
	size_t count = 0;

	if (!succeeded(go_table_open(file, &table)) || !table)
		return 0;
	assert_ok(go_table_load_symbols(table, &symbols));
	for (uint64_t address = TEXT; address < TEXT + 100; address += 4)
		count += go_table_frame(table, address, &frame);
	return count + count_names(&symbols);
}

static void check_frames(const struct go_table *table, uint64_t unit)
{
	static const uint32_t used[12] = { 0, 0, 200, 200, 200, 200, 200, 200, 200, 200, 200, 0 };
	struct go_frame frame;

	for (size_t i = 0; i < ARRAY_SIZE(used); i++) {
		assert_true(go_table_frame(table, TEXT + i * unit, &frame));
		assert_int_equal(frame.stack_used, used[i]);
		assert_string_equal(frame.function, "main.f");
		assert_true(frame.switches_stack && !frame.is_outermost);
	}
	assert_true(go_table_frame(table, TEXT + 23 * unit, &frame));
	assert_int_equal(frame.function_start, TEXT + 16 * unit);
	assert_true(frame.is_outermost && !frame.switches_stack);
	assert_false(go_table_frame(table, TEXT - 1, &frame));
	assert_false(go_table_frame(table, TEXT + 12 * unit, &frame));
	assert_false(go_table_frame(table, TEXT + 24 * unit, &frame));
}

static void check(uint32_t magic, uint16_t machine, const char *name, enum text_source source)
{
	AUTO_BUFFER struct buffer image = build(magic, machine, name, source);
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&image);
	AUTO_DESTROY(go_table) struct go_table *table = NULL;
	CLEANUP(symbol_table_deinit) struct symbol_table symbols = { 0 };
	uint64_t unit = machine == EM_AARCH64 ? 4 : 1;

	assert_ok(go_table_open(file, &table));
	assert_non_null(table);
	check_frames(table, unit);
	assert_ok(go_table_load_symbols(table, &symbols));
	assert_ok(symbol_table_seal(&symbols));
	assert_string_equal(name_at(&symbols, TEXT), "main.f");
	assert_string_equal(name_at(&symbols, TEXT + 24 * unit - 1), "goexit");
	check_damaged_images(&image, count_frames);
}

TEST(both_layouts_are_read)
{
	check(GO_1_18, EM_X86_64, ".gopclntab", IN_HEADER);
	check(GO_1_20, EM_AARCH64, ".data.rel.ro.gopclntab", IN_HEADER);
}

TEST(an_externally_linked_table_is_found)
{
	check(GO_1_18, EM_X86_64, ".data.rel.ro", IN_RELOCATION);
}

TEST(the_module_tells_where_the_code_starts)
{
	check(GO_1_20, EM_X86_64, ".gopclntab", IN_MODULE);
}

TEST(an_unknown_start_is_not_guessed)
{
	AUTO_BUFFER struct buffer image = build(GO_1_20, EM_X86_64, ".gopclntab", NOWHERE);
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&image);
	struct go_table *table;

	assert_fails(go_table_open(file, &table), "where the Go code");
}

TEST(older_releases_have_no_table)
{
	AUTO_BUFFER struct buffer image = build(GO_1_16, EM_X86_64, ".gopclntab", IN_HEADER);
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&image);
	struct go_table *table;

	assert_ok(go_table_open(file, &table));
	assert_null(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_layouts_are_read),
		cmocka_unit_test(an_externally_linked_table_is_found),
		cmocka_unit_test(the_module_tells_where_the_code_starts),
		cmocka_unit_test(an_unknown_start_is_not_guessed),
		cmocka_unit_test(older_releases_have_no_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
