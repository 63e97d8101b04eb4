/* The text in which the kernel describes one tracepoint's raw data. It is untrusted. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

enum trace_field_kind {
	TRACE_NUMBER,
	TRACE_ARRAY,
	TRACE_DYNAMIC,	/* 32 bits: a length, and an offset from the start of the data */
	TRACE_RELATIVE, /* the same, with the offset from the end of the field */
};

struct trace_field {
	const char *name;
	enum trace_field_kind kind;
	uint16_t offset, size; /* an array of size 0 takes the rest of the data */
	uint16_t length;       /* of an array, in elements; 0 if unknown */
	bool is_signed, is_text, is_address;
	bool is_common; /* to all tracepoints */
};

struct trace_format {
	const char *system, *name;
	uint64_t id;
	VECTOR(struct trace_field) fields;
	const char *print; /* a printf format and its arguments in C, or "" */
};

/* Fills in all but `system`. Release `fields` also after a failure. */
MUST_CHECK struct error *trace_format_parse(struct bytes text, struct arena *arena,
					    struct trace_format *format);
/* What a field holds or points to. False if that is not all inside `raw`. */
bool trace_field_contents(const struct trace_field *field, struct bytes raw, bool swapped,
			  struct bytes *contents);

static inline bool trace_field_is_indirect(const struct trace_field *field)
{
	return field->kind == TRACE_DYNAMIC || field->kind == TRACE_RELATIVE;
}
