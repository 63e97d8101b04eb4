#include "format/file_header.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "format/feature_sections.h"

enum { SECTION_SIZE_LIMIT = 1024 * MIB };

struct input {
	int fd;
	uint64_t size;
};

/* The cursor lasts until `storage` is used again. */
static struct error *read_section(const struct input *input, struct file_section section,
				  struct buffer *storage, struct cursor *cursor)
{
	if (section.offset > input->size || section.size > input->size - section.offset)
		return error_new("it lies beyond the end of the file");
	if (section.size > SECTION_SIZE_LIMIT)
		return error_new("it is larger than the limit of 1 GiB");
	TRY_ALLOC(buffer_reserve(storage, section.size));
	if (!file_read_at(input->fd, storage->data, section.size, section.offset))
		return error_system(errno, "cannot read it");
	*cursor = cursor_over((struct bytes){ storage->data, section.size }, false);
	return NULL;
}

static struct file_section decode_section(struct cursor *cursor)
{
	struct file_section section;

	section.offset = cursor_u64(cursor);
	section.size = cursor_u64(cursor);
	return section;
}

static struct error *read_events(const struct input *input, const struct file_header *header,
				 struct event_set *events)
{
	AUTO_BUFFER struct buffer table_storage = { 0 }, id_storage = { 0 };
	struct cursor table, ids;
	uint64_t id_bytes = 0;

	if (header->attr_stride < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section))
		return error_new("its entries are too small");
	TRY(read_section(input, header->attrs, &table_storage, &table));
	while (table.left >= header->attr_stride) {
		struct perf_event_attr attr;
		struct recorded_event *event;

		attr_decode(cursor_split(&table, header->attr_stride - sizeof(struct file_section)),
			    &attr);
		TRY(event_set_add(events, &attr, &event));
		TRY(read_section(input, decode_section(&table), &id_storage, &ids));
		id_bytes += ids.left;
		if (id_bytes > input->size)
			return error_new("its lists of ids overlap");
		while (ids.left >= sizeof(uint64_t))
			TRY(event_set_add_id(events, event, cursor_u64(&ids)));
	}
	return events->list.count ? NULL : error_new("it is empty");
}

static struct error *read_feature(const struct input *input, unsigned feature, uint64_t entry,
				  struct recording *recording)
{
	AUTO_BUFFER struct buffer storage = { 0 };
	struct cursor cursor;

	TRY(read_section(input, (struct file_section){ entry, sizeof(struct file_section) },
			 &storage, &cursor));
	TRY(read_section(input, decode_section(&cursor), &storage, &cursor));
	return feature_decode(feature, cursor, recording);
}

static void read_features(const struct input *input, const struct file_header *header,
			  struct notes *notes, struct recording *recording)
{
	uint64_t entry = header->data.offset + header->data.size;

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!(header->features[feature / 64] & BIT(feature % 64)))
			continue;
		AUTO_DESTROY(error)
		struct error *error = feature_is_known(feature)
					      ? read_feature(input, feature, entry, recording)
					      : NULL;

		if (error)
			notes_add(notes,
				  "header section %u, listed at offset %" PRIu64
				  ", is left out: %s",
				  feature, entry, error->message);
		entry += sizeof(struct file_section);
	}
}

static struct error *check_form(const struct input *input, const struct file_header *header)
{
	if (!input->size)
		return error_new("it is empty; record again");
	if (header->magic == __builtin_bswap64(FILE_MAGIC))
		return error_new("it was written on a big-endian machine; report it there");
	if (header->magic != FILE_MAGIC)
		return error_new("it is not a perf.data file");
	if (header->size == PIPE_HEADER_SIZE)
		return error_new("it is in perf's pipe form; record to a file instead");
	if (input->size < FILE_HEADER_SIZE || header->data.offset > input->size)
		return error_new("it ends inside its header, before any sample");
	return NULL;
}

struct error *file_header_read(int fd, struct notes *notes, struct recording *recording)
{
	struct file_header header = { 0 };
	struct stat status;

	if (fstat(fd, &status) ||
	    !file_read_at(fd, &header, MIN(sizeof(header), (size_t)status.st_size), 0))
		return error_system(errno, "cannot read it");
	struct input input = { fd, (uint64_t)status.st_size };

	TRY(check_form(&input, &header));
	struct error *error = read_events(&input, &header, &recording->events);

	if (error)
		return error_wrap(error, "the list of events at offset %" PRIu64 " is damaged",
				  header.attrs.offset);
	recording->modified_ns = timespec_ns(status.st_mtim);
	recording->data_offset = header.data.offset;
	recording->data_size = input.size - header.data.offset;
	if (!header.data.size || header.data.size > recording->data_size) {
		notes_add(notes, "the recording is cut short or was not finished: its last "
				 "samples and its header sections are missing");
		return NULL;
	}
	recording->data_size = header.data.size;
	if (!memcmp(header.features, (uint64_t[FEATURE_COUNT / 64]){ 0 }, sizeof(header.features)))
		notes_add(notes, "the recording was not finished: its last samples and its header "
				 "sections are missing");
	read_features(&input, &header, notes, recording);
	return NULL;
}
