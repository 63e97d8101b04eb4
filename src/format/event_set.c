#include "format/event_set.h"

void event_set_deinit(struct event_set *set)
{
	vector_for_each (event, &set->list) {
		free((*event)->name);
		vector_deinit(&(*event)->ids);
		free(*event);
	}
	vector_deinit(&set->list);
	map_deinit(&set->by_id);
}

struct error *event_set_add(struct event_set *set, const struct perf_event_attr *attr,
			    struct recorded_event **result)
{
	if (set->list.count == EVENT_SET_LIMIT)
		return error_new("there are more than the limit of %d events", EVENT_SET_LIMIT);
	AUTO_FREE struct recorded_event *event = calloc(1, sizeof(*event));

	TRY_ALLOC(event);
	event->attr = *attr;
	event->index = (uint32_t)set->list.count;
	TRY_ALLOC(vector_push(&set->list, event));
	*result = TAKE(event);
	return NULL;
}

struct error *event_set_add_id(struct event_set *set, struct recorded_event *event, uint64_t id)
{
	TRY_ALLOC(vector_push(&event->ids, id) && map_put(&set->by_id, id, event));
	return NULL;
}

struct error *recorded_event_set_name(struct recorded_event *event, const char *name)
{
	char *copy = strdup(name);

	TRY_ALLOC(copy);
	free(event->name);
	event->name = copy;
	return NULL;
}

/* The widths of an attr's fields in bytes. Later ones have 8. */
static const uint8_t attr_widths[] = {
	4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8, 8, 8, 4, 4, 8, 4, 2, 2, 4, 4
};

/* A big-endian compiler deals out bit fields from the top of the word. */
static uint64_t mirror_flags(uint64_t stored)
{
	const uint64_t precise_ip = BIT(15) | BIT(16);
	uint64_t flags = 0;

	for (unsigned bit = 0; bit < 64; bit++)
		flags |= (stored >> (63 - bit) & 1) << bit;
	/* The bits inside a field keep their order. */
	return count_bits(flags & precise_ip) == 1 ? flags ^ precise_ip : flags;
}

void attr_decode(struct cursor stored, struct perf_event_attr *attr)
{
	const size_t flags_offset = offsetof(struct perf_event_attr, read_format) + 8;
	uint8_t *bytes = (uint8_t *)attr;

	for (size_t i = 0, offset = 0, width; offset < sizeof(*attr); i++, offset += width) {
		width = i < ARRAY_SIZE(attr_widths) ? attr_widths[i] : 8;
		uint64_t value = width == 8   ? cursor_u64(&stored)
				 : width == 4 ? cursor_u32(&stored)
					      : cursor_u16(&stored);

		if (offset == flags_offset && stored.swapped)
			value = mirror_flags(value);
		memcpy(bytes + offset, &value, width);
	}
	/* What lies between the attr's own size and the file's stride means nothing. */
	if (attr->size >= PERF_ATTR_SIZE_VER0 && attr->size < sizeof(*attr))
		memset(bytes + attr->size, 0, sizeof(*attr) - attr->size);
}

bool attr_counts_cpu_time(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool attr_counts_cpu_time_or_cycles(const struct perf_event_attr *attr)
{
	return attr_counts_cpu_time(attr) || (attr->type == PERF_TYPE_HARDWARE &&
					      (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES);
}
