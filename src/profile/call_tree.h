/* The call tree of one row. Only what reaches the threshold is ever built. */
#pragma once

#include "profile/table.h"

struct tree_node {
	const struct function *function;
	struct weight weight;
	struct weight ending;	/* the part whose path ends here */
	uint32_t depth;		/* 0 for a root */
	uint32_t parent;	/* its index */
	uint64_t parent_period; /* for a root, the row's */
	bool is_last;		/* of its siblings */
	bool is_only;		/* it has its parent's whole weight */
};

struct tree_threshold {
	double percent;
	bool of_parent; /* else of all the event's samples */
};

struct call_tree {
	VECTOR(struct tree_node) nodes; /* each before its children, the heavier sibling first */

	/* Working memory, kept from one build to the next. */
	VECTOR(struct branch) pending;
	VECTOR(struct tally) tallies; /* by function id */
	u32_vector touched;
	VECTOR(struct walker) walkers, sorted;
};

/* All zeros is an empty tree. */
void call_tree_deinit(struct call_tree *tree);
/* Replaces the nodes. */
MUST_CHECK struct error *call_tree_build(struct call_tree *tree, const struct table *table,
					 const struct row *row, struct tree_threshold threshold);
