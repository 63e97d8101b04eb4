#include "format/compressor.h"

#include "format/perf_abi.h"

/* Even if it does not shrink, this much fits one record. */
enum { PIECE_SIZE = 60 * KIB, METHOD_ZSTD = 1, READER_BUFFER_SIZE = 512 * KIB };

void compressor_deinit(struct compressor *compressor)
{
	ZSTD_freeCCtx(TAKE(compressor->stream));
}

static struct error *add_piece(struct compressor *compressor, ZSTD_inBuffer input,
			       struct buffer *packed)
{
	TRY_ALLOC(buffer_reserve(packed, RECORD_MAX_SIZE));
	uint8_t *start = packed->data + packed->size;
	ZSTD_outBuffer output = { start, RECORD_MAX_SIZE, RECORD_HEADER_SIZE };
	size_t left = ZSTD_compressStream2(compressor->stream, &output, &input, ZSTD_e_flush);
	/* Not padded, since a reader would take the padding for part of the stream. */
	struct perf_event_header header = { RECORD_COMPRESSED, 0, (uint16_t)output.pos };

	if (left)
		return error_new("cannot compress the recording: %s", ZSTD_getErrorName(left));
	memcpy(start, &header, sizeof(header));
	packed->size += output.pos;
	compressor->bytes_in += input.size;
	compressor->bytes_out += output.pos;
	return NULL;
}

struct error *compressor_add(struct compressor *compressor, struct bytes records,
			     struct buffer *packed)
{
	if (!compressor->stream) {
		TRY_ALLOC(compressor->stream = ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(compressor->stream, ZSTD_c_compressionLevel,
				       compressor->level);
	}
	for (size_t done = 0; done < records.size; done += PIECE_SIZE)
		TRY(add_piece(compressor,
			      (ZSTD_inBuffer){ records.data + done,
					       MIN(records.size - done, PIECE_SIZE), 0 },
			      packed));
	return NULL;
}

void compressor_describe(const struct compressor *compressor, struct buffer *section)
{
	buffer_add_u32(section, 0); /* version */
	buffer_add_u32(section, METHOD_ZSTD);
	buffer_add_u32(section, (uint32_t)compressor->level);
	buffer_add_u32(section, (uint32_t)(compressor->bytes_in / MAX(compressor->bytes_out, 1)));
	buffer_add_u32(section, READER_BUFFER_SIZE);
}
