/* The headers of a ustar file, as far as plain files with short names need them. */
#pragma once

#include "base/common.h"

enum { TAR_BLOCK_SIZE = 512, TAR_NAME_SIZE = 100 };

struct tar_member {
	char name[TAR_NAME_SIZE + 1];
	uint64_t size;
	uint64_t modified; /* in seconds */
	uint64_t offset;   /* of the contents; not part of the header */
};

enum tar_block { TAR_MEMBER, TAR_END, TAR_DAMAGED };

void tar_header_encode(const struct tar_member *member, uint8_t block[TAR_BLOCK_SIZE]);
enum tar_block tar_header_decode(const uint8_t block[TAR_BLOCK_SIZE], struct tar_member *member);
