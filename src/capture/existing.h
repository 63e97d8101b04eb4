/* Records for what was there before the events were opened, which the kernel will not report. */
#pragma once

#include "host/host.h"

/* Names a process that is about to exec `program`: sampling starts just before the kernel does. */
void existing_workload_record(const struct perf_event_attr *attr, pid_t pid, const char *program,
			      struct buffer *records);
/* Appends the name of a running thread. */
void existing_thread_record(const struct host *host, const struct perf_event_attr *attr,
			    uint32_t pid, uint32_t tid, struct buffer *records);
/* Appends the mappings that the sideband `attr` would have reported, as one live thread sees them.
 */
void existing_mapping_records(const struct host *host, const struct perf_event_attr *attr,
			      uint32_t pid, uint32_t tid, struct buffer *records);
/* Appends the mapping of the kernel proper, which ends no later than `end`. */
void existing_kernel_record(const struct perf_event_attr *attr, uint64_t text_address, uint64_t end,
			    struct buffer *records);
/* Appends mappings for the kernel and its modules, as far as their addresses are visible. */
MUST_CHECK struct error *existing_kernel_records(const struct host *host,
						 const struct perf_event_attr *attr,
						 uint64_t text_address, struct buffer *records);
