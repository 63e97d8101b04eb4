/* Which build of a file an image is, and whether a file on disk is that build. */
#pragma once

#include "image/image_store.h"

void identity_take_from_mapping(struct image *image, const struct mmap_record *mmap, uint64_t time);
/* Whether a mapping of the same path shows the same build. */
bool identity_matches_mapping(const struct image *image, const struct mmap_record *mmap,
			      uint64_t time);
/* Likewise for names that were saved under the same path. */
bool identity_matches_saved(const struct image *image, const struct saved_image *saved);
/* Opens the file of a mapping that was just made, wherever the process lets us reach it. */
void identity_pin(struct image *image, const struct mmap_record *mmap);
/* Makes the file at `path` the image's if it is the right build, and else says what it is. */
enum candidate { CANDIDATE_RIGHT, CANDIDATE_UNREADABLE, CANDIDATE_OTHER_BUILD };
enum candidate identity_try_path(struct image *image, const char *path);
/* Whether the image's open file has been written to since it was opened. */
bool identity_file_changed(const struct image *image);
