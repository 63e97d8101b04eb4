#include "format/sample.h"

#include "support/recording_builder.h"

static const uint64_t fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
			       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
			       PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;

struct example {
	uint64_t noise[64];
	struct recorded_event event;
	struct sample_values values;
	struct buffer encoded;
};

static void example_deinit(struct example *example)
{
	buffer_deinit(&example->encoded);
}

static void example_init(struct example *example, uint64_t required, uint64_t *seed)
{
	const uint64_t *noise = example->noise;
	const uint8_t *bytes = (const uint8_t *)noise;

	for (size_t i = 0; i < ARRAY_SIZE(example->noise); i++)
		example->noise[i] = random_next(seed);
	example->event.attr = (struct perf_event_attr){
		.sample_type = (noise[0] & fields) | required,
		.sample_period = 77,
		.read_format = noise[1] % 32,
		.branch_sample_type = noise[2] & PERF_SAMPLE_BRANCH_HW_INDEX,
		.sample_regs_user = 0x1c1,
		.sample_stack_user = (uint32_t)(noise[3] % 8 * 16),
	};
	example->values = (struct sample_values){
		.pid = 11,
		.tid = 12,
		.cpu = 13,
		.id = 14,
		.ip = noise[4],
		.time = noise[5],
		.address = noise[6],
		.period = noise[7],
		.weight = noise[8],
		.data_source = noise[9],
		.callchain = { bytes + 8, noise[10] % 9, false },
		.registers = { bytes + 16, noise[11] % 2 * 4, false },
		.branches = { bytes + 24, noise[12] % 4 * 3, false },
		.raw = { bytes + 32, noise[13] % 4 * 8 + 4 },
		.stack = { bytes + 40, noise[14] % (example->event.attr.sample_stack_user + 1) },
	};
	encode_sample(&example->encoded, &example->event.attr, &example->values);
}

static struct record record_of(const struct example *example, const uint8_t *data)
{
	struct record record = record_at(data, false);

	record.event = &example->event;
	return record;
}

static void check_bytes(const void *found, size_t found_size, const void *expected, size_t size)
{
	assert_int_equal(found_size, size);
	if (size)
		assert_memory_equal(found, expected, size);
}

#define IF_SAMPLED(field, value, absent) (type & PERF_SAMPLE_##field ? (value) : (absent))
#define CHECK_WORDS(field, name)                                                \
	check_bytes(sample.name.data, 8 * sample.name.count, values->name.data, \
		    IF_SAMPLED(field, 8 * values->name.count, 0))

static struct sample check_decoding(const struct example *example, const uint8_t *data)
{
	const struct sample_values *values = &example->values;
	uint64_t type = example->event.attr.sample_type;
	struct record record = record_of(example, data);
	struct sample sample;

	assert_ok(sample_decode(&record, &sample));
	assert_int_equal(sample.id, IF_SAMPLED(ID, 14, IF_SAMPLED(IDENTIFIER, 14, 0)));
	assert_int_equal(sample.ip, IF_SAMPLED(IP, values->ip, 0));
	assert_int_equal(sample.pid, IF_SAMPLED(TID, values->pid, NO_ID));
	assert_int_equal(sample.tid, IF_SAMPLED(TID, values->tid, NO_ID));
	assert_int_equal(sample.cpu, IF_SAMPLED(CPU, values->cpu, NO_ID));
	assert_int_equal(sample.time, IF_SAMPLED(TIME, values->time, 0));
	assert_int_equal(sample.address, IF_SAMPLED(ADDR, values->address, 0));
	assert_int_equal(sample.period, IF_SAMPLED(PERIOD, values->period, 77));
	assert_int_equal(sample.weight, IF_SAMPLED(WEIGHT, values->weight, 0));
	assert_int_equal(sample.data_source, IF_SAMPLED(DATA_SRC, values->data_source, 0));
	CHECK_WORDS(CALLCHAIN, callchain);
	CHECK_WORDS(BRANCH_STACK, branches);
	CHECK_WORDS(REGS_USER, registers);
	check_bytes(sample.raw.data, sample.raw.size, values->raw.data,
		    IF_SAMPLED(RAW, values->raw.size, 0));
	check_bytes(sample.stack.data, sample.stack.size, values->stack.data,
		    IF_SAMPLED(STACK_USER, values->stack.size, 0));
	return sample;
}

TEST(any_fields_decode_and_a_short_record_does_not)
{
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		CLEANUP(example_deinit) struct example example = { 0 };

		example_init(&example, round % 2 ? PERF_SAMPLE_IP : PERF_SAMPLE_TIME, &seed);
		struct sample sample = check_decoding(&example, example.encoded.data);
		struct record record = record_of(&example, example.encoded.data);

		record.size = (uint16_t)(8 + random_next(&seed) % (record.size - 8U));
		assert_fails(sample_decode(&record, &sample), "damaged");
	}
}

TEST(trimming_drops_only_the_unfilled_stack)
{
	uint64_t seed = 2;

	for (int round = 0; round < 2000; round++) {
		CLEANUP(example_deinit) struct example example = { 0 };
		uint8_t trimmed[1024];

		example_init(&example, PERF_SAMPLE_STACK_USER, &seed);
		struct sample sample = check_decoding(&example, example.encoded.data);
		struct record record = record_of(&example, example.encoded.data);
		size_t size = sample_copy_trimmed(&record, &sample, trimmed);
		size_t unfilled =
			example.event.attr.sample_stack_user - align_up(sample.stack.size, 8);

		assert_int_equal(record_at(trimmed, false).size, size);
		assert_true(size <= record.size - unfilled);
		check_decoding(&example, trimmed);
	}
}

TEST(an_unwound_sample_is_what_the_kernel_would_write_without_a_stack)
{
	const uint64_t copied = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	uint64_t seed = 3;

	for (int round = 0; round < 2000; round++) {
		CLEANUP(example_deinit) struct example example = { 0 };
		AUTO_BUFFER struct buffer found = { 0 }, expected = { 0 };

		example_init(&example, copied | PERF_SAMPLE_CALLCHAIN, &seed);
		struct sample sample = check_decoding(&example, example.encoded.data);
		struct record record = record_of(&example, example.encoded.data);
		size_t count = random_next(&seed) % 64;

		sample_encode_unwound(&found, &record, &sample, example.noise, count);
		example.event.attr.sample_type &= ~copied;
		example.values.callchain = (struct words){ (uint8_t *)example.noise, count, false };
		encode_sample(&expected, &example.event.attr, &example.values);
		check_bytes(found.data, found.size, expected.data, expected.size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_fields_decode_and_a_short_record_does_not),
		cmocka_unit_test(trimming_drops_only_the_unfilled_stack),
		cmocka_unit_test(an_unwound_sample_is_what_the_kernel_would_write_without_a_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
