#include "event/tracepoint.h"

#include <errno.h>

#include "host/tracefs.h"

static int compare_tracepoints(const void *left, const void *right)
{
	const struct tracepoint *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static struct error *find_in_system(int root, const char *system, const char *glob,
				    struct arena *names, tracepoint_vector *found)
{
	CLEANUP(arena_deinit) struct arena scratch = { 0 };
	AUTO_VECTOR string_vector entries = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	const char *folder = arena_printf(&scratch, "events/%s", system);

	TRY_ALLOC(folder);
	TRY(tracefs_list(root, folder, glob, &scratch, &entries));
	vector_for_each (entry, &entries) {
		const char *id = tracefs_read(root, &text, "%s/%s/id", folder, *entry);

		/* Control files lie among the events, and some of ftrace's own have no id. */
		if (!id && (errno == ENOTDIR || errno == ENOENT))
			continue;
		if (!id)
			return error_system(errno, "tracepoints need root here; cannot read %s/%s",
					    folder, *entry);
		struct tracepoint tracepoint = { arena_printf(names, "%s:%s", system, *entry),
						 strtoull(id, NULL, 10) };

		TRY_ALLOC(tracepoint.name && vector_push(found, tracepoint));
	}
	return NULL;
}

struct error *tracepoints_find(const struct host *host, const char *system, const char *name,
			       struct arena *names, tracepoint_vector *found)
{
	CLEANUP(arena_deinit) struct arena scratch = { 0 };
	AUTO_VECTOR string_vector systems = { 0 };
	AUTO_CLOSE int root = -1;
	size_t first = found->count;

	TRY(tracefs_open(host, &root));
	TRY(tracefs_list(root, "events", system, &scratch, &systems));
	vector_for_each (entry, &systems)
		TRY(find_in_system(root, *entry, name, names, found));
	if (found->count > first)
		qsort(found->items + first, found->count - first, sizeof(*found->items),
		      compare_tracepoints);
	return NULL;
}
