#include "format/tar.h"

#include "base/cursor.h"

enum { SHORT_FIELD = 8, LONG_FIELD = 12, BINARY_NUMBER = 0x80 };
enum { MODE_AT = 100, OWNER_AT = 108, GROUP_AT = 116, SIZE_AT = 124, TIME_AT = 136 };
enum { CHECKSUM_AT = 148, TYPE_AT = 156, MAGIC_AT = 257, VERSION_AT = 263 };

/* Octal, or if that does not fit, binary as GNU tar and libarchive read it. */
static void put_number(uint8_t *field, size_t size, uint64_t value)
{
	bool fits = value < BIT(3 * (size - 1));

	for (size_t i = size - fits; i--; value >>= fits ? 3 : 8)
		field[i] = (uint8_t)(fits ? '0' + value % 8 : value);
	if (!fits)
		field[0] = BINARY_NUMBER;
}

static uint64_t get_number(struct cursor field)
{
	uint8_t digit = cursor_u8(&field);
	uint64_t value = 0;

	if (digit == BINARY_NUMBER)
		while (field.left)
			value = value << 8 | cursor_u8(&field);
	for (; digit >= '0' && digit <= '7'; digit = cursor_u8(&field))
		value = value * 8 + digit - '0';
	return value;
}

/* Its own field counts as spaces. */
static uint64_t checksum(const uint8_t *block)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < TAR_BLOCK_SIZE; i++)
		sum += i - CHECKSUM_AT < SHORT_FIELD ? (uint8_t)' ' : block[i];
	return sum;
}

void tar_header_encode(const struct tar_member *member, uint8_t block[TAR_BLOCK_SIZE])
{
	memset(block, 0, TAR_BLOCK_SIZE);
	memcpy(block, member->name, strnlen(member->name, TAR_NAME_SIZE));
	put_number(block + MODE_AT, SHORT_FIELD, 0600);
	put_number(block + OWNER_AT, SHORT_FIELD, 0);
	put_number(block + GROUP_AT, SHORT_FIELD, 0);
	put_number(block + SIZE_AT, LONG_FIELD, member->size);
	put_number(block + TIME_AT, LONG_FIELD, member->modified);
	block[TYPE_AT] = block[VERSION_AT] = block[VERSION_AT + 1] = '0';
	memcpy(block + MAGIC_AT, "ustar", sizeof("ustar"));
	put_number(block + CHECKSUM_AT, SHORT_FIELD, checksum(block));
}

enum tar_block tar_header_decode(const uint8_t block[TAR_BLOCK_SIZE], struct tar_member *member)
{
	struct cursor cursor = cursor_over((struct bytes){ block, TAR_BLOCK_SIZE }, false);
	uint64_t sum = checksum(block);

	*member = (struct tar_member){ 0 };
	if (!block[0] && !memcmp(block, block + 1, TAR_BLOCK_SIZE - 1))
		return TAR_END;
	cursor_copy(&cursor, member->name, TAR_NAME_SIZE);
	cursor_skip(&cursor, SIZE_AT - MODE_AT);
	member->size = get_number(cursor_split(&cursor, LONG_FIELD));
	member->modified = get_number(cursor_split(&cursor, LONG_FIELD));
	return get_number(cursor_split(&cursor, SHORT_FIELD)) == sum ? TAR_MEMBER : TAR_DAMAGED;
}
