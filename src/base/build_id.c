#include "base/build_id.h"

#include <elf.h>
#include <stdio.h>

#include "base/cursor.h"

struct build_id build_id_from(struct bytes bytes)
{
	struct build_id id = { .size = (uint8_t)MIN(bytes.size, BUILD_ID_MAX_SIZE) };

	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

struct build_id build_id_from_notes(struct bytes notes, bool swapped)
{
	struct cursor cursor = cursor_over(notes, swapped);

	while (cursor.left) {
		uint32_t name_size = cursor_u32(&cursor);
		uint32_t value_size = cursor_u32(&cursor);
		uint32_t type = cursor_u32(&cursor);
		struct bytes name = cursor_bytes(&cursor, align_up(name_size, 4));
		struct bytes value = cursor_bytes(&cursor, value_size);

		if (type == NT_GNU_BUILD_ID && name.size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name.data, ELF_NOTE_GNU, name.size))
			return build_id_from(value);
		cursor_skip(&cursor, align_up(value_size, 4) - value_size);
	}
	return (struct build_id){ 0 };
}

bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && !memcmp(a->bytes, b->bytes, BUILD_ID_RECORDED_SIZE);
}

struct build_id_text build_id_format(const struct build_id *id)
{
	struct build_id_text result = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(result.text + 2 * i, 3, "%02x", id->bytes[i]);
	return result;
}
