/* Hashes for in-memory tables. Never stored, so they may change. */
#pragma once

#include <string.h>

#include "base/common.h"

static inline uint64_t hash_u64(uint64_t value)
{
	__uint128_t product = (__uint128_t)value * UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const void *data, size_t size)
{
	const uint8_t *bytes = data;
	uint64_t hash = size;
	uint64_t word;

	for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash_u64(hash ^ word);
	}
	for (word = 1; size; size--)
		word = word << 8 | bytes[size - 1];
	return hash_u64(hash ^ word);
}
