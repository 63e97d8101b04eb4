/* A typed growable array. All zeros is an empty one. Growth returns false when memory runs out. */
#pragma once

#include <string.h>

#include "base/common.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;
typedef VECTOR(const char *) string_vector;

MUST_CHECK bool vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);
/* Frees the items of any vector. Suits CLEANUP. */
void vector_deinit(void *vector);
#define AUTO_VECTOR CLEANUP(vector_deinit)

#define vector_reserve(vector, needed)     \
	((needed) <= (vector)->capacity || \
	 vector_grow(&(vector)->items, &(vector)->capacity, (needed), sizeof(*(vector)->items)))

#define vector_push(vector, ...)                        \
	(vector_reserve(vector, (vector)->count + 1) && \
	 ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++, true))

/* Grows to at least `size` items; the new ones are zero. */
#define vector_extend(vector, size)                                       \
	((size) <= (vector)->count ||                                     \
	 (vector_reserve(vector, size) &&                                 \
	  (memset((vector)->items + (vector)->count, 0,                   \
		  ((size) - (vector)->count) * sizeof(*(vector)->items)), \
	   (vector)->count = (size), true)))

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared */
#define vector_for_each(item, vector)                                                              \
	for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define vector_sort(vector, compare)                                                          \
	((vector)->count > 1                                                                  \
		 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) \
		 : (void)0)

/*
 * How many items have a `field` of at most `key`, in a vector sorted by that field. The last of
 * them, if any, is the one that can contain `key`.
 */
#define vector_count_up_to(vector, field, key)                       \
	({                                                           \
		size_t low_ = 0, high_ = (vector)->count;            \
		while (low_ < high_) {                               \
			size_t middle_ = low_ + (high_ - low_) / 2;  \
			if ((vector)->items[middle_].field <= (key)) \
				low_ = middle_ + 1;                  \
			else                                         \
				high_ = middle_;                     \
		}                                                    \
		low_;                                                \
	})
