#include "pipeline/recorder.h"

#include "capture/drain.h"
#include "capture/existing.h"
#include "event/tracepoint_formats.h"
#include "format/writer.h"
#include "host/describe.h"
#include "image/image_saver.h"
#include "image/kernel/kallsyms.h"
#include "pipeline/quality.h"

enum { RECORDS_PER_TURN = 4096, FLUSH_SIZE = 512 * KIB };
#define FLUSH_INTERVAL_NS (200 * NS_PER_MS)

struct recorder {
	const struct recorder_options *options;
	const struct host *host;
	struct notes *notes;
	struct capture capture;
	struct drain *drain;
	struct source source;
	struct recording recording; /* as the file will have it */
	struct tracker tracker;
	struct image_saver saver;
	uint32_t frames_named; /* the ids below this have been looked at */
	struct output_file file;
	struct writer writer;
	uint64_t started_ns, flushed_ns, file_size;
	bool has_paused;
};

static uint64_t now(const struct recorder *recorder)
{
	return recorder->host->now(recorder->host, CLOCK_MONOTONIC);
}

static bool unwinds(const struct recorder *recorder)
{
	return recorder->options->capture.sampling.stack_mode == STACKS_UNWIND;
}

/* The file shows the events as if the kernel had made its records just so. */
static struct perf_event_attr attr_for_file(const struct recorder *recorder,
					    const struct recorded_event *event)
{
	const struct perf_event_attr *sideband = &recorder->capture.sideband;
	struct perf_event_attr attr = event->attr;

	if (unwinds(recorder)) {
		attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		attr.sample_regs_user = 0;
		attr.sample_max_stack = 0;
	}
	if (!event->index) {
		attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
		attr.mmap_data = sideband->mmap_data;
		attr.build_id = sideband->build_id;
		attr.ksymbol = sideband->ksymbol;
	}
	return attr;
}

static struct error *describe(struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;

	vector_for_each (opened, &recorder->capture.events.list) {
		struct perf_event_attr attr = attr_for_file(recorder, *opened);
		struct recorded_event *event;

		TRY(event_set_add(&recording->events, &attr, &event));
		TRY(recorded_event_set_name(event, (*opened)->name));
		vector_for_each (id, &(*opened)->ids)
			TRY(event_set_add_id(&recording->events, event, *id));
	}
	vector_for_each (word, &recorder->options->command_line)
		TRY_ALLOC(vector_push(&recording->command_line, *word));
	recording->run = (struct run_facts){
		.present = true,
		.stack_mode = recorder->options->capture.sampling.stack_mode,
		.stack_size = recorder->capture.events.list.items[0]->attr.sample_stack_user,
		.kernel_hidden = recorder->capture.kernel_hidden,
	};
	TRY(tolerate(tracepoint_formats_record(recorder->host, recording), recorder->notes));
	return host_describe(recorder->host, recording);
}

/* Done as soon as a frame is new, because its file may be overwritten later. */
static struct error *name_frames(struct recorder *recorder, uint32_t first, bool in_kernel)
{
	const struct frame_table *frames = &recorder->tracker.frames;

	for (uint32_t id = first; id < frame_table_count(frames); id++) {
		const struct frame *frame = frame_table_get(frames, id);
		const struct symbol *symbol;
		uint64_t address;

		if (!frame->image || frame->kind == FRAME_MEMORY || frame->in_kernel != in_kernel)
			continue;
		TRY(frame_find_symbol(frame, &symbol, &address));
		TRY(image_saver_add(&recorder->saver, frame->image, symbol,
				    frame->kind == FRAME_DATA));
	}
	return NULL;
}

static struct error *handle_record(struct recorder *recorder, const struct record *record)
{
	struct buffer *pending = &recorder->writer.pending;
	const struct tracked_sample *sample;

	if (record->type == RECORD_FINISHED_ROUND)
		return NULL; /* the writer marks rounds of its own */
	TRY(tracker_feed(&recorder->tracker, record, &sample));
	if (sample && unwinds(recorder))
		sample_encode_unwound(pending, record, &sample->raw, sample->unwound->entries,
				      sample->unwound->count);
	else
		buffer_add(pending, record->data, record->size);
	TRY(name_frames(recorder, recorder->frames_named, false));
	recorder->frames_named = (uint32_t)frame_table_count(&recorder->tracker.frames);
	return pending->size >= FLUSH_SIZE ? writer_flush(&recorder->writer) : NULL;
}

static struct error *add_existing_records(struct recorder *recorder)
{
	AUTO_BUFFER struct buffer records = { 0 };
	const struct recorder_options *options = recorder->options;
	const struct perf_event_attr *attr = &recorder->capture.sideband;
	uint32_t pid = (uint32_t)options->capture.targets->workload;
	uint64_t text_address = 0;
	bool sees_kernel = false;

