#include "format/resync.h"

#include "format/sample.h"

/* Chance makes one good header now and then, but not this many that lead to one another. */
enum { RUN_LENGTH = 4, SHORTEST_FINAL_RUN = 2, LOOKAHEAD = RUN_LENGTH * RECORD_MAX_SIZE };

_Static_assert(LOOKAHEAD <= CHUNK_CAPACITY / 2, "a window shows no more");

struct error *resync_confirm(struct window *window, bool swapped, bool *confirmed)
{
	struct record record = record_at(window_bytes(window).data, swapped);
	struct bytes bytes;

	TRY(window_show(window, record.size + (size_t)RECORD_HEADER_SIZE, &bytes));
	if (bytes.size < record.size + (size_t)RECORD_HEADER_SIZE) {
		*confirmed = bytes.size == record.size;
		return NULL;
	}
	struct record next = record_at(bytes.data + record.size, swapped);

	*confirmed = next.size >= RECORD_HEADER_SIZE && next.type &&
		     (next.type <= UINT16_MAX || next.type == record.type);
	return NULL;
}

static bool is_convincing(struct record *record, const struct event_set *events)
{
	struct sample sample;

	if (record->type == RECORD_FINISHED_ROUND)
		return record->size == RECORD_HEADER_SIZE && !record->misc;
	if (!record_type_name(record->type) || record->size <= RECORD_HEADER_SIZE)
		return false;
	if (record->type != PERF_RECORD_SAMPLE)
		return true;
	record_identify(record, events);
	return record->event && succeeded(sample_decode(record, &sample));
}

/* `bytes` is shorter than the lookahead only at the end. */
static bool starts_run(struct bytes bytes, bool swapped, const struct event_set *events)
{
	struct cursor rest = cursor_over(bytes, swapped);

	for (int length = 0; length < RUN_LENGTH; length++) {
		if (rest.left < RECORD_HEADER_SIZE)
			return !rest.left && length >= SHORTEST_FINAL_RUN;
		struct record record = record_at(rest.at, swapped);

		if (record.size > rest.left || !is_convincing(&record, events))
			return false;
		cursor_skip(&rest, record.size);
	}
	return true;
}

struct error *resync_search(struct window *window, bool swapped, const struct event_set *events,
			    bool *found)
{
	struct bytes bytes = { .size = LOOKAHEAD };

	/* By bytes, because not every writer aligns its records. */
	do {
		window_advance(window, 1);
		if (bytes.size >= LOOKAHEAD)
			TRY(window_show(window, LOOKAHEAD, &bytes));
		else
			bytes = window_bytes(window);
		*found = starts_run(bytes, swapped, events);
	} while (bytes.size && !*found);
	return NULL;
}
