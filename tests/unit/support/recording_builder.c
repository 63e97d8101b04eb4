#include "support/recording_builder.h"

#include "format/perf_abi.h"
#include "format/writer.h"

static void add_if(struct buffer *records, uint64_t wanted, uint64_t value)
{
	if (wanted)
		buffer_add_u64(records, value);
}

static uint64_t pair(uint32_t first, uint32_t second)
{
	return (uint64_t)second << 32 | first;
}

static void add_counts(struct buffer *records, uint64_t format)
{
	uint64_t members = format & PERF_FORMAT_GROUP ? 3 : 1;
	size_t words = count_bits(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	add_if(records, format & PERF_FORMAT_GROUP, members);
	for (uint64_t i = 0; i < members; i++)
		words += 1U + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
	buffer_fill(records, 0x77, 8 * words);
}

static void add_user_state(struct buffer *records, const struct perf_event_attr *attr,
			   const struct sample_values *values)
{
	if (attr->sample_type & PERF_SAMPLE_REGS_USER) {
		buffer_add_u64(records, values->registers.count ? PERF_SAMPLE_REGS_ABI_64 : 0);
		buffer_add(records, values->registers.data, 8 * values->registers.count);
	}
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	buffer_add_u64(records, attr->sample_stack_user);
	buffer_add(records, values->stack.data, values->stack.size);
	buffer_fill(records, 0x66, attr->sample_stack_user - values->stack.size);
	add_if(records, attr->sample_stack_user, values->stack.size);
}

void encode_sample(struct buffer *records, const struct perf_event_attr *attr,
		   const struct sample_values *values)
{
	uint64_t type = attr->sample_type;
	size_t start =
		record_begin(records, PERF_RECORD_SAMPLE,
			     values->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);

	add_if(records, type & PERF_SAMPLE_IDENTIFIER, values->id);
	add_if(records, type & PERF_SAMPLE_IP, values->ip);
	add_if(records, type & PERF_SAMPLE_TID, pair(values->pid, values->tid));
	add_if(records, type & PERF_SAMPLE_TIME, values->time);
	add_if(records, type & PERF_SAMPLE_ADDR, values->address);
	add_if(records, type & PERF_SAMPLE_ID, values->id);
	add_if(records, type & PERF_SAMPLE_STREAM_ID, ~values->id);
	add_if(records, type & PERF_SAMPLE_CPU, values->cpu);
	add_if(records, type & PERF_SAMPLE_PERIOD, values->period);
	if (values->counts.count)
		buffer_add(records, values->counts.data, 8 * values->counts.count);
	else if (type & PERF_SAMPLE_READ)
		add_counts(records, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		buffer_add_u64(records, values->callchain.count);
		buffer_add(records, values->callchain.data, 8 * values->callchain.count);
	}
	if (type & PERF_SAMPLE_RAW) {
		buffer_add_u32(records, (uint32_t)values->raw.size);
		buffer_add(records, values->raw.data, values->raw.size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		buffer_add_u64(records, values->branches.count / 3);
		add_if(records, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, 5);
		buffer_add(records, values->branches.data, 8 * values->branches.count);
	}
	add_user_state(records, attr, values);
	add_if(records, type & PERF_SAMPLE_WEIGHT, values->weight);
	add_if(records, type & PERF_SAMPLE_DATA_SRC, values->data_source);
	add_if(records, type & PERF_SAMPLE_CGROUP, 0);
	record_end(records, start);
}

static void end_with_id(struct buffer *records, size_t start, uint64_t thread, uint64_t time)
{
	buffer_add_u64(records, thread);
	buffer_add_u64(records, time);
	buffer_add_u64(records, 0);
	record_end(records, start);
}

void encode_comm(struct buffer *records, struct comm_record comm, uint64_t time)
{
	size_t start = record_begin(records, PERF_RECORD_COMM,
				    comm.is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	buffer_add_u64(records, pair(comm.pid, comm.tid));
	buffer_add_string(records, comm.name);
	buffer_fill(records, 0, 8 - strlen(comm.name) % 8);
	end_with_id(records, start, pair(comm.pid, comm.tid), time);
}

void encode_task(struct buffer *records, uint32_t type, struct task_record task, uint64_t time)
{
	size_t start = record_begin(records, type, 0);

	buffer_add_u64(records, pair(task.pid, task.parent_pid));
	buffer_add_u64(records, pair(task.tid, task.parent_tid));
	buffer_add_u64(records, time);
	end_with_id(records, start, pair(task.pid, task.tid), time);
}

void builder_init(struct recording_builder *builder)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.sample_period = 1000,
		.sample_id_all = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
	};
	struct recorded_event *event;

	*builder = (struct recording_builder){ .recording.run = { .present = true,
								  .stack_mode = STACKS_UNWIND } };
	scratch_create(&builder->scratch);
	assert_ok(event_set_add(&builder->recording.events, &attr, &event));
	assert_ok(event_set_add_id(&builder->recording.events, event, 7));
	assert_ok(recorded_event_set_name(event, "cpu-clock"));
	builder->attr = &event->attr;
}

void builder_deinit(struct recording_builder *builder)
{
	buffer_deinit(&builder->records);
	recording_deinit(&builder->recording);
	scratch_remove(&builder->scratch);
}

void builder_add_program(struct recording_builder *builder, uint32_t pid)
{
	const uint64_t size = 26 * FUNCTION_SIZE;
	struct saved_image image = { .path = PROGRAM_PATH, .build_id = { 4, { 1, 2, 3, 4 } } };
	struct mmap_record mmap = { .pid = pid,
				    .tid = pid,
				    .start = PROGRAM_START,
				    .size = size,
				    .build_id = image.build_id,
				    .executable = true,
				    .path = image.path };

	encode_comm(&builder->records, (struct comm_record){ pid, pid, "program", true },
		    ++builder->time);
	record_encode_mmap(&builder->records, builder->attr,
			   &(struct sample_id){ .time = ++builder->time }, &mmap);
	if (builder->recording.images.count)
		return;
	assert_true(vector_push(&image.segments, (struct segment){ 0, size, 0, size, true }));
	for (unsigned i = 0; i < 26; i++) {
		struct saved_symbol symbol = { .start = i * FUNCTION_SIZE, .size = FUNCTION_SIZE };

		symbol.name = arena_printf(&builder->recording.strings, "%c", 'a' + i);
		assert_true(vector_push(&image.symbols, symbol));
	}
	assert_true(vector_push(&builder->recording.images, image));
}

void builder_add_calls(struct recording_builder *builder, uint32_t pid, const char *calls,
		       uint64_t period)
{
	AUTO_BUFFER struct buffer chain = { 0 };
	struct sample_values values = {
		.pid = pid, .tid = pid, .period = period, .time = ++builder->time
	};

	buffer_add_u64(&chain, PERF_CONTEXT_USER);
	for (size_t i = strlen(calls); i--;)
		buffer_add_u64(&chain,
			       PROGRAM_START + (uint64_t)(calls[i] - 'a') * FUNCTION_SIZE + 8);
	values.callchain = (struct words){ chain.data, chain.size / 8, false };
	values.ip = words_at(values.callchain, 1);
	encode_sample(&builder->records, builder->attr, &values);
}

const char *builder_write(struct recording_builder *builder)
{
	const char *path = scratch_path(&builder->scratch, "built.data");
	struct output_file file;
	struct writer writer;
	assert_ok(output_file_open(&file, path));
	assert_ok(output_file_publish(&file));
	assert_ok(writer_init(&writer, &file,
			      &(struct recording){ .events = builder->recording.events }, 0));
	assert_ok(writer_add(&writer, buffer_bytes(&builder->records)));
	assert_ok(writer_finish(&writer, &builder->recording));
	writer_deinit(&writer);
	assert_ok(output_file_close(&file));
	return path;
}
