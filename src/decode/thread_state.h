/* What a sample tells of a thread: its registers and a copy of the top of its stack. */
#pragma once

#include "format/registers.h"

struct stack_copy {
	uint64_t start;
	struct bytes bytes;
};

/* False if the copy does not hold those bytes. `size` is at most 8. */
static inline bool stack_copy_read(const struct stack_copy *stack, uint64_t address, size_t size,
				   uint64_t *value)
{
	uint64_t into = address - stack->start;

	if (stack->bytes.size < size || into > stack->bytes.size - size)
		return false;
	*value = 0;
	memcpy(value, stack->bytes.data + into, size);
	return true;
}

static inline bool registers_get(const struct registers *registers, uint64_t number,
				 uint64_t *value)
{
	if (number >= REGISTER_COUNT || !(registers->known >> number & 1))
		return false;
	*value = registers->values[number];
	return true;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= 1U << number;
}
