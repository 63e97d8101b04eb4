/* The value of --time. */
#pragma once

#include "timeline/timeline.h"

/* Appends its ranges, and normalizes `spans`. */
MUST_CHECK struct error *time_ranges_parse(const char *text, const struct timeline *timeline,
					   time_span_vector *spans);
