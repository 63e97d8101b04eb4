/* Writes an archive. Members are added where they are found, so a failure is kept for the end. */
#pragma once

#include "format/archive.h"

/* As a size: all that can be read from the descriptor. Not for archive_writer_pack. */
#define ARCHIVE_STREAM UINT64_MAX

/* Bytes of an open file, or if `memory` is set, of that. */
struct archive_input {
	int fd;
	const void *memory;
	uint64_t offset, size;
};

struct archive_writer {
	int fd;
	const char *path;
	uint64_t size;	   /* so far */
	uint64_t modified; /* the date of the members, in seconds */
	struct interner keys;
	struct error *failure;
};

/* Borrows `fd`, which can seek, and `path`. */
void archive_writer_init(struct archive_writer *writer, int fd, const char *path,
			 uint64_t modified);
void archive_writer_deinit(struct archive_writer *writer);
/* As it is, so that it can be read in place. */
void archive_writer_store(struct archive_writer *writer, const char *name,
			  struct archive_input input);
/* Compressed, and named after the last part of `path`. Does nothing if the key is taken. */
void archive_writer_pack(struct archive_writer *writer, struct archive_key key, const char *path,
			 struct archive_input input);
/* Returns the first failure, or else once a whole archive is on the disk. May be repeated. */
MUST_CHECK struct error *archive_writer_finish(struct archive_writer *writer);
