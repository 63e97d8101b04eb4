#include "format/writer.h"

#include <errno.h>

#include "base/file.h"
#include "format/feature_sections.h"
#include "format/record_encode.h"

static struct error *write_at(const struct writer *writer, const void *data, size_t size,
			      uint64_t offset)
{
	if (!file_write_at(writer->file->fd, data, size, offset))
		return error_system(errno, "cannot write %s", writer->file->path);
	return NULL;
}

/* The header goes last, so that it never points at bytes that are not there. */
static struct error *write_and_publish(struct writer *writer, const struct buffer *contents,
				       uint64_t offset, const struct file_header *header)
{
	TRY_ALLOC(!contents->failed);
	TRY(write_at(writer, contents->data, contents->size, offset));
	TRY(write_at(writer, header, sizeof(*header), 0));
	writer->header = *header;
	return NULL;
}

struct error *writer_init(struct writer *writer, const struct output_file *file,
			  const struct event_set *events)
{
	AUTO_BUFFER struct buffer tables = { 0 };
	struct file_header header = { .magic = FILE_MAGIC,
				      .size = sizeof(header),
				      .attr_stride = FILE_ATTR_SIZE + sizeof(struct file_section) };
	struct file_section ids = { .offset = sizeof(header) };

	*writer = (struct writer){ .file = file };
	vector_for_each (event, &events->list)
		buffer_add(&tables, (*event)->ids.items, (*event)->ids.count * sizeof(uint64_t));
	header.attrs.offset = sizeof(header) + tables.size;
	header.attrs.size = header.attr_stride * events->list.count;
	vector_for_each (event, &events->list) {
		ids.offset += ids.size;
		ids.size = (*event)->ids.count * sizeof(uint64_t);
		attr_encode(&(*event)->attr, &tables);
		buffer_add(&tables, &ids, sizeof(ids));
	}
	header.data.offset = sizeof(header) + tables.size;
	return write_and_publish(writer, &tables, sizeof(header), &header);
}

void writer_deinit(struct writer *writer)
{
	buffer_deinit(&writer->pending);
}

struct error *writer_flush(struct writer *writer)
{
	struct file_header header = writer->header;
	uint64_t end = header.data.offset + header.data.size;

	/* A data size of zero would mark the file as unfinished. */
	if (!writer->pending.size && header.data.size)
		return NULL;
	record_end(&writer->pending, record_begin(&writer->pending, RECORD_FINISHED_ROUND, 0));
	header.data.size += writer->pending.size;
	TRY(write_and_publish(writer, &writer->pending, end, &header));
	writer->pending.size = 0;
	return NULL;
}

struct error *writer_finish(struct writer *writer, const struct recording *recording,
			    uint64_t *file_size)
{
	AUTO_BUFFER struct buffer sections = { 0 }, tail = { 0 };
	struct file_section table[FEATURE_COUNT];
	size_t count = 0;

	TRY(writer_flush(writer));
	struct file_header header = writer->header;
	uint64_t end = writer_size(writer);

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		size_t start = sections.size;

		feature_encode(feature, recording, &sections);
		if (sections.size == start)
			continue;
		header.features[feature / 64] |= BIT(feature % 64);
		table[count++] = (struct file_section){ start, sections.size - start };
	}
	for (size_t i = 0; i < count; i++)
		table[i].offset += end + count * sizeof(*table);
	TRY_ALLOC(!sections.failed);
	buffer_add(&tail, table, count * sizeof(*table));
	buffer_add(&tail, sections.data, sections.size);
	*file_size = end + tail.size;
	return write_and_publish(writer, &tail, end, &header);
}
