/* Takes records from several streams, always the earliest. All zeros is an empty merge. */
#pragma once

#include "format/description.h"
#include "format/folder_form.h"

struct stream_merge {
	stream_vector streams; /* owned; the first `live` are a heap by the time of their heads */
	size_t live;
	bool started;
};

void stream_merge_deinit(struct stream_merge *merge);
/* `*stream` has the next record, identified, as its head. It is NULL at the end. */
MUST_CHECK struct error *stream_merge_next(struct stream_merge *merge,
					   struct description *description,
					   struct record_stream **stream);
