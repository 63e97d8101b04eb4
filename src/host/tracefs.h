/* The kernel's tracing file system, reached without changing the system's mounts. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "host/host.h"

/* Gives a descriptor of its top folder. The error names the cause and the fix. */
MUST_CHECK struct error *tracefs_open(const struct host *host, int *root);
/* Replaces `text` with the contents of a file below `root`. NULL, with errno set, if unreadable. */
PRINTF_LIKE(3, 4) const char *tracefs_read(int root, struct buffer *text, const char *format, ...);
/* Appends the sorted names in a folder that match a glob. A plain file has none. */
MUST_CHECK struct error *tracefs_list(int root, const char *folder, const char *glob,
				      struct arena *arena, string_vector *names);
