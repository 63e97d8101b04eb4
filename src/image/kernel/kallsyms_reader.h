/* The lines of /proc/kallsyms, read no further than asked: the kernel is slow to write them. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The strings last until the next line is read. */
struct kallsyms_line {
	uint64_t address;
	char type;	   /* as nm prints it */
	const char *name;  /* NULL after the last line */
	const char *owner; /* NULL for the kernel proper */
};

struct kallsyms_reader {
	const char *path;
	int fd; /* -1 once everything has been read */
	struct buffer text;
	size_t used;
};

/* Borrows `path`. The reader needs kallsyms_reader_deinit even if this fails. */
MUST_CHECK struct error *kallsyms_reader_init(struct kallsyms_reader *reader, const char *path);
void kallsyms_reader_deinit(struct kallsyms_reader *reader);
/* Skips malformed lines. Fails at the first sign that addresses are hidden. */
MUST_CHECK struct error *kallsyms_reader_next(struct kallsyms_reader *reader,
					      struct kallsyms_line *line);

static inline bool kallsyms_is_code(char type)
{
	return type == 't' || type == 'T' || type == 'w' || type == 'W';
}
