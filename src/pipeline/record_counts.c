#include "pipeline/record_counts.h"

#include "pipeline/quality.h"

void record_counts_deinit(struct record_counts *counts)
{
	vector_deinit(&counts->by_event);
}

struct error *record_counts_read(struct record_counts *counts, struct replay *replay)
{
	struct producer producer = replay->source.producer;
	struct totals totals = { 0 };

	for (;;) {
		struct record record;
		enum pull outcome;

		TRY(producer.pull(producer.self, &record, &outcome));
		TRY_ALLOC(vector_extend(&counts->by_event, replay->recording.events.list.count));
		if (outcome != PULL_RECORD) {
			quality_add_notes(&totals, &replay->recording, replay->notes);
			return replay_finish(replay);
		}
		totals.samples += record.type == PERF_RECORD_SAMPLE;
		totals_note_record(&totals, &record);
		counts->total++;
		if (record.type < COUNTED_TYPES && record_type_name(record.type))
			counts->by_type[record.type]++;
		else
			counts->unknown++;
		if (!record.event)
			continue;
		struct event_counts *event = &counts->by_event.items[record.event->index];

		event->samples += record.type == PERF_RECORD_SAMPLE;
		if (record.type == PERF_RECORD_LOST_SAMPLES)
			event->lost_samples += record_lost_count(&record);
	}
}
