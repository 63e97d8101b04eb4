/* What is missing from a recording that is read all the same. All zeros but for `notes` is new. */
#pragma once

#include "base/notes.h"

struct damage {
	struct notes *notes;
	uint64_t count;
};

/* Says where the fault is and what it costs. Only the first few become notes. */
PRINTF_LIKE(2, 3) void damage_add(struct damage *damage, const char *format, ...);
/* Turns a failure into damage. Lack of memory stays an error. */
MUST_CHECK struct error *damage_tolerate(struct damage *damage, struct error *error);
/* Tells how many faults got no note of their own. */
void damage_summarize(const struct damage *damage);
