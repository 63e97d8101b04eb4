/* Small little-endian ELF files, made in memory. */
#pragma once

#include "base/buffer.h"
#include "image/elf/elf_file.h"
#include "image/symbol_table.h"

enum { ELF_BUILDER_MAX_SECTIONS = 16 };

struct built_section {
	const char *name;
	GElf_Shdr header;
	struct buffer contents;
	uint32_t segment_type; /* gives it a program header of this type, besides its PT_LOAD */
	uint16_t index;
};

/* Set `machine` and any of the flags; the rest starts as zeros. */
struct elf_builder {
	uint16_t machine;
	bool narrow; /* ELFCLASS32 */
	bool without_section_headers;
	size_t count;
	struct built_section sections[ELF_BUILDER_MAX_SECTIONS];
};

/* Finds or adds a section. One with an address is loaded there. */
struct built_section *elf_builder_section(struct elf_builder *builder, const char *name,
					  uint32_t type, uint64_t address);
/* `code` is NULL for a section without contents, as in a separate debug file. */
struct built_section *elf_builder_code(struct elf_builder *builder, const char *name,
				       uint64_t address, const void *code, size_t size);
/* Adds to the table of type SHT_SYMTAB or SHT_DYNSYM, and returns the symbol's index. */
uint32_t elf_builder_symbol(struct elf_builder *builder, uint32_t table, const char *name,
			    uint8_t info, uint16_t section, uint64_t value, uint64_t size);
void elf_builder_relocation(struct elf_builder *builder, const char *section, uint64_t address,
			    uint32_t type, uint32_t symbol, uint64_t addend);
/* The file's bytes, which the caller owns. Frees what the builder holds. */
struct buffer elf_builder_finish(struct elf_builder *builder);

/* Opens a copy of `image`, which must be an ELF file. */
struct elf_file *open_image(const struct buffer *image);
/* A copy with a few bytes changed, and sometimes cut short. The caller owns it. */
struct buffer damaged_copy(const struct buffer *original, uint64_t *seed);
/*
 * Gives many damaged copies of `image` to `load`, which returns how many things it found, or 0 on
 * an error. Asserts that the damage mattered in some rounds and not in others.
 */
void check_damaged_images(const struct buffer *image, size_t (*load)(struct elf_file *file));

/* The name at `address`, or "" if there is none. */
const char *name_at(const struct symbol_table *table, uint64_t address);
/* Reads every name, so that the sanitizer sees a bad one, and counts them. */
size_t count_names(const struct symbol_table *table);
