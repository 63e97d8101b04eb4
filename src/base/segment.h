/* How the bytes of an executable file are laid out in memory. */
#pragma once

#include "base/vector.h"

/* `address` is the file's own, before relocation. */
struct segment {
	uint64_t address;
	uint64_t memory_size;
	uint64_t offset;
	uint64_t file_size;
	bool executable;
};

typedef VECTOR(struct segment) segment_vector;

static inline bool segments_address_of(const segment_vector *segments, uint64_t offset,
				       uint64_t *address)
{
	vector_for_each (segment, segments) {
		if (offset - segment->offset < segment->file_size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

static inline bool segments_contain(const segment_vector *segments, uint64_t address)
{
	vector_for_each (segment, segments)
		if (address - segment->address < segment->memory_size)
			return true;
	return false;
}
