#include "format/description.h"

#include <inttypes.h>

#include "format/feature_sections.h"
#include "format/own_section.h"

enum { SIZE_LIMIT = 256 * MIB, UPDATE_OF_NAME = 2 };

void description_deinit(struct description *description)
{
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		buffer_deinit(&description->sections[i]);
	buffer_deinit(&description->split);
	event_set_deinit(&description->late_events);
}

static struct error *charge(struct description *description, uint64_t size)
{
	if (size > SIZE_LIMIT - description->size)
		return error_new("a part of the description passes the limit of 256 MiB");
	description->size += size;
	return NULL;
}

static struct error *add_event(struct description *description, const struct record *record)
{
	struct event_set *events = &description->recording->events;
	struct cursor body = record_body(record), peek = body;
	struct recorded_event *event;
	struct perf_event_attr attr;

	cursor_skip(&peek, sizeof(attr.type));
	uint32_t size = cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0;

	if (size < PERF_ATTR_SIZE_VER0 || size > body.left)
		return record_damaged(record);
	attr_decode(cursor_split(&body, size), &attr);
	if (description->sealed) {
		damage_add(
			&description->context->damage,
			"the event at offset %" PRIu64
			" is described after the samples began; it is left out, with its records",
			record->offset);
		if (!description->late_events.list.count)
			TRY(event_set_add(&description->late_events, &events->list.items[0]->attr,
					  &event));
		events = &description->late_events;
	}
	TRY(event_set_add(events, &attr, &event));
	while (body.left >= sizeof(uint64_t))
		TRY(event_set_add_id(events, event, cursor_u64(&body)));
	return NULL;
}

/* Old writers name a tracepoint by its config. */
static struct error *name_tracepoint(struct description *description, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t config = cursor_u64(&body);
	const char *name = cursor_string(&body);

	vector_for_each (event, &description->recording->events.list)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
		    (*event)->attr.config == config && !(*event)->name && *name)
			TRY(recorded_event_set_name(*event, name));
	return NULL;
}

static struct error *update_event(struct description *description, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t kind = cursor_u64(&body);
	struct recorded_event *event =
		map_get(&description->recording->events.by_id, cursor_u64(&body));
	const char *name = cursor_string(&body);

	if (kind != UPDATE_OF_NAME || !event || event->name || !*name)
		return NULL;
	return recorded_event_set_name(event, name);
}

/* simpleperf opens more descriptors when threads or CPUs appear. */
static struct error *add_ids(struct description *description, const struct record *record)
{
	struct event_set *events = &description->recording->events;
	struct cursor body = record_body(record);

	for (uint64_t count = cursor_u64(&body); count; count--) {
		uint64_t index = cursor_u64(&body), id = cursor_u64(&body);

		if (body.overrun || index >= events->list.count)
			return record_damaged(record);
		TRY(event_set_add_id(events, events->list.items[index], id));
	}
	return NULL;
}

static struct error *set_section(struct description *description, const struct record *record,
				 uint64_t feature, struct bytes contents)
{
	if (feature >= FEATURE_COUNT)
		return record_damaged(record);
	struct buffer *section = &description->sections[feature];

	section->size = 0;
	buffer_add(section, contents.data, contents.size);
	description->offsets[feature] = record->offset;
	TRY_ALLOC(!section->failed);
	return NULL;
}

static struct error *add_feature(struct description *description, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t feature = cursor_u64(&body);

	/* An empty one marks the end of the features. */
	if (!body.left)
		return body.overrun ? record_damaged(record) : NULL;
	return set_section(description, record, feature, cursor_bytes(&body, body.left));
}

static struct error *add_build_id(struct description *description, const struct record *record)
{
	struct buffer *section = &description->sections[FEATURE_BUILD_ID];
	struct bytes entry = { record->data, record->size };
	/* Once sealed, others point into the recording's list, so it must not grow. */
	CLEANUP(recording_deinit) struct recording discarded = { 0 };

	if (!succeeded(feature_decode(FEATURE_BUILD_ID, cursor_over(entry, record->swapped),
				      description->sealed ? &discarded : description->recording)))
		return record_damaged(record);
	buffer_add(section, entry.data, entry.size);
	TRY_ALLOC(!section->failed);
	return NULL;
}

