/*
 * libdw over sections that we have loaded. It is given an ELF file that has headers only, so it
 * decompresses nothing, and has neither a folder nor a link by which to open other files.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "image/dwarf/dwarf_sections.h"

/* What libdw needs for entries and their names. */
#define DWARF_ENTRY_SECTIONS                                                             \
	(BIT(DEBUG_INFO) | BIT(DEBUG_ABBREV) | BIT(DEBUG_STR) | BIT(DEBUG_STR_OFFSETS) | \
	 BIT(DEBUG_LINE_STR))

struct dwarf_handle {
	Dwarf *dwarf;
	Elf *elf;
	struct buffer headers;
};

/* Borrows the bytes of `contents`. `file` gives the class, byte order and machine. */
MUST_CHECK struct error *dwarf_handle_init(struct dwarf_handle *handle, const struct elf_file *file,
					   const struct bytes contents[DEBUG_SECTION_COUNT]);
/* All zeros is safe, and so is a handle whose init failed. */
void dwarf_handle_deinit(struct dwarf_handle *handle);
