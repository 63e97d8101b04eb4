#include "event/tracepoint_formats.h"

#include <errno.h>

#include "event/probe_lease.h"
#include "event/tracepoint.h"
#include "format/tracing_data.h"
#include "host/tracefs.h"

struct gatherer {
	const struct host *host;
	int root;
	tracepoint_vector known;
	struct tracing_sources sources;
	struct buffer text;
	struct arena arena;
};

static void gatherer_deinit(struct gatherer *gatherer)
{
	close_fd(&gatherer->root);
	vector_deinit(&gatherer->known);
	vector_deinit(&gatherer->sources.events);
	buffer_deinit(&gatherer->text);
	arena_deinit(&gatherer->arena);
}

/* Only the id is certain, but to read every id takes long, so likely systems are tried first. */
static struct error *find_name(struct gatherer *gatherer, const struct recorded_event *event,
			       const char **name)
{
	const char *shown = event->name ?: "";
	const char *systems[] = { arena_copy(&gatherer->arena, shown, strcspn(shown, ":")),
				  PROBE_SYSTEM_PREFIX "*", "*" };

	TRY_ALLOC(systems[0]);
	for (size_t i = 0;; i++) {
		vector_for_each (tracepoint, &gatherer->known) {
			*name = tracepoint->name;
			if (tracepoint->id == event->attr.config)
				return NULL;
		}
		if (i == ARRAY_SIZE(systems))
			return error_new("tracefs has no tracepoint with the id of %s", shown);
		TRY(tracepoints_find(gatherer->host, systems[i], "*", &gatherer->arena,
				     &gatherer->known));
	}
}

static struct error *add_format(struct gatherer *gatherer, const struct recorded_event *event)
{
	const char *name = "";

	TRY(find_name(gatherer, event, &name));
	size_t length = strcspn(name, ":");
	struct tracing_source source = { .system = arena_copy(&gatherer->arena, name, length) };

	TRY_ALLOC(source.system);
	if (!tracefs_read(gatherer->root, &gatherer->text, "events/%s/%s/format", source.system,
			  name + length + 1))
		return error_system(errno, "cannot read the format of %s", name);
	source.format = arena_strdup(&gatherer->arena, buffer_string(&gatherer->text));
	TRY_ALLOC(source.format && vector_push(&gatherer->sources.events, source));
	return NULL;
}

/* "" if the file is unreadable, and NULL when memory runs out. */
static const char *read_optional(struct gatherer *gatherer, const char *path)
{
	return arena_strdup(&gatherer->arena,
			    tracefs_read(gatherer->root, &gatherer->text, "%s", path) ?: "");
}

static struct error *gather(struct gatherer *gatherer, const struct recording *recording)
{
	struct tracing_sources *sources = &gatherer->sources;

	TRY(tracefs_open(gatherer->host, &gatherer->root));
	vector_for_each (event, &recording->events.list)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			TRY(add_format(gatherer, *event));
	TRY_ALLOC(sources->header_page = read_optional(gatherer, "events/header_page"));
	TRY_ALLOC(sources->header_event = read_optional(gatherer, "events/header_event"));
	TRY_ALLOC(sources->strings = read_optional(gatherer, "printk_formats"));
	return NULL;
}

struct error *tracepoint_formats_record(const struct host *host, struct recording *recording)
{
	CLEANUP(gatherer_deinit) struct gatherer gatherer = { .host = host, .root = -1 };
	AUTO_BUFFER struct buffer section = { 0 };

	if (!recording_has_tracepoints(recording))
		return NULL;
	struct error *error = gather(&gatherer, recording);

	if (error)
		return error_wrap(error, "the fields of tracepoints will not be shown");
	tracing_data_encode(&gatherer.sources, &section);
	TRY_ALLOC(!section.failed);
	return tracing_data_adopt(buffer_bytes(&section), recording);
}
