/* Where functions begin and end, from the unwind tables that even stripped code keeps. */
#pragma once

#include "image/elf/elf_file.h"

struct function_range {
	uint64_t start;
	uint64_t size;
};

typedef VECTOR(struct function_range) function_range_vector;

/* One range for each entry of .eh_frame, sorted by start. None if the file has no such table. */
MUST_CHECK struct error *function_ranges_load(struct elf_file *file, function_range_vector *ranges);
