/* Appends records like the kernel's to a buffer. `attr` decides which ids end them. */
#pragma once

#include "base/buffer.h"
#include "format/record.h"

/* Returns where the record starts, for record_end, which pads it and sets its size. */
size_t record_begin(struct buffer *buffer, uint32_t type, uint16_t misc);
void record_end(struct buffer *buffer, size_t start);

void record_encode_mmap(struct buffer *buffer, const struct perf_event_attr *attr,
			const struct sample_id *id, const struct mmap_record *mmap);
void record_encode_comm(struct buffer *buffer, const struct perf_event_attr *attr,
			const struct sample_id *id, const struct comm_record *comm);
void record_encode_ksymbol(struct buffer *buffer, const struct perf_event_attr *attr,
			   const struct sample_id *id, const struct ksymbol_record *ksymbol);
void record_encode_cgroup(struct buffer *buffer, const struct perf_event_attr *attr,
			  const struct sample_id *id, uint64_t cgroup, const char *path);
/* `type` is PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES. */
void record_encode_lost(struct buffer *buffer, const struct perf_event_attr *attr,
			const struct sample_id *id, uint32_t type, uint64_t count);
void record_encode_switch(struct buffer *buffer, const struct perf_event_attr *attr,
			  const struct sample_id *id, uint16_t misc);
