/* Unwind rules for Go code, from the table that its own runtime unwinds with. */
#pragma once

#include "image/elf/go_table.h"
#include "image/unwind/unwind_rule.h"

/* False if `address` is not in Go code. */
bool go_rule_find(const struct go_table *table, const struct abi *abi, uint64_t address,
		  bool is_return, struct unwind_rule *rule);
