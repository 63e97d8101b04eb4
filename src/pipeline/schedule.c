#include "pipeline/schedule.h"

#include "capture/switches.h"

struct followed {
	struct thread_span span;
	bool is_known;	      /* the span is open */
	bool is_newborn;      /* and may not be followed at all, so only its first run counts */
	uint64_t exit_number; /* it may still switch, but never comes back from the last */
};

static void forget(struct followed *thread)
{
	if (thread)
		buffer_deinit(&thread->span.stack);
	free(thread);
}

void schedule_deinit(struct schedule *schedule)
{
	size_t position = 0;

	for (struct followed *thread; (thread = map_next(&schedule->threads, &position));)
		forget(thread);
	map_deinit(&schedule->threads);
}

/* NULL when memory runs out. */
static struct followed *find(struct schedule *schedule, uint32_t tid)
{
	struct followed *known = map_get(&schedule->threads, tid);

	if (known)
		return known;
	AUTO_FREE struct followed *fresh = calloc(1, sizeof(*fresh));

	return fresh && map_put(&schedule->threads, tid, fresh) ? TAKE(fresh) : NULL;
}

/* Tells the span up to `time`, from where it goes on. */
static struct error *tell_until(struct schedule *schedule, struct followed *thread, uint64_t time)
{
	struct thread_span told = thread->span;

	told.start = MAX(told.start, schedule->resumed);
	told.end = time;
	if (!thread->is_known || told.start >= told.end)
		return NULL;
	told.from_switch &= told.start == thread->span.start;
	thread->span.start = time;
	thread->span.from_switch = false;
	return schedule->is_paused ? NULL : schedule->tell(schedule->listener, &told);
}

static void begin(struct followed *thread, struct sample_id id, enum run_state state)
{
	struct buffer stack = thread->span.stack;

	thread->span =
		(struct thread_span){ id.pid, id.tid, id.cpu, state, id.time, .stack = stack };
	thread->is_known = true;
	thread->is_newborn = false;
}

static bool is_running(const struct followed *thread)
{
	return thread->is_known && thread->span.state == STATE_RUNNING;
}

/* The thread is on a CPU. If we thought otherwise, we do not know since when. */
static void see_running(struct followed *thread, struct sample_id id)
{
	if (is_running(thread))
		return;
	thread->span.stack.size = 0;
	begin(thread, id, STATE_RUNNING);
}

static struct error *take_switch(struct schedule *schedule, struct followed *thread,
				 struct sample_id id, uint16_t misc)
{
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		if (!is_running(thread))
			TRY(tell_until(schedule, thread, id.time));
		thread->is_known = false;
		see_running(thread, id);
		return NULL;
	}
	see_running(thread, id);
	TRY(tell_until(schedule, thread, id.time));
	begin(thread, id,
	      misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? STATE_RUNNABLE : STATE_BLOCKED);
	thread->span.from_switch = true;
	return NULL;
}

static struct error *take_wakeup(struct schedule *schedule, struct sample_id id)
{
	struct followed *thread = map_get(&schedule->threads, id.tid);

	if (!thread || thread->span.state != STATE_BLOCKED)
		return NULL;
	TRY(tell_until(schedule, thread, id.time));
	thread->span.state = STATE_RUNNABLE;
	thread->span.from_attach = false;
	return NULL;
}

static struct error *take_exit(struct schedule *schedule, struct followed *thread,
			       struct sample_id id)
{
	uint32_t *slot = &schedule->exited[schedule->exit_count++ % SCHEDULE_EXITS];
	const struct followed *oldest = map_get(&schedule->threads, *slot);

	if (is_running(thread))
		TRY(tell_until(schedule, thread, id.time));
	thread->is_known = false;
	thread->exit_number = schedule->exit_count;
	if (oldest && oldest->exit_number &&
	    oldest->exit_number + SCHEDULE_EXITS == schedule->exit_count)
		forget(map_remove(&schedule->threads, *slot));
	*slot = id.tid;
	return NULL;
}

/* Which thread the record is about. The tid is 0 if it is none. */
static struct error *identify(const struct record *record, struct sample_id *id)
{
	struct task_record task;

	*id = record_sample_id(record);
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		TRY(record_decode_task(record, &task));
		id->pid = task.pid;
		id->tid = task.tid;
	} else if (!record_is_switch(record) && !(record->type == PERF_RECORD_COMM &&
						  record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		id->tid = 0;
	}
	return NULL;
}

struct error *schedule_feed(struct schedule *schedule, const struct record *record)
{
	struct sample_id id;

	schedule->latest = MAX(schedule->latest, record->time);
	if (record->type == PERF_RECORD_SAMPLE || !record->time)
		return NULL;
	TRY(identify(record, &id));
	if (!id.tid || id.tid == NO_ID)
		return NULL;
	if (record_is_wakeup(record))
		return take_wakeup(schedule, id);
	struct followed *thread = find(schedule, id.tid);

	TRY_ALLOC(thread);
	if (record->type == PERF_RECORD_EXIT)
		return take_exit(schedule, thread, id);
	/* A fork may use an old id, and an exec by another thread takes that of the first. */
	if (!record_is_switch(record))
		thread->exit_number = 0;
	if (thread->exit_number || id.time < schedule->blind_until)
		return NULL;
	if (record_is_switch(record))
		return take_switch(schedule, thread, id, record->misc);
	see_running(thread, id);
	if (record->type == PERF_RECORD_FORK) {
		begin(thread, id, STATE_RUNNABLE);
		thread->is_newborn = true;
	}
	return NULL;
}

struct buffer *schedule_stack(struct schedule *schedule, struct sample_id id)
{
	if (!id.tid || id.tid == NO_ID || id.time < schedule->blind_until)
		return NULL;
	struct followed *thread = find(schedule, id.tid);

	if (!thread || thread->exit_number)
		return NULL;
	see_running(thread, id);
	thread->span.stack.size = 0;
	return &thread->span.stack;
}

struct error *schedule_add_sleeper(struct schedule *schedule, struct sample_id id)
{
	struct followed *thread = find(schedule, id.tid);

	TRY_ALLOC(thread);
	begin(thread, id, STATE_BLOCKED);
	thread->span.from_attach = true;
	return NULL;
}

struct error *schedule_cut(struct schedule *schedule, uint64_t time)
{
	size_t position = 0;

	for (struct followed *thread; (thread = map_next(&schedule->threads, &position));)
		if (!thread->is_newborn)
			TRY(tell_until(schedule, thread, time));
	return NULL;
}

struct error *schedule_pause(struct schedule *schedule, uint64_t time, bool paused)
{
	if (paused == schedule->is_paused)
		return NULL;
	if (paused)
		TRY(schedule_cut(schedule, time));
	schedule->is_paused = paused;
	schedule->resumed = time;
	return NULL;
}

struct error *schedule_skip(struct schedule *schedule, uint64_t until)
{
	size_t position = 0;

	TRY(schedule_cut(schedule, schedule->latest));
	for (struct followed *thread; (thread = map_next(&schedule->threads, &position));)
		thread->is_known = false;
	schedule->blind_until = MAX(schedule->blind_until, until);
	return NULL;
}
