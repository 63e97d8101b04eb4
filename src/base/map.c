#include "base/map.h"

void map_deinit(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

static bool grow(struct map *map)
{
	struct map larger = { .capacity = MAX(map->capacity * 2, 16), .count = map->count };

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*map_probe(&larger, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = larger;
	return true;
}

bool map_put(struct map *map, uint64_t key, void *value)
{
	if (map->count >= map->capacity / 2 && !grow(map))
		return false;
	struct map_slot *slot = map_probe(map, key);

	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
	return true;
}

void *map_remove(struct map *map, uint64_t key)
{
	void *value = map_get(map, key);

	if (!value)
		return NULL;
	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(map_probe(map, key) - map->slots);

	/* Pull back each later entry that the hole would cut off from its home slot. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		size_t home = hash_u64(map->slots[i].key) & mask;

		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void *map_next(const struct map *map, size_t *position)
{
	while (*position < map->capacity) {
		void *value = map->slots[(*position)++].value;

		if (value)
			return value;
	}
	return NULL;
}
