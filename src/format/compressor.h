/* Packs records into COMPRESSED records: one zstd stream that is flushed and never ended. */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "base/error.h"

enum { COMPRESSION_MAX_LEVEL = 22 };

/* All zeros but for the level is a new one. */
struct compressor {
	int level;
	ZSTD_CCtx *stream;
	uint64_t bytes_in, bytes_out;
};

void compressor_deinit(struct compressor *compressor);
/* A reader of what is appended to `packed` gets all of `records`, without waiting for more. */
MUST_CHECK struct error *compressor_add(struct compressor *compressor, struct bytes records,
					struct buffer *packed);
/* The header section without which perf does not unpack. */
void compressor_describe(const struct compressor *compressor, struct buffer *section);
