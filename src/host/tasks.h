/* Running processes and threads, from /proc. They may end at any moment. */
#pragma once

#include "base/vector.h"
#include "format/record.h"
#include "host/host.h"

/* Replaces `tids` with the threads of a process, sorted; none if it is gone. */
MUST_CHECK struct error *tasks_list_threads(const struct host *host, uint32_t pid,
					    u32_vector *tids);

struct task_name {
	char text[64];
};

/* Empty if the thread is gone. */
struct task_name tasks_name(const struct host *host, uint32_t tid);
/* False also for one that has ended and waits to be reaped. */
bool tasks_thread_runs(const struct host *host, uint32_t tid);
/* Whether any of its threads does. */
bool tasks_process_runs(const struct host *host, uint32_t pid);

/* Parses the next line of a maps file, in place, and moves `*text` on. False at the end. */
bool tasks_next_mapping(char **text, struct mmap_record *mmap);
