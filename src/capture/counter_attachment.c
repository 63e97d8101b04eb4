#include "capture/counter_attachment.h"

#include <errno.h>

#include "base/map.h"

enum { MOST_ROUNDS = 400 };

struct attempt {
	struct counters *counters;
	const struct targets *targets;
	u32_vector pids;
	task_vector *threads;
	struct map opened; /* by tid */
};

static void attempt_deinit(struct attempt *attempt)
{
	vector_deinit(&attempt->pids);
	map_deinit(&attempt->opened);
}

static struct error *list_threads(struct attempt *attempt, bool *has_new)
{
	TRY(targets_list_threads(attempt->counters->host, attempt->targets, &attempt->pids,
				 attempt->threads));
	*has_new = false;
	vector_for_each (thread, attempt->threads)
		*has_new |= !map_get(&attempt->opened, thread->tid);
	return NULL;
}

static size_t count_openable(const struct counters *counters)
{
	size_t count = 0;

	vector_for_each (event, &counters->events)
		count += event->state == COUNT_DONE;
	return count;
}

static struct error *open_new(struct attempt *attempt)
{
	struct counters *counters = attempt->counters;

	vector_for_each (thread, attempt->threads) {
		size_t first = counters->open.count;

		if (map_get(&attempt->opened, thread->tid))
			continue;
		TRY_ALLOC(map_put(&attempt->opened, thread->tid, attempt));
		struct error *error = counters_open(
			counters, (struct open_target){ (int)thread->tid, -1, false });

		if (error && error->number == EMFILE) {
			error_destroy(error);
			return targets_explain_descriptors(attempt->threads->count,
							   count_openable(counters));
		}
		TRY(error);
		/* On, so that it shows whether the thread runs. */
		if (first < counters->open.count)
			counters->host->control(counters->host, counters->open.items[first].fd,
						PERF_EVENT_IOC_ENABLE, 0);
	}
	return NULL;
}

/* Closing a counter also takes its copies from all who inherited it. */
static void close_those_that_ran(struct attempt *attempt)
{
	struct counters *counters = attempt->counters;
	int tid = 0;
	size_t kept = 0;
	bool has_run = false;

	vector_for_each (counter, &counters->open) {
		if (counter->place.pid != tid) {
			tid = counter->place.pid;
			has_run = counters_read(counters, counter).enabled_ns;
		}
		if (has_run) {
			close(counter->fd);
			map_remove(&attempt->opened, (uint32_t)tid);
		} else {
			counters->open.items[kept++] = *counter;
		}
	}
	counters->open.count = kept;
}

/*
 * A thread that appears while we attach may have inherited its parent's counters or not, and counts
 * cannot be told apart later. So the threads that could be its parent are done again, together with
 * it, until a round ends with no new thread.
 */
struct error *counters_attach(struct counters *counters, const struct targets *targets,
			      task_vector *threads)
{
	CLEANUP(attempt_deinit) struct attempt attempt = { counters, targets, .threads = threads };
	bool has_new = true;

	for (size_t round = 0; has_new && round < MOST_ROUNDS; round++) {
		close_those_that_ran(&attempt);
		TRY(targets_list_processes(counters->host, targets, &attempt.pids));
		TRY(list_threads(&attempt, &has_new));
		TRY(open_new(&attempt));
		TRY(targets_list_processes(counters->host, targets, &attempt.pids));
		TRY(list_threads(&attempt, &has_new));
		has_new &= targets_inherit(targets);
	}
	if (has_new)
		notes_add(counters->notes, "the target starts threads too fast to attach exactly, "
					   "so some that were born just then may not be counted");
	counters_switch(counters, false, true);
	vector_for_each (counter, &counters->open)
		counters_read(counters, counter);
	return NULL;
}
