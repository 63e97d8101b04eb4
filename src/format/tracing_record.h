/* simpleperf keeps its tracing data in a record before the first sample, not in a section. */
#pragma once

#include "format/recording.h"

/*
 * Looks for that record, if the recording of this file has tracepoints and no tracing data. Such a
 * file has no names for its events either, so the tracepoints lose any that were made up for them.
 */
MUST_CHECK struct error *tracing_record_load(const char *path, struct recording *recording);
