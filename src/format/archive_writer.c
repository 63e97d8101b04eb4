#include "format/archive_writer.h"

#include <errno.h>
#include <stdio.h>
#include <zstd.h>

#include "base/file.h"

enum { STEP = 256 * KIB };

static const uint8_t zeros[2 * TAR_BLOCK_SIZE];

static struct error *append(struct archive_writer *writer, const void *data, size_t size)
{
	if (!file_write_at(writer->fd, data, size, writer->size))
		return error_system(errno, "cannot write %s", writer->path);
	writer->size += size;
	return NULL;
}

static struct error *compress(struct archive_writer *writer, ZSTD_CCtx *packer, struct bytes piece,
			      bool is_last)
{
	AUTO_FREE void *packed = malloc(STEP);
	ZSTD_inBuffer input = { piece.data, piece.size, 0 };
	size_t pending;

	TRY_ALLOC(packed);
	do {
		ZSTD_outBuffer output = { packed, STEP, 0 };

		pending = ZSTD_compressStream2(packer, &output, &input,
					       is_last ? ZSTD_e_end : ZSTD_e_continue);
		if (ZSTD_isError(pending))
			return error_new("cannot compress: %s", ZSTD_getErrorName(pending));
		TRY(append(writer, packed, output.pos));
	} while (input.pos < input.size || (is_last && pending));
	return NULL;
}

/* `piece` has room for what is wanted, and then holds it. A stream gets its size at its end. */
static bool read_piece(struct archive_input *input, uint64_t done, struct bytes *piece)
{
	ssize_t got;

	if (input->memory) {
		piece->data = (const uint8_t *)input->memory + input->offset + done;
		return true;
	}
	if (input->size != ARCHIVE_STREAM)
		return file_read_at(input->fd, (void *)piece->data, piece->size,
				    input->offset + done);
	got = TEMP_FAILURE_RETRY(read(input->fd, (void *)piece->data, piece->size));
	piece->size = (size_t)got;
	if (!got)
		input->size = done;
	return got >= 0;
}

/* Without a packer the contents stay as they are. The header comes last, when its size is known. */
static struct error *add(struct archive_writer *writer, struct tar_member member,
			 struct archive_input input, ZSTD_CCtx *packer)
{
	AUTO_FREE uint8_t *block = malloc(STEP);
	bool is_stream = input.size == ARCHIVE_STREAM;
	uint64_t done = 0;

	TRY_ALLOC(block);
	member.offset = writer->size += TAR_BLOCK_SIZE;
	do {
		struct bytes piece = { block, MIN(STEP, input.size - done) };

		if (!read_piece(&input, done, &piece))
			return error_system(errno, "cannot read what goes into %s", member.name);
		done += piece.size;
		TRY(packer ? compress(writer, packer, piece, done == input.size)
			   : append(writer, piece.data, piece.size));
	} while (done < input.size);
	/* Files that were written until now may be in a stream. */
	if (is_stream)
		writer->modified = (uint64_t)time(NULL) + 1;
	member.size = writer->size - member.offset;
	member.modified = writer->modified;
	tar_header_encode(&member, block);
	if (!file_write_at(writer->fd, block, TAR_BLOCK_SIZE, member.offset - TAR_BLOCK_SIZE))
		return error_system(errno, "cannot write %s", writer->path);
	return append(writer, zeros, align_up(member.size, TAR_BLOCK_SIZE) - member.size);
}

void archive_writer_store(struct archive_writer *writer, const char *name,
			  struct archive_input input)
{
	struct tar_member member = { 0 };

	snprintf(member.name, sizeof(member.name), "%s", name);
	if (!writer->failure)
		writer->failure = add(writer, member, input, NULL);
}

/* Paths come from recordings, and other tools will list and perhaps unpack these names. */
static struct tar_member member_for(const struct archive_key *key, const char *path)
{
	struct tar_member member = { 0 };
	size_t length = strlen(key->text);

	memcpy(member.name, key->text, length);
	for (const char *at = path_basename(path); *at && length < TAR_NAME_SIZE - 4; at++)
		member.name[length++] = *at > ' ' && *at <= '~' && *at != '\\' ? *at : '_';
	memcpy(member.name + length, ".zst", sizeof(".zst"));
	return member;
}

static struct error *pack(struct archive_writer *writer, const struct archive_key *key,
			  const char *path, struct archive_input input)
{
	size_t known = interner_count(&writer->keys);
	uint32_t id;

	TRY_ALLOC(interner_add(&writer->keys, key->text, strlen(key->text), &id));
	if (id < known)
		return NULL;
	if (input.size > ARCHIVE_MEMBER_LIMIT)
		return error_new("%s is larger than an archive's limit of 16 GiB", path);
	ZSTD_CCtx *packer = ZSTD_createCCtx();

	TRY_ALLOC(packer);
	ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setPledgedSrcSize(packer, input.size);
	struct error *error = add(writer, member_for(key, path), input, packer);

	ZSTD_freeCCtx(packer);
	return error;
}

void archive_writer_pack(struct archive_writer *writer, struct archive_key key, const char *path,
			 struct archive_input input)
{
	if (!writer->failure)
		writer->failure = pack(writer, &key, path, input);
}

void archive_writer_init(struct archive_writer *writer, int fd, const char *path, uint64_t modified)
{
	*writer = (struct archive_writer){ .fd = fd, .path = path, .modified = modified };
	archive_writer_store(writer, ARCHIVE_MARKER,
			     (struct archive_input){ .memory = ARCHIVE_VERSION,
						     .size = strlen(ARCHIVE_VERSION) });
}

void archive_writer_deinit(struct archive_writer *writer)
{
	interner_deinit(&writer->keys);
	error_destroy(TAKE(writer->failure));
}

struct error *archive_writer_finish(struct archive_writer *writer)
{
	TRY(TAKE(writer->failure));
	TRY(append(writer, zeros, sizeof(zeros)));
	writer->size -= sizeof(zeros);
	/* Some file systems tell of a full disk only now. A device may not know the call. */
	if (fsync(writer->fd) && errno != EINVAL)
		return error_system(errno, "cannot write %s", writer->path);
	return NULL;
}
