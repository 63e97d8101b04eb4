/* An archive has only the kernel names that its samples need, at their recorded addresses. */
#pragma once

#include "image/image_store.h"

/* If an archive is being written. Without a symbol, it notes only that the image has names. */
MUST_CHECK struct error *archived_names_keep(const struct image *image,
					     const struct symbol *symbol);
/* Adds all that were kept to the archive. */
MUST_CHECK struct error *archived_names_write(struct collection *collection);
/* Fills the image's table of code, and sets `names_archived`, if the archive has its names. */
MUST_CHECK struct error *archived_names_load(struct image *image);
