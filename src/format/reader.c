#include "format/reader.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "format/chunk.h"
#include "format/file_header.h"

struct reader {
	int fd;
	struct recording *recording;
	struct notes *notes;
	struct chunk_pool pool;
	struct chunk *chunk;
	size_t position; /* of the next record in the chunk */
	uint64_t offset; /* of the next record in the file */
	uint64_t end;
};

struct error *reader_open(const char *path, struct recording *recording, struct notes *notes,
			  struct reader **result)
{
	AUTO_DESTROY(reader) struct reader *reader = malloc(sizeof(*reader));

	TRY_ALLOC(reader);
	*reader = (struct reader){ .fd = -1, .recording = recording, .notes = notes };
	chunk_pool_init(&reader->pool);
	TRY_ALLOC(reader->chunk = chunk_create(&reader->pool));
	TRY(file_open_regular(path, &reader->fd));

	struct error *error = file_header_read(reader->fd, notes, recording);

	if (error)
		return error_wrap(error, "cannot read %s", path);
	reader->offset = recording->data_offset;
	reader->end = recording->data_offset + recording->data_size;
	*result = TAKE(reader);
	return NULL;
}

void reader_destroy(struct reader *reader)
{
	if (!reader)
		return;
	chunk_release(reader->chunk);
	chunk_pool_deinit(&reader->pool);
	close_fd(&reader->fd);
	free(reader);
}

/* Makes the next `size` bytes of the file contiguous in the chunk. The file has that many. */
static struct error *buffer_ahead(struct reader *reader, size_t size)
{
	if (reader->position + size <= reader->chunk->size)
		return NULL;
	chunk_release(reader->chunk);
	TRY_ALLOC(reader->chunk = chunk_create(&reader->pool));
	reader->chunk->size = MIN(reader->end - reader->offset, CHUNK_CAPACITY);
	reader->position = 0;
	if (!file_read_at(reader->fd, reader->chunk->data, reader->chunk->size, reader->offset))
		return error_system(errno, "cannot read the recording at offset %" PRIu64,
				    reader->offset);
	return NULL;
}

static struct error *pull(void *self, struct record *record, enum pull *outcome)
{
	struct reader *reader = self;
	uint64_t left = reader->end - reader->offset;

	*outcome = PULL_END;
	if (left < RECORD_HEADER_SIZE)
		return NULL;
	TRY(buffer_ahead(reader, RECORD_HEADER_SIZE));
	uint16_t size = record_at(reader->chunk->data + reader->position, false).size;

	if (size < RECORD_HEADER_SIZE || size > left) {
		notes_add(reader->notes,
			  "the record at offset %" PRIu64 " is damaged or cut short; the %" PRIu64
			  " bytes from there on are left out",
			  reader->offset, left);
		return NULL;
	}
	TRY(buffer_ahead(reader, size));
	*record = record_at(reader->chunk->data + reader->position, false);
	record->chunk = reader->chunk;
	record->offset = reader->offset;
	if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return error_new("the recording is compressed; record it again without -z");
	record_identify(record, &reader->recording->events);

	struct cursor body = record_body(record);
	uint64_t trailing = record->type == RECORD_AUXTRACE ? cursor_u64(&body) : 0;
	uint64_t step = size + MIN(trailing, left - size);

	reader->position += step;
	reader->offset += step;
	*outcome = PULL_RECORD;
	return NULL;
}

struct producer reader_producer(struct reader *reader)
{
	return (struct producer){ reader, pull };
}
