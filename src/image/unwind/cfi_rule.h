/* Unwind rules from call frame information: .eh_frame or .debug_frame. */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/error.h"
#include "image/unwind/unwind_rule.h"

/* Leaves `rule` unknown if the table does not cover the address. Expressions go in `arena`. */
MUST_CHECK struct error *cfi_rule_find(Dwarf_CFI *table, const struct abi *abi, uint64_t address,
				       struct arena *arena, struct unwind_rule *rule);
