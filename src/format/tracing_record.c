#include "format/tracing_record.h"

#include "base/file.h"
#include "format/tracing_data.h"

enum { SEARCHED_SIZE = 4 * MIB };

/* Its size is trusted over the header's, which cannot count past 64 KiB. */
static struct bytes find_section(struct cursor records)
{
	while (records.left) {
		uint32_t type = cursor_u32(&records);

		cursor_skip(&records, sizeof(uint16_t));
		uint16_t size = cursor_u16(&records);

		if (type == RECORD_TRACING_DATA || type == RECORD_SIMPLEPERF_TRACING_DATA)
			return cursor_bytes(&records, cursor_u32(&records));
		if (type == PERF_RECORD_SAMPLE || size < RECORD_HEADER_SIZE)
			break;
		cursor_skip(&records, size - (size_t)RECORD_HEADER_SIZE);
	}
	return (struct bytes){ 0 };
}

static struct error *adopt(struct bytes section, struct recording *recording)
{
	AUTO_VECTOR VECTOR(char *) old_names = { 0 };
	struct recorded_event **events = recording->events.list.items;

	TRY_ALLOC(vector_extend(&old_names, recording->events.list.count));
	for (size_t i = 0; i < old_names.count; i++)
		if (events[i]->attr.type == PERF_TYPE_TRACEPOINT)
			old_names.items[i] = TAKE(events[i]->name);
	struct error *error = tracing_data_adopt(section, recording);

	for (size_t i = 0; i < old_names.count; i++) {
		if (events[i]->name)
			free(old_names.items[i]);
		else
			events[i]->name = old_names.items[i];
	}
	return error ? error_wrap(error, "the record of tracing data is left out") : NULL;
}

struct error *tracing_record_load(const char *path, struct recording *recording)
{
	size_t size = MIN(recording->data_size, SEARCHED_SIZE);
	AUTO_CLOSE int fd = -1;

	if (recording->tracing_data.size || !size || !recording_has_tracepoints(recording))
		return NULL;
	AUTO_FREE uint8_t *start = malloc(size);

	TRY_ALLOC(start);
	TRY(file_open_regular(path, &fd));
	if (!file_read_at(fd, start, size, recording->data_offset))
		return error_new("cannot read the first records of %s", path);
	struct bytes section = find_section(cursor_over((struct bytes){ start, size }, false));

	return section.size ? adopt(section, recording) : NULL;
}