/* `body` is that of simpleperf's record: a size, and the data. */
static struct error *add_inner_tracing_data(struct description *description,
					    const struct record *record, struct cursor body)
{
	struct bytes data = cursor_bytes(&body, cursor_u32(&body));

	return body.overrun ? record_damaged(record)
			    : set_section(description, record, FEATURE_TRACING_DATA, data);
}

static struct error *add_tracing_data(struct description *description, const struct record *record,
				      struct record_stream *stream)
{
	struct buffer *section = &description->sections[FEATURE_TRACING_DATA];
	uint64_t size = record_payload_size(record);
	struct bytes piece;

	if (!size)
		return add_inner_tracing_data(description, record, record_body(record));
	TRY(charge(description, size));
	TRY(set_section(description, record, FEATURE_TRACING_DATA, (struct bytes){ 0 }));
	do {
		TRY(record_stream_payload(stream, &piece));
		buffer_add(section, piece.data, piece.size);
	} while (piece.size);
	TRY_ALLOC(!section->failed);
	return NULL;
}

/* The pieces make up one record with its header. Only tracing data is of use to us. */
static struct error *add_piece(struct description *description, const struct record *record)
{
	struct buffer *split = &description->split;
	struct cursor body = record_body(record);

	buffer_add(split, body.at, body.left);
	TRY_ALLOC(!split->failed);
	if (record->type == RECORD_SIMPLEPERF_SPLIT)
		return NULL;
	struct cursor whole = cursor_over(buffer_bytes(split), record->swapped);
	uint32_t type = cursor_u32(&whole);

	cursor_skip(&whole, sizeof(uint32_t));
	split->size = 0;
	if (type != RECORD_TRACING_DATA && type != RECORD_SIMPLEPERF_TRACING_DATA)
		return NULL;
	return add_inner_tracing_data(description, record, whole);
}

/* Of sonde's own records, only whether the run has ended matters here. The replay tells damage. */
static struct error *add_event_type(struct description *description, const struct record *record)
{
	CLEANUP(recording_deinit) struct recording said = { 0 };
	struct cursor body = record_body(record);

	if (!own_record_is_one(record))
		return description->sealed ? NULL : name_tracepoint(description, record);
	if (description->is_pipe && succeeded(own_section_decode(&body, &said)) && said.run.present)
		description->unfinished = said.run.unfinished;
	return NULL;
}

typedef struct error *record_handler(struct description *, const struct record *);

static record_handler *find_handler(const struct description *description, uint32_t type)
{
	switch (type) {
	case RECORD_ATTR:
		return add_event;
	case RECORD_BUILD_ID:
		return add_build_id;
	case RECORD_FEATURE:
		return description->is_pipe ? add_feature : NULL;
	case RECORD_SIMPLEPERF_EVENT_ID:
		return add_ids;
	case RECORD_EVENT_TYPE:
		return add_event_type;
	case RECORD_EVENT_UPDATE:
		return description->sealed ? NULL : update_event;
	case RECORD_SIMPLEPERF_SPLIT:
	case RECORD_SIMPLEPERF_SPLIT_END:
		return description->sealed ? NULL : add_piece;
	default:
		return NULL;
	}
}

struct error *description_add(struct description *description, const struct record *record,
			      struct record_stream *stream)
{
	record_handler *handler = find_handler(description, record->type);
	struct error *error = NULL;

	if (handler)
		error = charge(description, record->size) ?: handler(description, record);
	else if (record->type == RECORD_TRACING_DATA ||
		 record->type == RECORD_SIMPLEPERF_TRACING_DATA)
		error = add_tracing_data(description, record, stream);
	return damage_tolerate(&description->context->damage, error);
}

struct error *description_seal(struct description *description)
{
	description->sealed = true;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		struct buffer *section = &description->sections[feature];

		/* Build ids were decoded as they came. */
		if (!section->size || !feature_is_known(feature) || feature == FEATURE_BUILD_ID)
			continue;
		struct error *error = feature_decode(
			feature, cursor_over(buffer_bytes(section), description->context->swapped),
			description->recording);

		if (!error)
			continue;
		section->size = 0;
		TRY(damage_tolerate(&description->context->damage,
				    error_wrap(error, "header section %u at offset %" PRIu64,
					       feature, description->offsets[feature])));
	}
	return NULL;
}

void description_identify(const struct description *description, struct record *record)
{
	if (description->late_events.list.count) {
		struct record copy = *record;

		record_identify(&copy, &description->late_events);
		if (copy.event && copy.event->index)
			return;
	}
	record_identify(record, &description->recording->events);
}
