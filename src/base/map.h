/* A hash map from 64-bit keys to non-NULL pointers. All zeros is an empty map. */
#pragma once

#include "base/hash.h"

struct map_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct map {
	struct map_slot *slots;
	size_t capacity; /* zero or a power of two */
	size_t count;
};

void map_deinit(struct map *map);
/* Adds or replaces. False when memory runs out. */
MUST_CHECK bool map_put(struct map *map, uint64_t key, void *value);
/* Returns the value that the key had, or NULL. */
void *map_remove(struct map *map, uint64_t key);
/* Visits every value in no order: start with `*position` at 0, and stop at NULL. */
void *map_next(const struct map *map, size_t *position);

/* The slot that holds `key`, or the free one where it belongs. The map has slots. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t index = hash_u64(key) & (map->capacity - 1);

	while (map->slots[index].value && map->slots[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->slots[index];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->capacity ? map_probe(map, key)->value : NULL;
}
