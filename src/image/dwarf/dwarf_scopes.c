#include "image/dwarf/dwarf_scopes.h"

enum { NESTING_LIMIT = 512, REFERENCE_LIMIT = 16 };

struct walk {
	const struct dwarf_unit *unit;
	struct dwarf_scopes *scopes;
	uint32_t max_depth;
	/* Entries are visited in file order, so bad sibling links cannot make us repeat any. */
	const void *last;
};

static bool move_on(struct walk *walk, const Dwarf_Die *entry)
{
	if (entry->addr <= walk->last)
		return false;
	walk->last = entry->addr;
	return true;
}

/* A function is kept only if it has code. A call always is, since those inside refer to it. */
static struct error *add_scope(struct walk *walk, struct dwarf_scope scope)
{
	struct dwarf_scopes *scopes = walk->scopes;
	size_t before = scopes->ranges.count;

	TRY_ALLOC(dwarf_unit_ranges(walk->unit, &scope.entry, scopes->all.count, &scopes->ranges));
	if (scopes->ranges.count > before || scope.depth)
		TRY_ALLOC(vector_push(&scopes->all, scope));
	return NULL;
}

static bool may_hold_functions(int tag)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_interface_type:
	case DW_TAG_enumeration_type: /* Rust's have methods */
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
		return true;
	default:
		return false;
	}
}

static struct error *find_functions(struct walk *walk, Dwarf_Die *parent, unsigned nesting)
{
	Dwarf_Die entry;

	if (nesting > NESTING_LIMIT || dwarf_child(parent, &entry))
		return NULL;
	while (move_on(walk, &entry)) {
		int tag = dwarf_tag(&entry);

		if (tag == DW_TAG_subprogram)
			TRY(add_scope(walk, (struct dwarf_scope){ .entry = entry }));
		if (may_hold_functions(tag))
			TRY(find_functions(walk, &entry, nesting + 1));
		if (dwarf_siblingof(&entry, &entry))
			break;
	}
	return NULL;
}

/* `depth` and `caller` are those of the calls directly inside `parent`. */
static struct error *find_calls(struct walk *walk, Dwarf_Die *parent, unsigned nesting,
				uint32_t depth, size_t caller)
{
	Dwarf_Die entry;

	if (nesting > NESTING_LIMIT || depth > walk->max_depth || dwarf_child(parent, &entry))
		return NULL;
	while (move_on(walk, &entry)) {
		int tag = dwarf_tag(&entry);

		if (tag == DW_TAG_inlined_subroutine) {
			size_t index = walk->scopes->all.count;

			TRY(add_scope(walk, (struct dwarf_scope){ entry, .depth = depth,
								  .caller = caller }));
			TRY(find_calls(walk, &entry, nesting + 1, depth + 1, index));
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			TRY(find_calls(walk, &entry, nesting + 1, depth, caller));
		}
		if (dwarf_siblingof(&entry, &entry))
			break;
	}
	return NULL;
}

/* A set that is half built could have ranges without a scope, so it is emptied. */
static struct error *finish(struct dwarf_scopes *scopes, struct error *error)
{
	if (error)
		dwarf_scopes_deinit(scopes);
	dwarf_ranges_sort(&scopes->ranges);
	return error;
}

struct error *dwarf_scopes_of_unit(struct dwarf_scopes *functions, const struct dwarf_unit *unit)
{
	Dwarf_Die root = unit->root;
	struct walk walk = { .unit = unit, .scopes = functions, .last = root.addr };

	*functions = (struct dwarf_scopes){ 0 };
	return finish(functions, find_functions(&walk, &root, 0));
}

struct error *dwarf_scopes_of_function(struct dwarf_scope *function, const struct dwarf_unit *unit,
				       uint32_t max_depth)
{
	TRY_ALLOC(function->calls = calloc(1, sizeof(*function->calls)));
	struct walk walk = { unit, function->calls, max_depth, function->entry.addr };

	return finish(function->calls, find_calls(&walk, &function->entry, 0, 1, 0));
}

void dwarf_scopes_deinit(struct dwarf_scopes *scopes)
{
	vector_for_each (scope, &scopes->all) {
		if (scope->calls)
			dwarf_scopes_deinit(scope->calls);
		free(scope->calls);
	}
	vector_deinit(&scopes->all);
	vector_deinit(&scopes->ranges);
	*scopes = (struct dwarf_scopes){ 0 };
}

static const char *find_name(Dwarf_Die entry)
{
	const char *plain = NULL;

	for (int i = 0; i < REFERENCE_LIMIT; i++) {
		const char *linkage =
			dwarf_entry_string(&entry, DW_AT_linkage_name)
				?: dwarf_entry_string(&entry, DW_AT_MIPS_linkage_name);
		Dwarf_Attribute link;

		if (linkage && *linkage)
			return linkage;
		plain = plain ?: dwarf_entry_string(&entry, DW_AT_name);
		if (!(dwarf_attr(&entry, DW_AT_abstract_origin, &link) ||
		      dwarf_attr(&entry, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &entry))
			break;
	}
	return plain && *plain ? plain : NULL;
}

const char *dwarf_scope_name(struct dwarf_scope *scope)
{
	if (!scope->named)
		scope->name = find_name(scope->entry);
	scope->named = true;
	return scope->name;
}
