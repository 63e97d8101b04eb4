/* Writes a perf.data file. After each flush it is a whole file that any reader opens. */
#pragma once

#include "base/buffer.h"
#include "format/file_header.h"
#include "format/output_file.h"

struct writer {
	struct buffer pending; /* add whole records here */
	const struct output_file *file;
	struct file_header header;
};

/* Writes the start of the file. Borrows `file`. */
MUST_CHECK struct error *writer_init(struct writer *writer, const struct output_file *file,
				     const struct event_set *events);
void writer_deinit(struct writer *writer);
MUST_CHECK struct error *writer_flush(struct writer *writer);
/* Flushes, and adds the sections that describe the recording. */
MUST_CHECK struct error *writer_finish(struct writer *writer, const struct recording *recording,
				       uint64_t *file_size);

/* The size of the file so far, pending records included. */
static inline uint64_t writer_size(const struct writer *writer)
{
	return writer->header.data.offset + writer->header.data.size + writer->pending.size;
}
