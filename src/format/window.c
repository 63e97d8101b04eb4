#include "format/window.h"

#include <string.h>

struct error *window_refill(struct window *window, size_t size)
{
	if (!window->chunk || window->position + size > CHUNK_CAPACITY) {
		struct bytes rest = window_bytes(window);
		struct chunk *fresh = chunk_create(window->pool);

		TRY_ALLOC(fresh);
		if (rest.size)
			memcpy(fresh->data, rest.data, rest.size);
		fresh->size = rest.size;
		chunk_release(window->chunk);
		window->chunk = fresh;
		window->position = 0;
	}
	struct chunk *chunk = window->chunk;

	for (size_t got = 1; got && chunk->size - window->position < size; chunk->size += got)
		TRY(window->fill(window->self, chunk->data + chunk->size,
				 CHUNK_CAPACITY - chunk->size, &got));
	return NULL;
}
