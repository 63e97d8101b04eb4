/* Tells records from rubbish, and finds where they go on after damage. */
#pragma once

#include "format/record.h"
#include "format/window.h"

/* For a header of an unknown type at the window's start: whether a record or the end follows it. */
MUST_CHECK struct error *resync_confirm(struct window *window, bool swapped, bool *confirmed);
/* Advances by at least a byte: to the next convincing run of records, or else to the end. */
MUST_CHECK struct error *resync_search(struct window *window, bool swapped,
				       const struct event_set *events, bool *found);
