/* The DWARF sections of one file, each loaded only when it is asked for. */
#pragma once

#include "image/elf/elf_file.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE_STR,
	DEBUG_LINE,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_FRAME,
	DEBUG_SECTION_COUNT
};

/* All zeros is an empty set. What is loaded outlasts the file. */
struct dwarf_sections {
	/* Empty if absent or not loaded. A NUL lies somewhere beyond each, so strings end. */
	struct bytes contents[DEBUG_SECTION_COUNT];
	size_t mapped_size[DEBUG_SECTION_COUNT]; /* 0 for contents on the heap */
	bool split;				 /* section names end in .dwo */
	bool never_map;
};

const char *dwarf_section_name(enum dwarf_section which);
void dwarf_sections_deinit(struct dwarf_sections *sections);
/*
 * `wanted` has BIT(section) set for each one to load. Large uncompressed sections are mapped, so
 * unlike the rest of an elf_file they rely on the file not being cut short while they are in use.
 */
MUST_CHECK struct error *dwarf_sections_load(struct dwarf_sections *sections,
					     const struct elf_file *file, uint64_t wanted);
