/* Which samples to show. An empty list allows all. All zeros is a filter that allows everything. */
#pragma once

#include "pipeline/replay.h"
#include "profile/time_filter.h"

struct filter {
	string_vector commands;
	u32_vector pids, tids;
	/* Of the sampled instruction. A file matches by its path or its short name. */
	string_vector images, functions;
	struct time_filter time;
};

void filter_deinit(struct filter *filter);
bool filter_is_empty(const struct filter *filter);
/* Samples outside the selected time count for nothing, not even as the whole of a share. */
bool filter_covers(const struct filter *filter, const struct tracked_sample *sample);
MUST_CHECK struct error *filter_allows(const struct filter *filter, struct replay *replay,
				       const struct tracked_sample *sample, bool *allowed);
/* Why nothing is shown of a replay that has been read to its end. */
RETURNS_ERROR struct error *filter_explain_emptiness(const struct filter *filter,
						     const struct replay *replay);
