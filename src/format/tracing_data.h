/* The TRACING_DATA section: the formats of a recording's tracepoints. */
#pragma once

#include "base/buffer.h"
#include "format/recording.h"
#include "format/trace_format.h"

/* All zeros is an empty one. */
struct tracing_data {
	bool swapped;
	uint8_t long_size;
	VECTOR(struct trace_format) formats; /* by id; the damaged ones are left out */
	struct bytes strings; /* the kernel's constant strings by address; borrowed */
	struct arena arena;
};

struct tracing_source {
	const char *system, *format;
};

/* What goes into a section, as tracefs gives it. */
struct tracing_sources {
	const char *header_page, *header_event, *strings;
	VECTOR(struct tracing_source) events;
};

void tracing_data_deinit(struct tracing_data *data);
/* Call tracing_data_deinit also after a failure. */
MUST_CHECK struct error *tracing_data_decode(struct bytes section, struct tracing_data *data);
const struct trace_format *tracing_data_find(const struct tracing_data *data, uint64_t id);
void tracing_data_encode(const struct tracing_sources *sources, struct buffer *section);

/* Keeps a copy of the section in the recording, and names the tracepoints that have no name. */
MUST_CHECK struct error *tracing_data_adopt(struct bytes section, struct recording *recording);
