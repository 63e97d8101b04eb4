#include "event/event_list.h"

#include "base/text.h"
#include "event/generic.h"

void event_list_deinit(struct event_list *list)
{
	vector_deinit(&list->events);
	arena_deinit(&list->names);
}

static struct error *apply_modifiers(struct event *event, const char *modifiers)
{
	struct perf_event_attr *attr = &event->attr;
	unsigned precision = 0;

	for (const char *letter = modifiers; *letter; letter++) {
		if (!strchr("ukhp", *letter) || (*letter == 'p' && ++precision > 3))
			return error_new("'%s' has a bad modifier '%c'; use u, k, h or up to ppp",
					 event->name, *letter);
	}
	attr->precise_ip = precision & 3;
	event->levels_chosen = strpbrk(modifiers, "ukh");
	if (event->levels_chosen) {
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_hv = !strchr(modifiers, 'h');
	}
	return NULL;
}

static struct error *resolve_name(const char *name, struct perf_event_attr *attr)
{
	const struct generic_event *generic = generic_event_named(name);
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
	struct suggestion suggestion = { .wrong = name };

	if (generic) {
		attr->type = generic->type;
		attr->config = generic->config;
		return NULL;
	}
	if (digits && digits <= 16 && !name[1 + digits]) {
		attr->type = PERF_TYPE_RAW;
		attr->config = strtoull(name + 1, NULL, 16);
		return NULL;
	}
	for (size_t i = 0; (generic = generic_event_at(i)); i++)
		suggestion_offer(&suggestion, generic->name);
	return error_new("there is no event '%s'; try '%s'", name, suggestion.best ?: "cpu-clock");
}

struct error *event_list_parse(struct event_list *list, const char *text)
{
	AUTO_VECTOR string_vector names = { 0 };

	TRY_ALLOC(text_split(text, ',', &list->names, &names));
	if (!names.count)
		return error_new("the list of events is empty");
	vector_for_each (name, &names) {
		size_t index = list->events.count;
		struct event event = { .name = *name,
				       .attr.exclude_guest = 1,
				       .first = index,
				       .leader = index,
				       .scale = 1,
				       .unit = "" };
		const char *colon = strchrnul(*name, ':');
		const char *bare = arena_copy(&list->names, *name, (size_t)(colon - *name));

		TRY_ALLOC(event.base = bare);
		TRY(resolve_name(bare, &event.attr));
		TRY(apply_modifiers(&event, *colon ? colon + 1 : ""));
		TRY_ALLOC(vector_push(&list->events, event));
	}
	return NULL;
}
