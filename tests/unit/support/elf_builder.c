#include "support/elf_builder.h"

#include "support/test.h"

struct built_section *elf_builder_section(struct elf_builder *builder, const char *name,
					  uint32_t type, uint64_t address)
{
	for (size_t i = 0; i < builder->count; i++)
		if (!strcmp(builder->sections[i].name, name))
			return &builder->sections[i];
	assert_true(builder->count < ELF_BUILDER_MAX_SECTIONS);
	struct built_section *section = &builder->sections[builder->count++];

	*section = (struct built_section){
		.name = name,
		.header = { .sh_type = type,
			    .sh_addr = address,
			    .sh_flags = address ? SHF_ALLOC : 0 },
		.index = (uint16_t)builder->count,
	};
	return section;
}

struct built_section *elf_builder_code(struct elf_builder *builder, const char *name,
				       uint64_t address, const void *code, size_t size)
{
	struct built_section *section =
		elf_builder_section(builder, name, code ? SHT_PROGBITS : SHT_NOBITS, address);

	section->header.sh_flags |= SHF_EXECINSTR;
	section->header.sh_size = size;
	if (code)
		buffer_add(&section->contents, code, size);
	return section;
}

static void add_word(const struct elf_builder *builder, struct buffer *buffer, uint64_t value)
{
	buffer_add(buffer, &value, builder->narrow ? 4 : 8);
}

static uint32_t add_name(struct buffer *names, const char *name)
{
	buffer_add_char(names, '\0');
	buffer_add(names, name, strlen(name) + 1);
	return (uint32_t)(names->size - strlen(name) - 1);
}

uint32_t elf_builder_symbol(struct elf_builder *builder, uint32_t table, const char *name,
			    uint8_t info, uint16_t section, uint64_t value, uint64_t size)
{
	bool dynamic = table == SHT_DYNSYM;
	struct built_section *symbols =
		elf_builder_section(builder, dynamic ? ".dynsym" : ".symtab", table, 0);
	struct built_section *names =
		elf_builder_section(builder, dynamic ? ".dynstr" : ".strtab", SHT_STRTAB, 0);
	uint32_t offset = add_name(&names->contents, name);
	Elf32_Sym narrow = { offset, (uint32_t)value, (uint32_t)size, info, 0, section };
	Elf64_Sym wide = { offset, info, 0, section, value, size };
	size_t entry_size = builder->narrow ? sizeof(narrow) : sizeof(wide);

	symbols->header.sh_link = names->index;
	if (!symbols->contents.size)
		buffer_fill(&symbols->contents, 0, entry_size);
	buffer_add(&symbols->contents, builder->narrow ? (void *)&narrow : &wide, entry_size);
	return (uint32_t)(symbols->contents.size / entry_size - 1);
}

void elf_builder_relocation(struct elf_builder *builder, const char *section, uint64_t address,
			    uint32_t type, uint32_t symbol, uint64_t addend)
{
	Elf64_Rela entry = { address, ELF64_R_INFO(symbol, type), (int64_t)addend };

	buffer_add(&elf_builder_section(builder, section, SHT_RELA, 0)->contents, &entry,
		   sizeof(entry));
}

static void add_section_header(const struct elf_builder *builder, struct buffer *image,
			       const GElf_Shdr *header)
{
	buffer_add_u32(image, header->sh_name);
	buffer_add_u32(image, header->sh_type);
	add_word(builder, image, header->sh_flags);
	add_word(builder, image, header->sh_addr);
	add_word(builder, image, header->sh_offset);
	add_word(builder, image, header->sh_size);
	buffer_add_u32(image, header->sh_link);
	buffer_add_u32(image, header->sh_info);
	add_word(builder, image, header->sh_addralign);
	add_word(builder, image, header->sh_entsize);
}

/* Returns how many it added. Narrow files get none. */
static uint16_t add_program_headers(const struct elf_builder *builder, struct buffer *image)
{
	size_t start = image->size;

	for (size_t i = 0; i < builder->count && !builder->narrow; i++) {
		const struct built_section *section = &builder->sections[i];
		Elf64_Phdr header = { .p_type = PT_LOAD,
				      .p_offset = section->header.sh_offset,
				      .p_vaddr = section->header.sh_addr,
				      .p_filesz = section->contents.size,
				      .p_memsz = section->header.sh_size };

		if (header.p_vaddr)
			buffer_add(image, &header, sizeof(header));
		header.p_type = section->segment_type;
		if (header.p_type)
			buffer_add(image, &header, sizeof(header));
	}
	return (uint16_t)((image->size - start) / sizeof(Elf64_Phdr));
}

