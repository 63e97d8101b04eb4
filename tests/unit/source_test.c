#include "format/source.h"

#include "format/chunk.h"
#include "format/perf_abi.h"
#include "support/test.h"

/* Each record's offset is its index. */
struct script {
	record_vector records;
	struct chunk *chunk;
	size_t next;
	uint64_t seed;
};

static struct error *pull(void *self, struct record *record, enum pull *outcome)
{
	struct script *script = self;

	*outcome = script->next == script->records.count ? PULL_END
		   : random_next(&script->seed) % 16	 ? PULL_RECORD
							 : PULL_WAIT;
	if (*outcome == PULL_RECORD)
		*record = script->records.items[script->next++];
	return NULL;
}

static void add(struct script *script, uint32_t type, uint64_t time)
{
	struct record record = {
		.type = type, .time = time, .chunk = script->chunk, .offset = script->records.count
	};

	assert_true(vector_push(&script->records, record));
}

/* The rings are read one after another while time goes on, so neighbouring rounds overlap. */
static void add_rounds(struct script *script)
{
	uint64_t now = 1, read_until[4] = { 1, 1, 1, 1 };

	for (int round = 0; round < 30; round++) {
		for (size_t ring = 0; ring < ARRAY_SIZE(read_until); ring++) {
			now += random_next(&script->seed) % 10;
			for (uint64_t time = read_until[ring]; time < now;
			     time += random_next(&script->seed) % 8)
				add(script, PERF_RECORD_SAMPLE, time);
			read_until[ring] = now;
		}
		add(script, RECORD_FINISHED_ROUND, 0);
	}
}

static void check_order(struct script *script)
{
	CLEANUP(source_deinit) struct source source = { .producer = { script, pull } };
	struct record last = { 0 };
	size_t count = 0, early = 0;

	for (enum pull outcome = PULL_WAIT; outcome != PULL_END;) {
		const struct record *record;

		assert_ok(source_next(&source, &record, &outcome));
		count += outcome == PULL_RECORD;
		if (outcome != PULL_RECORD || record->type != PERF_RECORD_SAMPLE)
			continue;
		assert_true(record->time > last.time ||
			    (record->time == last.time && record->offset > last.offset));
		early += script->next < script->records.count;
		last = *record;
	}
	assert_int_equal(count, script->records.count);
	assert_true(early > count / 2);
}

TEST(records_come_in_stable_time_order_before_the_end)
{
	for (uint64_t seed = 1; seed <= 100; seed++) {
		struct chunk_pool pool;

		chunk_pool_init(&pool);
		struct script script = { .chunk = chunk_create(&pool), .seed = seed };

		add_rounds(&script);
		check_order(&script);
		chunk_release(script.chunk);
		assert_int_equal(chunk_pool_bytes_used(&pool), 0);
		chunk_pool_deinit(&pool);
		vector_deinit(&script.records);
	}
}

static void check_times(const uint64_t *given, const uint64_t *expected, bool keeps_order,
			uint64_t late)
{
	struct chunk_pool pool;

	chunk_pool_init(&pool);
	struct script script = { .chunk = chunk_create(&pool), .seed = 1 };
	struct source source = { .producer = { &script, pull }, .keeps_order = keeps_order };

	for (; *given != UINT64_MAX; given++)
		add(&script, *given ? PERF_RECORD_SAMPLE : RECORD_FINISHED_ROUND, *given);
	for (enum pull outcome = PULL_WAIT; outcome != PULL_END;) {
		const struct record *record;

		assert_ok(source_next(&source, &record, &outcome));
		if (outcome == PULL_RECORD && record->time)
			assert_int_equal(record->time, *expected++);
	}
	assert_int_equal(source.late, late);
	source_deinit(&source);
	chunk_release(script.chunk);
	chunk_pool_deinit(&pool);
	vector_deinit(&script.records);
}

TEST(late_records_are_counted_unless_the_order_is_kept)
{
	const uint64_t given[] = { 5, 4, 0, 7, 0, 2, 6, UINT64_MAX };

	check_times(given, (uint64_t[]){ 4, 5, 2, 6, 7 }, false, 1);
	check_times(given, (uint64_t[]){ 5, 4, 7, 2, 6 }, true, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_come_in_stable_time_order_before_the_end),
		cmocka_unit_test(late_records_are_counted_unless_the_order_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
