#include "image/elf/plt.h"

#include "image/elf/elf_symbols.h"
#include "support/elf_builder.h"
#include "support/test.h"

#define AUTO_TABLE CLEANUP(symbol_table_deinit)
#define ENDBR "\xf3\x0f\x1e\xfa"
#define CODE(text) text, sizeof(text) - 1

/* Slots from 0x3000 on: puts, malloc, free, a named indirect function, and a nameless one. */
static struct buffer finish_with_targets(struct elf_builder *builder)
{
	bool x86 = builder->machine == EM_X86_64;
	uint32_t jump = x86 ? R_X86_64_JUMP_SLOT : R_AARCH64_JUMP_SLOT;
	uint32_t data = x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT;
	uint32_t indirect = x86 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE;
	uint16_t text = elf_builder_code(builder, ".text", 0x8000, NULL, 0x100)->index;

	elf_builder_symbol(builder, SHT_DYNSYM, "puts", STT_FUNC, SHN_UNDEF, 0, 0);
	elf_builder_symbol(builder, SHT_DYNSYM, "malloc", STT_FUNC, SHN_UNDEF, 0, 0);
	elf_builder_symbol(builder, SHT_DYNSYM, "free", STT_FUNC, SHN_UNDEF, 0, 0);
	elf_builder_symbol(builder, SHT_SYMTAB, "resolver_of_copy", STT_FUNC, text, 0x8000, 8);
	elf_builder_symbol(builder, SHT_SYMTAB, "copy@@V1", STT_GNU_IFUNC, text, 0x8000, 8);
	elf_builder_relocation(builder, ".rela.plt", 0x3008, jump, 2, 0);
	elf_builder_relocation(builder, ".rela.plt", 0x3000, jump, 1, 0);
	elf_builder_relocation(builder, ".rela.plt", 0x3018, indirect, 0, 0x8000);
	elf_builder_relocation(builder, ".rela.dyn", 0x3020, indirect, 0, 0x8040);
	elf_builder_relocation(builder, ".rela.dyn", 0x3010, data, 3, 0);
	return elf_builder_finish(builder);
}

static size_t count_stubs(struct elf_file *file)
{
	AUTO_TABLE struct symbol_table table = { 0 };

	return succeeded(plt_load_symbols(file, &table)) ? count_names(&table) : 0;
}

/* `expected` lists "ADDRESS+SIZE NAME" for everything in the sections of stubs. */
static void check(struct elf_builder *builder, const char *expected)
{
	AUTO_BUFFER struct buffer image = finish_with_targets(builder), found = { 0 };
	AUTO_DESTROY(elf_file) struct elf_file *file = open_image(&image);
	AUTO_TABLE struct symbol_table table = { 0 };

	assert_ok(elf_symbols_load(file, SYMBOLS_CODE, &table));
	assert_ok(symbol_table_seal(&table));
	assert_ok(plt_load_symbols(file, &table));
	assert_ok(symbol_table_seal(&table));
	vector_for_each (symbol, &table.symbols)
		if (plt_is_section(elf_file_code_section(file, symbol->start)))
			buffer_printf(&found, "%x+%u %s\n", (unsigned)symbol->start,
				      (unsigned)symbol->size, symbol->name);
	assert_string_equal(buffer_string(&found), expected);
	check_damaged_images(&image, count_stubs);
}

TEST(classic_x86_stubs)
{
	struct elf_builder builder = { .machine = EM_X86_64 };

	elf_builder_code(&builder, ".plt", 0x1000,
			 CODE("\xff\x35\0\0\0\0\xff\x25\0\0\0\0\x0f\x1f\x40\0"
			      "\xff\x25\xea\x1f\0\0\x68\1\0\0\0\xe9\0\0\0\0"
			      "\xff\x25\xf2\x1f\0\0\x68\2\0\0\0\xe9\0\0\0\0"));
	elf_builder_code(&builder, ".plt.got", 0x1100, CODE("\xff\x25\x0a\x1f\0\0\x66\x90"));
	elf_builder_code(&builder, ".plt.bnd", 0x1200, CODE("\xf2\xff\x25\x01\x1e\0\0\x90"));
	elf_builder_code(&builder, ".iplt", 0x4000, CODE("\xff\x25\x1a\xf0\xff\xff\x66\x90"));
	check(&builder, "1000+16 .plt\n1010+16 puts@plt\n1020+16 copy@plt\n1100+8 free@plt\n"
			"1200+8 malloc@plt\n4000+8 *ABS*+0x8040@plt\n");
}

TEST(x86_stubs_with_branch_tracking)
{
	struct elf_builder builder = { .machine = EM_X86_64 };

	/* A lazy half, one whose index is out of range, and a stub in mold's form. */
	elf_builder_code(&builder, ".plt", 0x1000,
			 CODE(ENDBR "\x68\0\0\0\0\xf2\xe9\0\0\0\0\x90" ENDBR
				    "\x68\3\0\0\0\xe9\0\0\0\0\x66\x90" ENDBR
				    "\x41\xbb\1\0\0\0\xff\x25\xd0\x1f\0\0"));
	elf_builder_code(&builder, ".plt.sec", 0x1100,
			 CODE(ENDBR "\xff\x25\xfe\x1e\0\0\x66\x0f\x1f\x44\0\0"));
	check(&builder, "1000+16 malloc@plt\n1010+16 .plt\n1020+16 puts@plt\n1100+16 malloc@plt\n");
}

TEST(arm64_stubs)
{
	static const uint32_t code[] = {
		0xa9bf7bf0, 0xd0000010, 0xf9408211, 0x91040210,
		0xd61f0220, 0xd503201f,				/* header */
		0xd0000010, 0xf9400611, 0x91002210, 0xd61f0220, /* plain */
		0xd503245f, 0xd0000010, 0xf9400211, 0x91000210,
		0xd503219f, 0xd61f0220, /* BTI, PAC */
	};
	static const uint32_t above_slots[] = { 0xf0fffff0, 0xf9400e11, 0xd61f0220, 0xd503201f };
	struct elf_builder builder = { .machine = EM_AARCH64 };

	elf_builder_code(&builder, ".plt", 0x1000, code, sizeof(code));
	elf_builder_code(&builder, ".plt.got", 0x4000, above_slots, sizeof(above_slots));
	check(&builder, "1000+24 .plt\n1018+16 malloc@plt\n1028+24 puts@plt\n4000+16 copy@plt\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(classic_x86_stubs),
		cmocka_unit_test(x86_stubs_with_branch_tracking),
		cmocka_unit_test(arm64_stubs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
