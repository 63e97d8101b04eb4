/* What a recording holds, apart from its profile, in perf's layouts. */
#pragma once

#include "pipeline/record_counts.h"

void recording_text_add_header(struct buffer *text, const struct recording *recording);
void recording_text_add_counts(struct buffer *text, const struct recording *recording,
			       const struct record_counts *counts);
