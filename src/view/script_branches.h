/* A sample's branch stack, in the text of perf script. */
#pragma once

#include "pipeline/replay.h"

/* `fields` has a bit for each script_field, and one of those for branches is set. */
MUST_CHECK struct error *script_add_branches(struct buffer *text, struct replay *replay,
					     const struct tracked_sample *sample, uint64_t fields);
/* What script calls the file of a frame. */
const char *script_image_name(const struct frame *frame);
