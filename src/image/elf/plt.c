#include "image/elf/plt.h"

#include <inttypes.h>

#include "image/elf/elf_symbols.h"
#include "image/elf/elf_tables.h"
#include "image/elf/plt_stub.h"

/* Any number of stubs can share one long name, and each gets a copy. */
#define NAMES_SIZE_LIMIT (256 * MIB)

static const char *const section_names[] = { ".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt" };

struct loader {
	struct elf_file *file;
	struct symbol_table *table;
	struct elf_symbol_list imports;
	elf_relocation_vector by_slot;
	elf_relocation_vector by_index;
	struct symbol_table indirect; /* loaded for the first IRELATIVE stub */
	bool indirect_loaded;
	size_t names_size;
};

static void loader_deinit(struct loader *loader)
{
	vector_deinit(&loader->by_slot);
	vector_deinit(&loader->by_index);
	symbol_table_deinit(&loader->indirect);
}

bool plt_is_section(const struct elf_section *section)
{
	for (size_t i = 0; i < ARRAY_SIZE(section_names); i++)
		if (!strcmp(section->name, section_names[i]))
			return section->header.sh_flags & SHF_EXECINSTR;
	return false;
}

static const struct elf_relocation *relocation_of(const struct loader *loader,
						  const struct plt_stub *stub)
{
	if (!stub->is_lazy_half)
		return elf_relocation_at(&loader->by_slot, stub->slot);
	return stub->index < loader->by_index.count ? &loader->by_index.items[stub->index] : NULL;
}

static const char *name_starting_at(const struct symbol_table *table, uint64_t address,
				    enum symbol_rank lowest)
{
	const struct symbol *symbol = symbol_table_find(table, address);

	return symbol && symbol->start == address && symbol->rank >= lowest ? symbol->name : NULL;
}

/* `*name` is "" if the target has none. */
static struct error *find_target(struct loader *loader, uint64_t stub,
				 const struct elf_relocation *relocation, const char **name)
{
	if (relocation->symbol) {
		*name = elf_symbol_at(&loader->imports, relocation->symbol).name;
		return NULL;
	}
	if (!loader->indirect_loaded) {
		TRY(elf_symbols_load_indirect(loader->file, &loader->indirect));
		TRY(symbol_table_seal(&loader->indirect));
		loader->indirect_loaded = true;
	}
	/* An indirect function shares its address with its resolver, whose name may have won. */
	*name = name_starting_at(&loader->indirect, relocation->addend, SYMBOL_WEAK);
	if (!*name) /* in fixed-position code, lld moves the symbol to the stub */
		*name = name_starting_at(loader->table, stub, SYMBOL_WEAK);
	if (!*name)
		*name = name_starting_at(loader->table, relocation->addend, SYMBOL_LABEL) ?: "";
	return NULL;
}

static struct error *add_stub(struct loader *loader, uint64_t address, uint64_t size,
			      const struct elf_relocation *relocation)
{
	struct symbol symbol = { address, size, .rank = SYMBOL_GLOBAL };
	struct arena *names = &loader->table->names;
	const char *target;

	TRY(find_target(loader, address, relocation, &target));
	size_t length = strcspn(target, "@"); /* without its version */

	loader->names_size += length;
	if (loader->names_size > NAMES_SIZE_LIMIT)
		return error_new("the names of the PLT stubs of %s exceed the limit of %zu MiB",
				 loader->file->path, NAMES_SIZE_LIMIT / MIB);
	symbol.name = length ? arena_printf(names, "%.*s@plt", (int)length, target)
			     : arena_printf(names, "*ABS*+0x%" PRIx64 "@plt", relocation->addend);
	TRY_ALLOC(symbol.name);
	return symbol_table_add(loader->table, symbol);
}

static struct error *add_other_code(struct loader *loader, const struct elf_section *section,
				    uint64_t start, uint64_t end)
{
	struct symbol symbol = { start, end - start, section->name, .rank = SYMBOL_GLOBAL };

	return symbol.size ? symbol_table_add(loader->table, symbol) : NULL;
}

/* Linkers differ in the size of headers and stubs, and sh_entsize is unreliable, so search. */
static struct error *load_section(struct loader *loader, struct elf_section *section)
{
	enum arch arch = loader->file->arch;
	uint64_t address = section->header.sh_addr;
	uint64_t named_end = address;
	struct bytes contents;

	TRY(elf_file_contents(loader->file, section, &contents));
	for (struct cursor code = cursor_over(contents, false); code.left;) {
		const struct elf_relocation *relocation = NULL;
		struct plt_stub stub;

		if (plt_stub_decode(arch, code, address, &stub))
			relocation = relocation_of(loader, &stub);
		else
			stub.size = MIN(plt_stub_alignment(arch), code.left);
		if (relocation) {
			TRY(add_other_code(loader, section, named_end, address));
			TRY(add_stub(loader, address, stub.size, relocation));
			named_end = address + stub.size;
		}
		cursor_skip(&code, stub.size);
		address += stub.size;
	}
	return add_other_code(loader, section, named_end, address);
}

struct error *plt_load_symbols(struct elf_file *file, struct symbol_table *table)
{
	CLEANUP(loader_deinit) struct loader loader = { .file = file, .table = table };

	TRY(elf_symbol_list_open(file, SHT_DYNSYM, &loader.imports));
	TRY(elf_relocations_load(file, &loader.by_slot));
	TRY(elf_relocations_read(file, ".rela.plt", &loader.by_index));
	for (size_t i = 0; i < ARRAY_SIZE(section_names); i++) {
		struct elf_section *section = elf_file_section(file, section_names[i]);

		if (section && plt_is_section(section))
			TRY(load_section(&loader, section));
	}
	return NULL;
}
