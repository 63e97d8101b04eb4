#include "format/clocks.h"

#include "format/recording.h"

enum { CLOCK_DATA_VERSION = 1, READING_ERROR = 50000 };

struct error *clocks_anchor(struct clocks *clocks, int64_t sample, int64_t wall)
{
	clocks->pairs.count = 0;
	clocks->has_monotonic = false;
	TRY_ALLOC(vector_push(&clocks->pairs, (struct clock_pair){ sample, { sample, wall } }));
	return NULL;
}

void clocks_update(struct clocks *clocks, struct clocks *newer)
{
	if (!newer->pairs.count || clocks->is_final)
		return;
	vector_deinit(&clocks->pairs);
	*clocks = *newer;
	*newer = (struct clocks){ 0 };
}

/* How much more the other clock advances than the samples' until the next pair; 0 at a step. */
static double gain_after(const struct clocks *clocks, enum other_clock clock, size_t index)
{
	const struct clock_pair *pair = &clocks->pairs.items[index];

	if (index + 1 == clocks->pairs.count)
		return 0;
	int64_t elapsed = pair[1].sample - pair->sample;
	double gain =
		(double)(pair[1].other[clock] - pair->other[clock] - elapsed) / (double)elapsed;

	/* The kernel changes a clock's rate by a tenth at most. */
	return gain > -0.125 && gain < 0.125 ? gain : 0;
}

int64_t clocks_from_sample(const struct clocks *clocks, enum other_clock clock, int64_t sample)
{
	size_t count = vector_count_up_to(&clocks->pairs, sample, sample);
	const struct clock_pair *pair = &clocks->pairs.items[count ? count - 1 : 0];
	int64_t elapsed = time_clamp(sample - pair->sample);
	double gain = count ? gain_after(clocks, clock, count - 1) : 0;

	return time_clamp(time_clamp(pair->other[clock] + elapsed) +
			  (int64_t)((double)elapsed * gain));
}

int64_t clocks_to_sample(const struct clocks *clocks, enum other_clock clock, int64_t time,
			 int64_t earliest)
{
	int64_t best = 0;
	bool found = false;

	for (size_t i = 0; i < clocks->pairs.count && (!found || best < earliest); i++) {
		const struct clock_pair *pair = &clocks->pairs.items[i];
		int64_t elapsed = time_clamp(time - pair->other[clock]);
		double gain = elapsed > 0 ? gain_after(clocks, clock, i) : 0;

		if (elapsed < 0 && found)
			continue;
		/* A time that a step skipped belongs to the moment of the step. */
		if (elapsed < 0 && i)
			elapsed = 0;
		elapsed = time_clamp(elapsed - (int64_t)((double)elapsed * gain / (1 + gain)));
		if (i + 1 < clocks->pairs.count && pair->sample + elapsed >= pair[1].sample)
			continue;
		best = time_clamp(pair->sample + elapsed);
		found = true;
	}
	return best;
}

bool clocks_wall_went_back(const struct clocks *clocks)
{
	for (size_t i = 1; i < clocks->pairs.count; i++) {
		const struct clock_pair *pair = &clocks->pairs.items[i];

		if (pair->other[ON_WALL] - pair[-1].other[ON_WALL] <
		    (pair->sample - pair[-1].sample) / 8 * 7 - READING_ERROR)
			return true;
	}
	return false;
}

struct error *clocks_decode(struct cursor *block, struct clocks *clocks)
{
	clocks->id = (clockid_t)cursor_u32(block);
	clocks->has_monotonic = true;
	clocks->pairs.count = 0;
	for (uint32_t count = cursor_u32(block); count; count--) {
		struct clock_pair pair;

		pair.sample = time_of_sample(cursor_u64(block));
		pair.other[ON_MONOTONIC] = time_of_sample(cursor_u64(block));
		pair.other[ON_WALL] = time_of_sample(cursor_u64(block));
		if (block->overrun)
			break;
		if (clocks->pairs.count == MAX_CLOCK_PAIRS ||
		    (clocks->pairs.count && pair.sample <= vector_last(&clocks->pairs)->sample))
			return error_new("its clock readings are too many or out of order");
		TRY_ALLOC(vector_push(&clocks->pairs, pair));
	}
	return NULL;
}

void clocks_encode(const struct clocks *clocks, struct buffer *block)
{
	buffer_add_u32(block, (uint32_t)clocks->id);
	buffer_add_u32(block, (uint32_t)clocks->pairs.count);
	vector_for_each (pair, &clocks->pairs) {
		buffer_add_u64(block, (uint64_t)pair->sample);
		buffer_add_u64(block, (uint64_t)pair->other[ON_MONOTONIC]);
		buffer_add_u64(block, (uint64_t)pair->other[ON_WALL]);
	}
}

struct error *clock_data_decode(struct cursor *section, struct recording *recording)
{
	if (cursor_u32(section) != CLOCK_DATA_VERSION)
		return NULL;
	clockid_t id = (clockid_t)cursor_u32(section);
	int64_t wall = time_of_sample(cursor_u64(section));
	int64_t sample = time_of_sample(cursor_u64(section));

	if (section->overrun)
		return NULL;
	recording->clocks.id = id;
	return clocks_anchor(&recording->clocks, sample, wall);
}

void clock_data_encode(const struct recording *recording, struct buffer *section)
{
	const struct clocks *clocks = &recording->clocks;

	if (!clocks->pairs.count)
		return;
	/* A later piece of a long run may come after a step. */
	int64_t sample =
		MAX(time_of_sample(recording->first_sample_time), clocks->pairs.items->sample);

	buffer_add_u32(section, CLOCK_DATA_VERSION);
	buffer_add_u32(section, (uint32_t)clocks->id);
	buffer_add_u64(section, (uint64_t)clocks_from_sample(clocks, ON_WALL, sample));
	buffer_add_u64(section, (uint64_t)sample);
}

/* The clocks that perf events take all count nanoseconds. */
void clock_resolution_encode(const struct recording *recording, struct buffer *section)
{
	if (recording->clocks.pairs.count)
		buffer_add_u64(section, 1);
}
