/* Opens one part of a file's DWARF for libdw, and pays for no other part. */
#pragma once

#include "image/dwarf/dwarf_handle.h"

enum dwarf_parts {
	DWARF_FRAMES,  /* .debug_frame, for dwarf_getcfi; always a copy */
	DWARF_SOURCES, /* entries and their names; dwarf_unit.h and dwarf_lines.h read the rest */
};

struct dwarf_view {
	Dwarf *dwarf; /* NULL if the file lacks those parts */
	struct dwarf_sections sections;
	struct dwarf_handle handle;
};

/* The view does not borrow `file`. After a failure it is all zeros. */
MUST_CHECK struct error *dwarf_view_init(struct dwarf_view *view, struct elf_file *file,
					 enum dwarf_parts parts);
/* All zeros is safe. */
void dwarf_view_deinit(struct dwarf_view *view);
