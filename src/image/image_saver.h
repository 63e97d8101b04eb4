/* Puts the names that a recording needs into the recording. */
#pragma once

#include "image/image_store.h"

/* All zeros is a new one. */
struct image_saver {
	VECTOR(struct saved_image) by_image_id; /* `path` is NULL for one that was not hit */
	struct interner seen;
};

void image_saver_deinit(struct image_saver *saver);
/* Notes that a sample hit the image, and in which symbol, if that is known. */
MUST_CHECK struct error *image_saver_add(struct image_saver *saver, const struct image *image,
					 const struct symbol *symbol, bool is_variable);
/* Moves it all into `recording`, whose strings then borrow from the store. */
MUST_CHECK struct error *image_saver_finish(struct image_saver *saver, struct image_store *store,
					    struct recording *recording);
