#include "view/event_listing.h"

#include "base/text.h"
#include "event/event_list.h"

static void add_event(struct buffer *text, const struct recorded_event *event,
		      const struct event_listing_options *options)
{
	text_add_escaped(text, event->name);
	if (options->verbose) {
		buffer_add_char(text, ':');
		attr_describe_in_line(&event->attr, text);
	} else if (options->frequency) {
		buffer_printf(text, ": %s=%llu", event->attr.freq ? "sample_freq" : "sample_period",
			      event->attr.sample_period);
	}
}

static void add_group(struct buffer *text, struct recorded_event *const *members, size_t count)
{
	text_add_escaped(text, members[0]->group_name ?: "");
	for (size_t i = 0; i < count; i++) {
		buffer_add_char(text, i ? ',' : '{');
		text_add_escaped(text, members[i]->name);
	}
	buffer_add_char(text, '}');
}

void event_listing_add(struct buffer *text, const struct recording *recording,
		       const struct event_listing_options *options)
{
	struct recorded_event *const *events = recording->events.list.items;

	for (size_t i = 0, count; i < recording->events.list.count; i += count) {
		count = options->groups ? MAX(events[i]->group_size, 1) : 1;
		if (count > 1)
			add_group(text, events + i, count);
		else
			add_event(text, events[i], options);
		buffer_add_char(text, '\n');
	}
}
