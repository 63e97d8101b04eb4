#include "format/source.h"

#include "format/chunk.h"

/* With more than this waiting, the older half is handed out although its round has not ended. */
enum { CHUNK_LIMIT = 256 * MIB / CHUNK_CAPACITY, RECORD_LIMIT = 1 << 20 };

void source_deinit(struct source *source)
{
	chunk_release(TAKE(source->lent));
	for (size_t i = source->next; i < source->queue.count; i++)
		chunk_release(source->queue.items[i].chunk);
	vector_deinit(&source->queue);
	vector_deinit(&source->spare);
	source->next = source->ready = 0;
}

static size_t run_end(const record_vector *records, size_t start)
{
	size_t end = MIN(start + 1, records->count);

	while (end < records->count && records->items[end - 1].time <= records->items[end].time)
		end++;
	return end;
}

/* Each ring's records are in order already, so merging runs takes few passes. Stable. */
static struct error *sort_queue(struct source *source)
{
	while (run_end(&source->queue, 0) < source->queue.count) {
		record_vector from = source->queue;

		TRY_ALLOC(vector_reserve(&source->spare, from.count));
		for (size_t out = 0; out < from.count;) {
			size_t left = out, middle = run_end(&from, left);
			size_t right = middle, end = run_end(&from, middle);

			while (out < end) {
				bool take_left = right == end ||
						 (left < middle &&
						  from.items[left].time <= from.items[right].time);

				source->spare.items[out++] =
					from.items[take_left ? left++ : right++];
			}
		}
		source->queue = source->spare;
		source->queue.count = from.count;
		source->spare = from;
	}
	return NULL;
}

static struct error *release_up_to(struct source *source, uint64_t time)
{
	TRY(sort_queue(source));
	source->ready = vector_count_up_to(&source->queue, time, time);
	return NULL;
}

static struct error *push(struct source *source, const struct record *record)
{
	TRY_ALLOC(vector_push(&source->queue, *record));
	record->chunk->references++;
	source->latest_time = MAX(source->latest_time, record->time);
	source->chunks_held += !record->chunk->queued++;

	if (source->keeps_order) {
		source->ready = source->queue.count;
	} else if (record->type == RECORD_FINISHED_ROUND) {
		TRY(release_up_to(source, source->safe_time));
		source->safe_time = source->latest_time;
	} else if (source->chunks_held > CHUNK_LIMIT || source->queue.count >= RECORD_LIMIT) {
		TRY(release_up_to(source, 0));
		source->ready = MAX(source->ready, source->queue.count / 2);
	}
	return NULL;
}

static struct error *refill(struct source *source)
{
	record_vector *queue = &source->queue;
	enum pull outcome = PULL_RECORD;

	if (source->next) {
		queue->count -= source->next;
		memmove(queue->items, queue->items + source->next,
			queue->count * sizeof(*queue->items));
		source->next = source->ready = 0;
	}
	while (!source->ready && outcome == PULL_RECORD) {
		struct record record;

		TRY(source->producer.pull(source->producer.self, &record, &outcome));
		if (outcome == PULL_RECORD)
			TRY(push(source, &record));
	}
	source->ended = outcome == PULL_END;
	return source->ended ? release_up_to(source, UINT64_MAX) : NULL;
}

struct error *source_next(struct source *source, const struct record **record, enum pull *outcome)
{
	chunk_release(TAKE(source->lent));
	if (source->next == source->ready && !source->ended)
		TRY(refill(source));
	if (source->next == source->ready) {
		*outcome = source->ended ? PULL_END : PULL_WAIT;
		return NULL;
	}
	*record = &source->queue.items[source->next++];
	source->lent = (*record)->chunk;
	source->chunks_held -= !--source->lent->queued;
	source->late +=
		!source->keeps_order && (*record)->time && (*record)->time < source->given_time;
	source->given_time = MAX(source->given_time, (*record)->time);
	*outcome = PULL_RECORD;
	return NULL;
}
