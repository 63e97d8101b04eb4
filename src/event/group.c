/* The kernel schedules a group on one PMU, so a group that names several is split. */
#include "event/parser.h"

/* The core type or box that an event is tied to, or "". */
static const char *home_of(const struct event *event)
{
	return event->cpus.count ? event->pmu : "";
}

static bool has_several_homes(const struct event *events, size_t count)
{
	const char *seen = "";

	for (size_t i = 0; i < count; i++) {
		const char *home = home_of(&events[i]);

		if (*home && *seen && strcmp(home, seen))
			return true;
		seen = *home ? home : seen;
	}
	return false;
}

/*
 * Software members of a split group get a group of their own. In each part they would be counted
 * twice, and in one part only while that core type runs.
 */
static bool belong_together(const struct event *a, const struct event *b, bool split)
{
	if (a->tool || b->tool)
		return a == b;
	return !split || !strcmp(home_of(a), home_of(b));
}

struct error *group_form(struct event_list *list, size_t start)
{
	size_t count = list->events.count - start, next = start;
	AUTO_FREE struct event *written = calloc(count, sizeof(*written));
	/* By the index as written: whether it has moved, and its set's new first index plus one. */
	AUTO_FREE struct move {
		bool done;
		size_t first;
	} *moves = calloc(count, sizeof(*moves));

	TRY_ALLOC(written && moves);
	memcpy(written, list->events.items + start, count * sizeof(*written));
	bool split = has_several_homes(written, count);

	for (size_t i = 0; i < count; i++) {
		size_t leader = next;

		if (moves[i].done)
			continue;
		for (size_t j = i; j < count; j++) {
			if (!belong_together(&written[i], &written[j], split))
				continue;
			size_t *first = &moves[written[j].first - start].first;
			struct event *event = &list->events.items[next++];

			moves[j].done = true;
			*first = *first ?: next;
			*event = written[j];
			event->first = *first - 1;
			event->leader = leader;
		}
	}
	return NULL;
}
