/* The functions of a unit, or the inlined calls of a function, by address. */
#pragma once

#include "image/dwarf/dwarf_unit.h"

struct dwarf_scope {
	Dwarf_Die entry;
	struct dwarf_scopes *calls; /* of a function; NULL until it is first asked about */
	const char *name;
	bool named;
	uint32_t depth; /* of a call: 1 if it is inlined straight into the function */
	size_t caller;	/* of a deeper call: the index of the call around it */
};

/* All zeros is an empty set. */
struct dwarf_scopes {
	VECTOR(struct dwarf_scope) all; /* a scope comes before those inside it */
	dwarf_range_table ranges;
};

MUST_CHECK struct error *dwarf_scopes_of_unit(struct dwarf_scopes *functions,
					      const struct dwarf_unit *unit);
/* Sets `function->calls`, which the set that holds `function` then owns. */
MUST_CHECK struct error *dwarf_scopes_of_function(struct dwarf_scope *function,
						  const struct dwarf_unit *unit,
						  uint32_t max_depth);
void dwarf_scopes_deinit(struct dwarf_scopes *scopes);
/* The linkage name, else the plain name, else NULL. */
const char *dwarf_scope_name(struct dwarf_scope *scope);
