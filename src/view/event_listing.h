/* The events of a recording, as perf evlist prints them. */
#pragma once

#include "base/buffer.h"
#include "format/recording.h"

struct event_listing_options {
	bool verbose, frequency, groups;
};

void event_listing_add(struct buffer *text, const struct recording *recording,
		       const struct event_listing_options *options);
