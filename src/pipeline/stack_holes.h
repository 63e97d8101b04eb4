/*
 * The kernel's copy of a stack stops at the first page that was never touched, as in a large local
 * buffer that is mostly unused. Reading such a page from outside maps the shared page of zeros
 * there, which the program cannot notice, and later copies then get past it.
 */
#pragma once

#include "decode/unwinder.h"

enum { STACK_HOLES_REMEMBERED = 256 };

/* All zeros is a new one. */
struct stack_holes {
	uint64_t tried[STACK_HOLES_REMEMBERED];
};

/* Does nothing unless the sample's stack is cut and its copy stopped short. */
void stack_holes_fill(struct stack_holes *holes, const struct perf_event_attr *attr,
		      const struct sample *sample, const struct callchain *unwound);
