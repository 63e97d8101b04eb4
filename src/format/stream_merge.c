#include "format/stream_merge.h"

void stream_merge_deinit(struct stream_merge *merge)
{
	vector_for_each (stream, &merge->streams)
		record_stream_destroy(*stream);
	vector_deinit(&merge->streams);
}

static void exchange(struct stream_merge *merge, size_t a, size_t b)
{
	struct record_stream *kept = merge->streams.items[a];

	merge->streams.items[a] = merge->streams.items[b];
	merge->streams.items[b] = kept;
}

static void sift_down(struct stream_merge *merge, size_t parent)
{
	struct record_stream **heap = merge->streams.items;

	for (size_t child; (child = 2 * parent + 1) < merge->live; parent = child) {
		if (child + 1 < merge->live && heap[child + 1]->head.time < heap[child]->head.time)
			child++;
		if (heap[parent]->head.time <= heap[child]->head.time)
			break;
		exchange(merge, parent, child);
	}
}

/* A stream that has ended leaves the heap. */
static struct error *advance(struct stream_merge *merge, size_t index,
			     struct description *description)
{
	struct record_stream *stream = merge->streams.items[index];
	bool found;

	/* A round of one file promises nothing about the others. */
	do
		TRY(record_stream_next(stream, &stream->head, &found));
	while (found && merge->streams.count > 1 && stream->head.type == RECORD_FINISHED_ROUND);
	if (!found) {
		exchange(merge, index, --merge->live);
	} else if (stream->head.type < RECORD_FIRST_OF_TOOL) {
		description_identify(description, &stream->head);
	}
	sift_down(merge, index);
	return NULL;
}

struct error *stream_merge_next(struct stream_merge *merge, struct description *description,
				struct record_stream **stream)
{
	if (!merge->started) {
		merge->started = true;
		merge->live = merge->streams.count;
		for (size_t i = merge->live; i--;)
			TRY(advance(merge, i, description));
	} else if (merge->live) {
		TRY(advance(merge, 0, description));
	}
	*stream = merge->live ? merge->streams.items[0] : NULL;
	return NULL;
}
