/* Reads a perf.data file: its description, then its records as they lie. */
#pragma once

#include "base/notes.h"
#include "format/recording.h"
#include "format/source.h"

struct reader;

/* Fills `recording`, and borrows it and `notes`. */
MUST_CHECK struct error *reader_open(const char *path, struct recording *recording,
				     struct notes *notes, struct reader **result);
void reader_destroy(struct reader *reader);
DEFINE_AUTO_DESTROY(reader)
struct producer reader_producer(struct reader *reader);
