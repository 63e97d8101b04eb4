#include "format/simpleperf_meta.h"

#include "base/text.h"

/* The line is "name,type,config". */
static struct error *name_events(const char *line, struct recording *recording)
{
	AUTO_VECTOR string_vector fields = { 0 };
	uint64_t type, config;

	TRY_ALLOC(text_split(line, ',', &recording->strings, &fields));
	if (fields.count != 3 || !text_to_u64(fields.items[1], &type) ||
	    !text_to_u64(fields.items[2], &config))
		return NULL;
	vector_for_each (item, &recording->events.list) {
		struct recorded_event *event = *item;
		const struct perf_event_attr *attr = &event->attr;

		if (event->name || attr->type != type || attr->config != config)
			continue;
		const char *level = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
		const char *name =
			arena_printf(&recording->strings, "%s%s", fields.items[0], level);

		TRY_ALLOC(name);
		TRY(recorded_event_set_name(event, name));
	}
	return NULL;
}

struct error *simpleperf_meta_decode(struct cursor *section, struct recording *recording)
{
	AUTO_VECTOR string_vector lines = { 0 };

	while (section->left) {
		const char *key = cursor_string(section);
		const char *value = *key ? cursor_string(section) : "";

		if (!strcmp(key, "event_type_info"))
			TRY_ALLOC(text_split(value, '\n', &recording->strings, &lines));
	}
	for (size_t i = 0; i < MIN(lines.count, recording->events.list.count); i++)
		TRY(name_events(lines.items[i], recording));
	return NULL;
}
