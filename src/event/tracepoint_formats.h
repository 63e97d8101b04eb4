/* Gathers from tracefs what a reader needs to make sense of a recording's raw samples. */
#pragma once

#include "format/recording.h"
#include "host/host.h"

/* Sets `tracing_data`, if there are tracepoints among the events. */
MUST_CHECK struct error *tracepoint_formats_record(const struct host *host,
						   struct recording *recording);
