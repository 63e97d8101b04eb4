/* Evaluates the DWARF expressions of unwind rules. */
#pragma once

#include "decode/thread_state.h"
#include "image/unwind/unwind_rule.h"

/* False if the expression is bad, runs too long, or needs what the sample lacks. */
bool expression_evaluate(struct expression expression, const struct registers *registers,
			 const struct stack_copy *stack, uint64_t cfa, uint64_t *result);
