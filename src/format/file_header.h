/* The fixed start of a perf.data file, and the tables that it points to. */
#pragma once

#include "base/notes.h"
#include "format/recording.h"

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_stride;
	struct file_section attrs, data, unused;
	uint64_t features[FEATURE_COUNT / 64];
};

_Static_assert(sizeof(struct file_header) == FILE_HEADER_SIZE, "it is written as it is");

/*
 * Reads all but the records of an open file, and sets where they are. Damage that leaves them
 * readable is told in `notes`.
 */
MUST_CHECK struct error *file_header_read(int fd, struct notes *notes, struct recording *recording);
