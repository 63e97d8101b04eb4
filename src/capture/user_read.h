/* Reads one of the calling thread's counters without a system call, where the kernel allows. */
#pragma once

#include "host/host.h"

/* What read() gives for USER_READ_FORMAT. The times are in nanoseconds. */
struct counter_state {
	uint64_t value, enabled, running;
};

enum { USER_READ_FORMAT = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING };

/* The processor's registers. Tests put in their own. */
struct counter_registers {
	/* False if there is no instruction here for that counter. */
	bool (*counter)(uint32_t number, uint64_t *value);
	uint64_t (*clock)(void);
};

extern const struct counter_registers counter_registers_native;

/* Adds to the attr of a thread's event what its PMU wants before it allows such reads. */
void user_read_request(const struct host *host, struct perf_event_attr *attr);
/* The event's control page, or NULL if it does not allow such reads. */
struct perf_event_mmap_page *user_read_map(const struct host *host, int fd);
/* Accepts NULL. */
void user_read_unmap(const struct host *host, struct perf_event_mmap_page *page);
/* Only on the thread that is counted. False if read() must be used this time. */
bool user_read(const volatile struct perf_event_mmap_page *page,
	       const struct counter_registers *registers, struct counter_state *state);
