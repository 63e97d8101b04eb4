/* Copies what can be read of a recording into the plain file form, which every perf opens. */
#pragma once

#include "format/output_file.h"
#include "format/reader.h"

struct repair_totals {
	uint64_t records, samples;
	uint64_t dropped; /* records that perf would stop at */
};

/* Uses up `reader`, which filled `recording`. Every event has a name. */
MUST_CHECK struct error *repair_write(struct reader *reader, const struct recording *recording,
				      const struct output_file *file, struct repair_totals *totals);