	vector_for_each (event, &recorder->capture.events.list)
		sees_kernel |= !(*event)->attr.exclude_kernel;
	if (sees_kernel) {
		kallsyms_scan_for(host_path(recorder->host, "/proc/kallsyms").text, "_text",
				  &text_address);
		TRY(existing_kernel_records(recorder->host, attr, text_address, &records));
	}
	if (options->capture.targets->workload_is_loaded) {
		existing_thread_record(recorder->host, attr, pid, pid, &records);
		existing_mapping_records(recorder->host, attr, pid, pid, &records);
	} else if (options->program) {
		existing_workload_record(attr, (pid_t)pid, options->program, &records);
	}
	TRY_ALLOC(!records.failed);
	for (size_t at = 0; at < records.size;) {
		struct record record = record_at(records.data + at, false);

		TRY(handle_record(recorder, &record));
		at += record.size;
	}
	return NULL;
}

struct error *recorder_create(const struct recorder_options *options, struct notes *notes,
			      struct recorder **result)
{
	AUTO_DESTROY(recorder) struct recorder *recorder = calloc(1, sizeof(*recorder));

	TRY_ALLOC(recorder);
	recorder->options = options;
	recorder->host = options->capture.host;
	recorder->notes = notes;
	TRY(output_file_open(&recorder->file, options->path));
	TRY(capture_init(&recorder->capture, &options->capture, notes));
	TRY(capture_open(&recorder->capture, options->capture.targets->workload));
	TRY(describe(recorder));
	TRY(tracker_init(&recorder->tracker, recorder->host, &recorder->recording,
			 &options->symbols, true, notes));
	TRY(writer_init(&recorder->writer, &recorder->file, &recorder->recording.events));
	TRY(add_existing_records(recorder));
	TRY(writer_flush(&recorder->writer));
	TRY(drain_create(&recorder->capture, DEFAULT_BACKLOG_LIMIT, &recorder->drain));
	recorder->source.producer = drain_producer(recorder->drain);
	if (!recorder->capture.mode.starts_on_exec) {
		capture_switch(&recorder->capture, RING_SIDEBAND, true);
		recorder_switch(recorder, !options->capture.sampling.starts_off);
	}
	recorder->started_ns = recorder->flushed_ns = now(recorder);
	*result = TAKE(recorder);
	return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
	if (!recorder)
		return;
	source_deinit(&recorder->source);
	drain_destroy(recorder->drain);
	capture_deinit(&recorder->capture);
	writer_deinit(&recorder->writer);
	error_destroy(output_file_close(&recorder->file));
	image_saver_deinit(&recorder->saver);
	tracker_deinit(&recorder->tracker);
	recording_deinit(&recorder->recording);
	free(recorder);
}

const struct capture *recorder_capture(const struct recorder *recorder)
{
	return &recorder->capture;
}

void recorder_switch(struct recorder *recorder, bool on)
{
	recorder->has_paused |= !on;
	capture_switch(&recorder->capture, RING_SAMPLES, on);
}

struct error *recorder_begin(struct recorder *recorder)
{
	return output_file_publish(&recorder->file);
}

struct error *recorder_advance(struct recorder *recorder, bool *more)
{
	enum pull outcome = PULL_RECORD;

	for (size_t i = 0; i < RECORDS_PER_TURN && outcome == PULL_RECORD; i++) {
		const struct record *record;

		TRY(source_next(&recorder->source, &record, &outcome));
		if (outcome == PULL_RECORD)
			TRY(handle_record(recorder, record));
	}
	*more = outcome == PULL_RECORD;
	if (now(recorder) - recorder->flushed_ns < FLUSH_INTERVAL_NS)
		return NULL;
	recorder->flushed_ns = now(recorder);
	return writer_flush(&recorder->writer);
}

int recorder_ready_fd(const struct recorder *recorder)
{
	return drain_ready_fd(recorder->drain);
}

struct error *recorder_finish(struct recorder *recorder, const struct rusage *usage)
{
	struct recording *recording = &recorder->recording;
	const struct totals *totals = &recorder->tracker.totals;

	recording->run.wall_ns = now(recorder) - recorder->started_ns;
	drain_stop(recorder->drain);
	for (bool more = true; more;)
		TRY(recorder_advance(recorder, &more));
	TRY(writer_flush(&recorder->writer));
	/* The kernel's names have been loading on another thread. */
	TRY(name_frames(recorder, 0, true));
	TRY(image_saver_finish(&recorder->saver, &recorder->tracker.images, recording));

	recording->first_sample_time = totals->first_time;
	recording->last_sample_time = totals->last_time;
	/* The kernel's accounting covers the whole run, so it says nothing about a part. */
	if (usage && !recorder->has_paused && !recorder->capture.sampling.starts_off) {
		recording->run.has_cpu_time = true;
		recording->run.user_ns = timeval_ns(usage->ru_utime);
		recording->run.system_ns = timeval_ns(usage->ru_stime);
	}
	quality_add_notes(totals, recording, recorder->notes);
	TRY(writer_finish(&recorder->writer, recording, &recorder->file_size));
	return output_file_close(&recorder->file);
}

struct recorder_progress recorder_progress(const struct recorder *recorder)
{
	const struct totals *totals = &recorder->tracker.totals;

	return (struct recorder_progress){
		.samples = totals->samples,
		.lost = totals->lost_samples,
		.truncated = totals->truncated,
		.bytes = recorder->file_size ?: writer_size(&recorder->writer),
		.elapsed_ns =
			recorder->recording.run.wall_ns ?: now(recorder) - recorder->started_ns,
	};
}
