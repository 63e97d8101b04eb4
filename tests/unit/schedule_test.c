#include "pipeline/schedule.h"

#include "capture/switches.h"
#include "support/recording_builder.h"

enum {
	TID = 7,
	IN = 0,
	SLEEP = PERF_RECORD_MISC_SWITCH_OUT,
	PREEMPT = SLEEP | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
};

struct example {
	struct schedule schedule;
	uint64_t ns[STATE_COUNT], switches, with_stack, from_attach;
};

static struct error *add_span(void *listener, const struct thread_span *span)
{
	struct example *example = listener;
	uint64_t ns = span->end - span->start;

	assert_true(span->start < span->end);
	assert_int_equal(span->tid, TID);
	example->ns[span->state] += ns;
	example->switches += span->from_switch;
	example->with_stack += span->state != STATE_RUNNING && span->stack.size ? ns : 0;
	example->from_attach += span->from_attach ? ns : 0;
	return NULL;
}

static void example_deinit(struct example *example)
{
	schedule_deinit(&example->schedule);
}

#define EXAMPLE \
	CLEANUP(example_deinit) struct example example = { .schedule = { add_span, &example } }

static const struct recorded_event event = {
	.attr = { .sample_id_all = 1,
		  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU }
};

static void feed(struct example *example, const struct buffer *encoded, uint64_t time)
{
	struct record record = record_at(encoded->data, false);

	record.event = &event;
	record.time = time;
	assert_ok(schedule_feed(&example->schedule, &record));
}

static void at(struct example *example, uint64_t time, uint16_t misc)
{
	AUTO_BUFFER struct buffer encoded = { 0 };

	record_encode_switch(&encoded, &event.attr, &(struct sample_id){ TID, TID, .time = time },
			     misc);
	feed(example, &encoded, time);
}

static void task_at(struct example *example, uint64_t time, uint32_t type)
{
	AUTO_BUFFER struct buffer encoded = { 0 };

	encode_task(&encoded, type, (struct task_record){ TID, 1, TID, 1 }, time);
	feed(example, &encoded, time);
}

static void check(struct example *example, uint64_t end, uint64_t running, uint64_t blocked,
		  uint64_t runnable)
{
	assert_ok(schedule_cut(&example->schedule, end));
	assert_int_equal(example->ns[STATE_RUNNING], running);
	assert_int_equal(example->ns[STATE_BLOCKED], blocked);
	assert_int_equal(example->ns[STATE_RUNNABLE], runnable);
}

TEST(a_life_is_split_exactly)
{
	EXAMPLE;

	task_at(&example, 100, PERF_RECORD_FORK);
	at(&example, 103, IN);
	buffer_add_u64(
		schedule_stack(&example.schedule, (struct sample_id){ TID, TID, .time = 109 }), 1);
	at(&example, 110, SLEEP);
	at(&example, 150, SWITCH_IS_WAKEUP);
	at(&example, 155, IN);
	at(&example, 160, PREEMPT);
	at(&example, 165, SWITCH_IS_WAKEUP);
	at(&example, 180, IN);
	task_at(&example, 200, PERF_RECORD_EXIT);
	at(&example, 201, SLEEP);
	check(&example, 1000, 7 + 5 + 20, 40, 3 + 5 + 20);
	assert_int_equal(example.switches, 2);
	assert_int_equal(example.with_stack, 45);
}

TEST(strangers_and_children_that_never_run_have_no_time)
{
	EXAMPLE;

	at(&example, 50, SWITCH_IS_WAKEUP);
	assert_int_equal(example.schedule.threads.count, 0);
	task_at(&example, 100, PERF_RECORD_FORK);
	check(&example, 1000, 0, 0, 0);
}

TEST(a_cut_wait_goes_on_and_never_backwards)
{
	EXAMPLE;

	at(&example, 100, SLEEP);
	check(&example, 150, 0, 50, 0);
	check(&example, 170, 0, 70, 0);
	at(&example, 160, IN);
	check(&example, 160, 0, 70, 0);
	assert_int_equal(example.switches, 1);
}

TEST(lost_records_invent_no_wait)
{
	EXAMPLE;

	at(&example, 100, SLEEP);
	assert_ok(schedule_skip(&example.schedule, 500));
	at(&example, 300, SLEEP);
	at(&example, 600, IN);
	at(&example, 610, SLEEP);
	at(&example, 700, SLEEP);
	check(&example, 720, 10, 20, 0);
}

TEST(a_pause_is_no_wait)
{
	EXAMPLE;

	assert_ok(schedule_add_sleeper(&example.schedule,
				       (struct sample_id){ TID, TID, .time = 100 }));
	assert_ok(schedule_pause(&example.schedule, 110, true));
	at(&example, 200, IN);
	at(&example, 300, PREEMPT);
	assert_ok(schedule_pause(&example.schedule, 400, false));
	check(&example, 425, 0, 10, 25);
	assert_int_equal(example.from_attach, 10);
	assert_int_equal(example.switches, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_life_is_split_exactly),
		cmocka_unit_test(strangers_and_children_that_never_run_have_no_time),
		cmocka_unit_test(a_cut_wait_goes_on_and_never_backwards),
		cmocka_unit_test(lost_records_invent_no_wait),
		cmocka_unit_test(a_pause_is_no_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
