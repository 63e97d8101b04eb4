/* One line on a terminal that is rewritten in place. Elsewhere it prints nothing. */
#pragma once

#include "base/common.h"

/* All zeros is a new one. */
struct progress {
	uint64_t drawn_ns;
	bool visible;
	unsigned row; /* that is kept for it, or 0 */
};

/* Whether to draw now. `elapsed_ns` counts from the start, so that quick work shows no line. */
bool progress_is_due(struct progress *progress, uint64_t elapsed_ns);
PRINTF_LIKE(2, 3) void progress_draw(struct progress *progress, const char *format, ...);
void progress_clear(struct progress *progress);
