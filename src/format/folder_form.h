/* What `perf record --threads` writes: a file "data" with the header, and records in "data.N". */
#pragma once

#include "format/archive.h"
#include "format/record_stream.h"

typedef VECTOR(struct record_stream *) stream_vector;

/* The file with the header. */
MUST_CHECK struct error *folder_open_main(const char *folder, int *fd);
/* Appends a stream for each of the other files. */
MUST_CHECK struct error *folder_open_parts(const char *folder, struct stream_context *context,
					   stream_vector *streams);
/* The same for a folder in an archive. */
MUST_CHECK struct error *folder_open_archived_parts(const struct archive *archive,
						    struct stream_context *context,
						    stream_vector *streams);
/* Takes the first of the name's spellings that exists. */
MUST_CHECK struct error *folder_open_member(const char *folder, const char *name, int *fd);
/* Raises `*count` to one more than the highest number, so that a gap shows. */
MUST_CHECK struct error *folder_count_parts(const char *folder, size_t *count);
