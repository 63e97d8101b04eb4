#include "image/elf/elf_symbols.h"

#include <lzma.h>

#include "support/elf_builder.h"
#include "support/test.h"

#define AUTO_TABLE CLEANUP(symbol_table_deinit)
#define GLOBAL(type) ELF64_ST_INFO(STB_GLOBAL, type)

static struct buffer build_program(uint16_t machine)
{
	struct elf_builder builder = { machine, .narrow = machine == EM_ARM };
	uint16_t text = elf_builder_code(&builder, ".text", 0x1000, NULL, 0x100)->index;
	struct built_section *bss = elf_builder_section(&builder, ".bss", SHT_NOBITS, 0x2000);
	const struct {
		const char *name;
		uint8_t type;
		uint16_t section;
		uint64_t value, size;
	} symbols[] = {
		{ "function", STT_FUNC, text, 0x1001, 0xf },
		{ "indirect", STT_GNU_IFUNC, text, 0x1020, 0x10 },
		{ "label", STT_NOTYPE, text, 0x1080, 0 },
		{ "$x", STT_NOTYPE, text, 0x1090, 0 },
		{ ".L1", STT_NOTYPE, text, 0x10a0, 0 },
		{ "_etext", STT_NOTYPE, text, 0x1100, 0 },
		{ "imported", STT_FUNC, SHN_UNDEF, 0x1050, 8 },
		{ "variable", STT_OBJECT, bss->index, 0x2000, 8 },
		{ "unsized", STT_OBJECT, bss->index, 0x2010, 0 },
		{ "data_label", STT_NOTYPE, bss->index, 0x2020, 0 },
		{ "per_thread", STT_TLS, bss->index, 0x2030, 8 },
		{ "absolute", STT_OBJECT, SHN_ABS, 0x2040, 8 },
	};

	bss->header.sh_size = 0x100;
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		elf_builder_symbol(&builder, SHT_SYMTAB, symbols[i].name, GLOBAL(symbols[i].type),
				   symbols[i].section, symbols[i].value, symbols[i].size);
	elf_builder_symbol(&builder, SHT_DYNSYM, "exported", GLOBAL(STT_FUNC), text, 0x1040, 8);
	return elf_builder_finish(&builder);
}

static size_t count_code(struct elf_file *file)
{
	AUTO_TABLE struct symbol_table table = { 0 };

	if (!succeeded(elf_symbols_load(file, SYMBOLS_CODE, &table)))
		return 0;
	assert_ok(symbol_table_seal(&table));
	return count_names(&table);
}

static void check_program(uint16_t machine, const char *name_at_first_byte)
{
	AUTO_BUFFER struct buffer image = build_program(machine);
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&image);
	AUTO_TABLE struct symbol_table code = { 0 }, data = { 0 };

	assert_ok(elf_symbols_load(file, SYMBOLS_CODE, &code));
	assert_ok(symbol_table_seal(&code));
	assert_int_equal(code.symbols.count, 4);
	assert_string_equal(name_at(&code, 0x1000), name_at_first_byte);
	assert_string_equal(name_at(&code, 0x1001), "function");
	assert_string_equal(name_at(&code, 0x102f), "indirect");
	assert_string_equal(name_at(&code, 0x1040), "exported");
	assert_string_equal(name_at(&code, 0x10ff), "label");
	assert_string_equal(name_at(&code, 0x1100), "");
	assert_ok(elf_symbols_load(file, SYMBOLS_DATA, &data));
	assert_ok(symbol_table_seal(&data));
	assert_int_equal(data.symbols.count, 1);
	assert_string_equal(name_at(&data, 0x2007), "variable");
	check_damaged_images(&image, count_code);
}

TEST(code_and_data_are_told_apart)
{
	check_program(EM_AARCH64, "");
}

TEST(the_thumb_bit_is_cleared)
{
	check_program(EM_ARM, "function");
}

static void check_without_section_headers(uint64_t tag, const uint32_t *hash, size_t hash_size)
{
	const uint64_t entries[] = { tag,    0x4000,   DT_SYMTAB, 0x2000,  DT_STRTAB,
				     0x3000, DT_STRSZ, 100,	  DT_NULL, 0 };
	struct elf_builder builder = { EM_X86_64, .without_section_headers = true };
	struct built_section *dynamic =
		elf_builder_section(&builder, ".dynamic", SHT_DYNAMIC, 0x5000);

	dynamic->segment_type = PT_DYNAMIC;
	buffer_add(&dynamic->contents, entries, sizeof(entries));
	buffer_add(&elf_builder_section(&builder, ".hash", SHT_HASH, 0x4000)->contents, hash,
		   hash_size);
	elf_builder_section(&builder, ".dynsym", SHT_DYNSYM, 0x2000);
	elf_builder_section(&builder, ".dynstr", SHT_STRTAB, 0x3000);
	elf_builder_code(&builder, ".text", 0x1000, NULL, 0x100);
	for (uint64_t i = 0; i < 3; i++) /* the hash tables count only two */
		elf_builder_symbol(&builder, SHT_DYNSYM, "f", GLOBAL(STT_FUNC), 5, 0x1000 + 8 * i,
				   8);
	AUTO_BUFFER struct buffer image = elf_builder_finish(&builder);
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&image);

	assert_int_equal(file->sections.count, 0);
	assert_int_equal(count_code(file), 2);
	check_damaged_images(&image, count_code);
}

TEST(dynamic_symbols_need_no_section_headers)
{
	static const uint32_t classic[] = { 1, 3 };
	/* One bucket, a filter of one word, and a chain of two from symbol 1. */
	static const uint32_t gnu[] = { 1, 1, 1, 0, 0, 0, 1, 0x10, 0x11 };

	check_without_section_headers(DT_HASH, classic, sizeof(classic));
	check_without_section_headers(DT_GNU_HASH, gnu, sizeof(gnu));
}

static struct buffer build_with_debugdata(size_t bytes_cut)
{
	AUTO_BUFFER struct buffer inner = build_program(EM_X86_64);
	struct elf_builder builder = { .machine = EM_X86_64 };
	uint8_t packed[4096];
	size_t size = 0;

	assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, inner.data, inner.size,
						 packed, &size, sizeof(packed)),
			 LZMA_OK);
	buffer_add(&elf_builder_section(&builder, ".gnu_debugdata", SHT_PROGBITS, 0)->contents,
		   packed, size - bytes_cut);
	return elf_builder_finish(&builder);
}

static size_t count_packed_code(struct elf_file *file)
{
	AUTO_DESTROY(elf_file) struct elf_file *inner = NULL;

	return succeeded(elf_symbols_open_debugdata(file, &inner)) && inner ? count_code(inner) : 0;
}

TEST(debugdata_is_unpacked)
{
	AUTO_BUFFER struct buffer whole = build_with_debugdata(0), cut = build_with_debugdata(40);
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&whole);
	AUTO_DESTROY(elf_file) struct elf_file *cut_file = open_image(&cut);
	struct elf_file *inner;

	assert_int_equal(count_packed_code(file), 4);
	assert_fails(elf_symbols_open_debugdata(cut_file, &inner), "damaged");
	check_damaged_images(&whole, count_packed_code);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_and_data_are_told_apart),
		cmocka_unit_test(the_thumb_bit_is_cleared),
		cmocka_unit_test(dynamic_symbols_need_no_section_headers),
		cmocka_unit_test(debugdata_is_unpacked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
