/*
 * Arithmetic on counts: + - * / ( ), numbers, min(a, b), max(a, b) and names. A name may hold
 * hyphens, so a minus between two names needs a space. Any other name is written in [brackets].
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* All zeros is an empty one. */
struct formula {
	VECTOR(struct formula_step) steps;
	string_vector names; /* each once, in order of appearance */
	struct arena strings;
};

void formula_deinit(struct formula *formula);
MUST_CHECK struct error *formula_parse(struct formula *formula, const char *text);
/* `values` has one for each name. Not finite if it divides by zero. */
double formula_evaluate(const struct formula *formula, const double *values);
