/*
 * How two commands differ. Their runs alternate, and each is compared with its neighbour, so that a
 * machine that slowly gets faster or slower favours neither.
 */
#pragma once

#include "profile/count_table.h"

/* High, because several figures are tested at once and any of them could mislead. */
#define COMPARISON_CONFIDENCE 0.99

struct difference {
	const char *name, *unit;
	enum count_state state;
	int decimals;
	struct running_mean a, b, change; /* the change is b less a */
	double margin;			  /* of the change */
	bool is_significant;
};

/* All zeros is an empty one. */
struct comparison {
	VECTOR(struct difference) rows;
	size_t pairs;
};

/* Uses as many pairs as both have, which is at least one. Borrows strings from them. */
MUST_CHECK struct error *comparison_init(struct comparison *comparison, const run_vector *a,
					 const run_vector *b, const struct metric_set *metrics);
void comparison_deinit(struct comparison *comparison);
