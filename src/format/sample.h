/* The SAMPLE record: decoding it, and the two ways in which the recorder makes it smaller. */
#pragma once

#include "base/buffer.h"
#include "format/record.h"

/* A part of a record, by offsets from its header. */
struct span {
	uint16_t start, end;
};

/* Borrows from the record. What the event does not sample is zero, or NO_ID. */
struct sample {
	uint32_t pid, tid, cpu;
	uint16_t misc;
	uint64_t time, id, ip, address, period;
	uint64_t weight, data_source;
	struct cursor counts; /* in the event's read format */
	struct words callchain;
	struct bytes raw;
	struct words branches; /* from, to and flags of each */
	uint64_t registers_abi;
	struct words registers; /* the user's, one for each bit of the event's mask */
	struct bytes stack;	/* the user's, from the stack pointer up */
	struct span callchain_span, registers_span, stack_span;
};

/* The record has an event. */
MUST_CHECK struct error *sample_decode(const struct record *record, struct sample *sample);

static inline unsigned sample_cpu_mode(const struct sample *sample)
{
	return sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/*
 * Copies the record without the part of its stack that the kernel reserved and left unfilled.
 * `target` has room for the whole record. Returns the new size.
 */
size_t sample_copy_trimmed(const struct record *record, const struct sample *sample,
			   uint8_t *target);
/* Appends the record with another callchain, and without its registers and stack. */
void sample_encode_unwound(struct buffer *buffer, const struct record *record,
			   const struct sample *sample, const uint64_t *callchain, size_t count);
