/*
 * Reads an archive: a recording and the files that it needs. docs/file-format.md has the layout.
 * Members are read in place or into memory, and their names are only ever compared.
 */
#pragma once

#include "base/buffer.h"
#include "format/damage.h"
#include "format/tar.h"

#define ARCHIVE_MARKER "sonde-archive"
#define ARCHIVE_VERSION "1\n"
#define ARCHIVE_RECORDING "perf.data"
#define ARCHIVE_PART ARCHIVE_RECORDING "/data."
#define ARCHIVE_MEMBER_LIMIT (UINT64_C(16) << 30)

/* The folder part of a member's name, with its last slash. What follows is only for people. */
struct archive_key {
	char text[80];
};

struct archive {
	int fd;
	struct damage *damage;
	VECTOR(struct tar_member) members;
	struct interner keys;
	u32_vector by_key; /* the first member that has it */
};

/* NULL if the file is not an archive. Duplicates `fd`, and borrows `damage`. */
MUST_CHECK struct error *archive_open(int fd, struct damage *damage, struct archive **result);
void archive_destroy(struct archive *archive);
DEFINE_AUTO_DESTROY(archive)
/* The recording, or for a folder its file with the header. NULL if it is lost. */
const struct tar_member *archive_recording(const struct archive *archive);
/* Whether it is one of the other files of a recording that is a folder. */
bool archive_is_part(const struct tar_member *member);
/* NULL if there is none, or no archive. */
const struct tar_member *archive_find(const struct archive *archive, struct archive_key key);
/* Fills an empty buffer with a compressed member. False, and counted as damage, if it cannot. */
bool archive_unpack(const struct archive *archive, const struct tar_member *member,
		    struct buffer *contents);
