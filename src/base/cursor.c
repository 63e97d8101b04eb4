#include "base/cursor.h"

const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
	struct bytes text = cursor_bytes(cursor, end ? (size_t)(end - cursor->at) + 1 : UINT64_MAX);

	return text.data ? (const char *)text.data : "";
}

static uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	uint64_t shift = 0;
	uint8_t byte;

	do {
		byte = cursor_u8(cursor);
		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	if (is_signed && shift < 64 && (byte & 0x40))
		value |= UINT64_MAX << shift;
	return value;
}

uint64_t cursor_uleb128(struct cursor *cursor)
{
	return read_leb128(cursor, false);
}

int64_t cursor_sleb128(struct cursor *cursor)
{
	return (int64_t)read_leb128(cursor, true);
}
