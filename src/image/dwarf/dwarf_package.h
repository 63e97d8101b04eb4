/* The index of a .dwp file, which joins the sections of many .dwo files. */
#pragma once

#include "image/dwarf/dwarf_sections.h"

/*
 * Narrows the package's `sections` to the parts of the unit with this id. `index` is its
 * .debug_cu_index. False, with `sections` in no useful state, if the unit is absent or damaged.
 */
bool dwarf_package_select(struct bytes index, bool swapped, uint64_t id,
			  struct bytes sections[DEBUG_SECTION_COUNT]);