static void write_file_header(const struct elf_builder *builder, struct buffer *image,
			      size_t segments, uint16_t segment_count, size_t sections)
{
	AUTO_BUFFER struct buffer header = { 0 };
	uint8_t ident[EI_NIDENT] = ELFMAG;

	ident[EI_CLASS] = builder->narrow ? ELFCLASS32 : ELFCLASS64;
	ident[EI_DATA] = ELFDATA2LSB;
	ident[EI_VERSION] = EV_CURRENT;
	buffer_add(&header, ident, sizeof(ident));
	buffer_add_u16(&header, ET_DYN);
	buffer_add_u16(&header, builder->machine);
	buffer_add_u32(&header, EV_CURRENT);
	add_word(builder, &header, 0); /* entry point */
	add_word(builder, &header, segments);
	add_word(builder, &header, sections);
	buffer_add_u32(&header, 0); /* flags */
	buffer_add_u16(&header, builder->narrow ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr));
	buffer_add_u16(&header, sizeof(Elf64_Phdr));
	buffer_add_u16(&header, segment_count);
	buffer_add_u16(&header, builder->narrow ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr));
	buffer_add_u16(&header, sections ? (uint16_t)(builder->count + 1) : 0);
	buffer_add_u16(&header, sections ? (uint16_t)builder->count : 0); /* the names come last */
	buffer_patch(image, 0, header.data, header.size);
}

struct buffer elf_builder_finish(struct elf_builder *builder)
{
	struct buffer *names = &elf_builder_section(builder, ".shstrtab", SHT_STRTAB, 0)->contents;
	struct buffer image = { 0 };

	buffer_fill(&image, 0, sizeof(Elf64_Ehdr));
	for (size_t i = 0; i < builder->count; i++) {
		struct built_section *section = &builder->sections[i];

		section->header.sh_name = add_name(names, section->name);
		section->header.sh_offset = image.size;
		if (section->header.sh_type != SHT_NOBITS)
			section->header.sh_size = section->contents.size;
		buffer_add(&image, section->contents.data, section->contents.size);
		buffer_fill(&image, 0, align_up(image.size, 8) - image.size);
	}
	size_t segments = image.size;
	uint16_t segment_count = add_program_headers(builder, &image);

	write_file_header(builder, &image, segments, segment_count,
			  builder->without_section_headers ? 0 : image.size);
	add_section_header(builder, &image, &(GElf_Shdr){ 0 });
	for (size_t i = 0; i < builder->count; i++) {
		add_section_header(builder, &image, &builder->sections[i].header);
		buffer_deinit(&builder->sections[i].contents);
	}
	assert_false(image.failed);
	return image;
}

struct elf_file *open_image(const struct buffer *image)
{
	struct buffer copy = { 0 };
	struct elf_file *file;

	buffer_add(&copy, image->data, image->size);
	assert_ok(elf_file_from_memory(copy.data, copy.size, "built", &file));
	return file;
}

struct buffer damaged_copy(const struct buffer *original, uint64_t *seed)
{
	size_t size = original->size;
	struct buffer copy = { 0 };

	if (random_next(seed) % 8 == 0)
		size -= random_next(seed) % size;
	/* Of the exact size, so that the sanitizer sees a read past the end. */
	copy.data = malloc(size);
	if (!copy.data)
		abort();
	copy.size = copy.capacity = size;
	memcpy(copy.data, original->data, size);
	for (uint64_t left = 1 + random_next(seed) % 6; left; left--) {
		uint64_t choice = random_next(seed);
		size_t at = random_next(seed) % size;

		if (choice % 4)
			copy.data[at] = (uint8_t)(choice >> 8);
		else
			memset(copy.data + at, choice & 4 ? 0xff : 0, MIN(8, size - at));
	}
	return copy;
}

/* Such a section can claim gigabytes, which the sanitizer takes seconds to allocate. */
static bool claims_compression(const struct elf_file *file)
{
	vector_for_each (section, &file->sections)
		if (section->header.sh_flags & SHF_COMPRESSED)
			return true;
	return false;
}

void check_damaged_images(const struct buffer *image, size_t (*load)(struct elf_file *file))
{
	AUTO_DESTROY(elf_file) struct elf_file *intact = open_image(image);
	size_t expected = load(intact), same = 0, different = 0;
	uint64_t seed = 1;

	assert_true(expected > 0);
	for (int round = 0; round < 4000; round++) {
		struct buffer copy = damaged_copy(image, &seed);
		AUTO_DESTROY(elf_file) struct elf_file *file = NULL;

		if (!succeeded(elf_file_from_memory(copy.data, copy.size, "damaged", &file)) ||
		    claims_compression(file))
			continue;
		if (load(file) == expected)
			same++;
		else
			different++;
	}
	assert_true(same > 0 && different > 0);
}

const char *name_at(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(table, address);

	return symbol ? symbol->name : "";
}

size_t count_names(const struct symbol_table *table)
{
	vector_for_each (symbol, &table->symbols)
		assert_in_range(strlen(symbol->name), 0, MIB);
	return table->symbols.count;
}
