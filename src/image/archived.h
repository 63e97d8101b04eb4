/*
 * Where the search for files meets archives. Every search first asks the archive that is being
 * read, checks what it gets like any other file, and hands its result to the one being written.
 */
#pragma once

#include "format/archive_writer.h"
#include "image/elf/elf_file.h"

/* What an archive that is being written has been given. */
struct collection {
	struct archive_writer writer;
	struct interner kernel_names; /* each as it is stored */
};

/* Either may be NULL. */
struct archives {
	const struct archive *source;
	struct collection *target;
};

PRINTF_LIKE(1, 2) struct archive_key archived_key(const char *format, ...);
struct archive_key archived_key_of_build(const char *folder, const struct build_id *id);
/* The caller owns the file, whose path is `path`, or if that is NULL its member's. Or NULL. */
struct elf_file *archived_open(struct archives archives, struct archive_key key, const char *path);
/* `file` may be NULL. */
void archived_keep(struct archives archives, struct archive_key key, const char *path,
		   const struct elf_file *file);
