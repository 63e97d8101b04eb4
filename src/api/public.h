/* What the files behind the public header share. */
#pragma once

#include "host/host.h"
#include "sonde/sonde.h"

/* The public type is never defined: it is another name for ours. */
static inline struct sonde_error *publish_error(struct error *error)
{
	return (struct sonde_error *)error;
}

/* sonde_counters_open on any host. */
MUST_CHECK struct error *public_counters_open(const struct host *host, const char *events,
					      struct sonde_counters **result);
