/* What `perf record --threads` writes: a file "data" with the header, and records in "data.N". */
#pragma once

#include "format/record_stream.h"

typedef VECTOR(struct record_stream *) stream_vector;

/* The file with the header. */
MUST_CHECK struct error *folder_open_main(const char *folder, int *fd);
/* Appends a stream for each of the other files. */
MUST_CHECK struct error *folder_open_parts(const char *folder, struct stream_context *context,
					   stream_vector *streams);
