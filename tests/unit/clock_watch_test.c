#include "timeline/clock_watch.h"

#include "host/sample_clock.h"
#include "support/fake_host.h"

#define WALL_START (1700000000 * SECOND)
#define TICK (SECOND / 10)

/* MONOTONIC_RAW is the true time; the others are steered. Some readings are interrupted. */
struct machine {
	struct host host;
	int64_t raw, slewed, stepped;
	uint64_t seed;
	struct clocks clocks;
	struct notes notes;
	struct clock_watch watch;
};

static uint64_t read_clock(const struct host *host, clockid_t id)
{
	struct machine *machine = (struct machine *)host;

	machine->raw += random_next(&machine->seed) % 16 ? 30 : 3000000;
	return (uint64_t)(machine->raw + (id == CLOCK_MONOTONIC_RAW ? 0 : machine->slewed) +
			  (id == CLOCK_REALTIME ? WALL_START + machine->stepped : 0));
}

static void start(struct machine *machine, const char *root)
{
	*machine = (struct machine){ .host = { .root = root, .now = read_clock },
				     .raw = 500 * SECOND,
				     .seed = 1 };
	assert_ok(clock_watch_init(&machine->watch, &machine->host, CLOCK_MONOTONIC_RAW,
				   &machine->clocks, &machine->notes));
}

static void tick(struct machine *machine, int64_t ns, int64_t ppm)
{
	machine->raw += ns;
	machine->slewed += ns * ppm / 1000000;
	assert_ok(clock_watch_read(&machine->watch));
}

static void stop(struct machine *machine)
{
	vector_deinit(&machine->clocks.pairs);
	notes_deinit(&machine->notes);
}

static void assert_near(int64_t a, int64_t b)
{
	assert_in_range(llabs(a - b), 0, 20000);
}

TEST(a_steady_clock_takes_two_pairs)
{
	struct machine machine;

	start(&machine, "/nonexistent");
	for (int i = 0; i < 10000; i++)
		tick(&machine, TICK, 0);
	assert_int_equal(machine.clocks.pairs.count, 2);
	stop(&machine);
}

TEST(changing_drift_is_followed_for_days)
{
	AUTO_VECTOR VECTOR(struct clock_pair) truth = { 0 };
	struct machine machine;
	uint64_t seed = 7;
	int64_t ppm = 0;

	start(&machine, "/nonexistent");
	for (int second = 0; second < 2 * 86400; second++) {
		if (second % 256 == 0)
			ppm = (int64_t)(random_next(&seed) % 201) - 100;
		tick(&machine, SECOND, ppm);
		int64_t monotonic = machine.raw + machine.slewed;

		if (second % 97 == 0)
			assert_true(vector_push(
				&truth,
				(struct clock_pair){ machine.raw,
						     { monotonic, monotonic + WALL_START } }));
	}
	assert_in_range(machine.clocks.pairs.count, 100, MAX_CLOCK_PAIRS);
	vector_for_each (pair, &truth) {
		for (enum other_clock clock = 0; clock < OTHER_CLOCKS; clock++) {
			assert_near(clocks_from_sample(&machine.clocks, clock, pair->sample),
				    pair->other[clock]);
			assert_near(clocks_to_sample(&machine.clocks, clock, pair->other[clock], 0),
				    pair->sample);
		}
	}
	assert_int_equal(notes_count(&machine.notes), 0);
	stop(&machine);
}

TEST(steps_are_followed_both_ways)
{
	const int64_t steps[] = { 0, 3600 * SECOND, -5 * SECOND, 200000 };
	struct clock_pair truth[ARRAY_SIZE(steps)];
	struct machine machine;

	start(&machine, "/nonexistent");
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		machine.stepped += steps[i];
		for (int j = 0; j < 100; j++) {
			tick(&machine, TICK, 0);
			if (j == 1)
				truth[i] = (struct clock_pair){ machine.raw,
								{ 0, machine.raw + WALL_START +
									     machine.stepped } };
		}
	}
	assert_int_equal(machine.clocks.pairs.count, 8);
	assert_true(clocks_wall_went_back(&machine.clocks));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		int64_t sample = truth[i].sample, wall = truth[i].other[ON_WALL];

		assert_near(clocks_from_sample(&machine.clocks, ON_WALL, sample), wall);
		assert_near(clocks_to_sample(&machine.clocks, ON_WALL, wall, sample - SECOND),
			    sample);
	}
	/* The same wall time came five seconds earlier too. */
	assert_near(clocks_to_sample(&machine.clocks, ON_WALL, truth[2].other[ON_WALL], 0),
		    truth[2].sample - 5 * SECOND);
	stop(&machine);
}

TEST(a_wild_clock_stays_within_the_limit_and_is_told)
{
	struct machine machine;

	start(&machine, "/nonexistent");
	for (int i = 0; i < 3 * MAX_CLOCK_PAIRS; i++)
		tick(&machine, SECOND, i % 2 ? 500 : -500);
	assert_in_range(machine.clocks.pairs.count, 2, MAX_CLOCK_PAIRS);
	assert_true(has_note(&machine.notes, "adjusted too often"));
	stop(&machine);
}

TEST(samples_lack_the_offset_of_a_time_namespace)
{
	struct scratch scratch;
	struct machine machine;

	scratch_create(&scratch);
	scratch_write_text(&scratch, "proc/self/timens_offsets",
			   "monotonic  -3  500000000\nboottime  7  0\n");
	start(&machine, scratch.root);
	assert_near(machine.clocks.pairs.items->sample -
			    machine.clocks.pairs.items->other[ON_MONOTONIC],
		    5 * SECOND / 2);
	assert_int_equal(sample_clock_offset(&machine.host, CLOCK_BOOTTIME), 7 * SECOND);
	stop(&machine);
	scratch_remove(&scratch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_steady_clock_takes_two_pairs),
		cmocka_unit_test(changing_drift_is_followed_for_days),
		cmocka_unit_test(steps_are_followed_both_ways),
		cmocka_unit_test(a_wild_clock_stays_within_the_limit_and_is_told),
		cmocka_unit_test(samples_lack_the_offset_of_a_time_namespace),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
