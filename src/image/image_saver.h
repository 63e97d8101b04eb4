/* Puts the names that a recording needs into the recording. */
#pragma once

#include "image/image_store.h"

/* All zeros is a new one. */
struct image_saver {
	VECTOR(struct saved_image) by_image_id; /* `path` is NULL for one that was not hit */
	struct interner seen;
	uint64_t size; /* about what it all takes in a file */
};

void image_saver_deinit(struct image_saver *saver);
/* Notes that a sample hit the image, and in which symbol, if that is known. */
MUST_CHECK struct error *image_saver_add(struct image_saver *saver, const struct image *image,
					 const struct symbol *symbol, bool is_variable);
/*
 * Replaces the images and build ids of `recording`, which then borrows strings from the store. With
 * `only_new` it gives what was added since the last such call.
 */
MUST_CHECK struct error *image_saver_export(struct image_saver *saver, struct image_store *store,
					    bool only_new, struct recording *recording);
