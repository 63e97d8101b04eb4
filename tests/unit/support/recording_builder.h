/* Records, and recordings of one event, made in memory. */
#pragma once

#include "format/record_encode.h"
#include "format/recording.h"
#include "support/test.h"

/* What to put into a sample. The event's attr decides which of these are used. */
struct sample_values {
	uint32_t pid, tid, cpu;
	bool in_kernel;
	uint64_t id, ip, time, address, period, weight, data_source;
	struct words callchain, registers, branches;
	struct words counts; /* in the read format; without them, filler of the right size */
	struct bytes raw;    /* its size is 4 more than a multiple of 8 */
	struct bytes stack;  /* padded to the attr's size */
};

#define WORDS(...)                                                     \
	((struct words){ (const uint8_t *)(uint64_t[]){ __VA_ARGS__ }, \
			 sizeof((uint64_t[]){ __VA_ARGS__ }) / 8, false })

/* Laid out as perf_event_open(2) describes, with none of the product's code. */
void encode_sample(struct buffer *records, const struct perf_event_attr *attr,
		   const struct sample_values *values);
/* These end in a thread, a time and a CPU, as the recorder's events do. */
void encode_comm(struct buffer *records, struct comm_record comm, uint64_t time);
void encode_task(struct buffer *records, uint32_t type, struct task_record task, uint64_t time);

/* Where builder_add_program maps its code, and how long each function is. */
enum { PROGRAM_START = 0x400000, FUNCTION_SIZE = 0x100 };
#define PROGRAM_PATH "/nonexistent/program"

/* Each record gets a later time than the one before. */
struct recording_builder {
	struct scratch scratch;
	struct recording recording;
	struct perf_event_attr *attr;
	struct buffer records;
	uint64_t time;
};

/* The event is the CPU clock, with callchains. */
void builder_init(struct recording_builder *builder);
void builder_deinit(struct recording_builder *builder);
/* Starts a program whose functions are named "a" to "z" by the recording alone. */
void builder_add_program(struct recording_builder *builder, uint32_t pid);
/* A sample in that program. `calls` has a letter for each frame, outermost first. */
void builder_add_calls(struct recording_builder *builder, uint32_t pid, const char *calls,
		       uint64_t period);
/* Returns the path, which lasts until the scratch folder is next used. */
const char *builder_write(struct recording_builder *builder);
