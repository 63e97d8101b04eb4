/* The linker's fingerprint of one build of a file. */
#pragma once

#include "base/common.h"

/* The most that the kernel and perf.data carry. Longer ids compare by this prefix. */
enum { BUILD_ID_RECORDED_SIZE = 20, BUILD_ID_MAX_SIZE = 64 };

struct build_id {
	uint8_t size;			  /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX_SIZE]; /* zero beyond `size` */
};

struct build_id_text {
	char text[2 * BUILD_ID_MAX_SIZE + 1];
};

struct build_id build_id_from(struct bytes bytes);
/* Finds the GNU build id in the contents of an ELF note section. */
struct build_id build_id_from_notes(struct bytes notes, bool swapped);
/* False if either is absent. Old recordings pad short ids with zeros; those match too. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_format(const struct build_id *id);
