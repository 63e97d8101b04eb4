#include "profile/comparison.h"

#include <math.h>

struct figure {
	const char *name, *unit;
	enum count_state state;
	double value;
	int decimals;
};

typedef VECTOR(struct figure) figure_vector;

void comparison_deinit(struct comparison *comparison)
{
	vector_deinit(&comparison->rows);
}

static struct error *figures_of(const struct readings *run, const struct metric_set *metrics,
				figure_vector *figures)
{
	CLEANUP(count_table_deinit) struct count_table table = { 0 };
	struct figure time = { "elapsed", "msec", COUNT_DONE, (double)run->elapsed_ns / 1e6, 2 };
	struct figure memory = { "peak memory", "MiB",
				 run->usage.known ? COUNT_DONE : COUNT_NOT_COUNTED,
				 (double)run->usage.peak_bytes / (double)MIB, 2 };

	figures->count = 0;
	TRY(count_table_init(&table, run, 1, metrics));
	TRY_ALLOC(vector_push(figures, time));
	vector_for_each (row, &table.rows) {
		const struct metric_value *metric = &row->metric;
		struct figure count = { row->name, row->unit, row->state, row->value,
					row->is_whole ? 0 : 2 };
		struct figure derived = { metric->name, metric->unit, metric->state, metric->value,
					  metric->decimals };

		TRY_ALLOC(vector_push(figures, row->name ? count : derived));
	}
	TRY_ALLOC(vector_push(figures, memory));
	return NULL;
}

static void add_pair(struct difference *row, const struct figure *a, const struct figure *b)
{
	row->name = a->name;
	row->unit = a->unit;
	row->decimals = a->decimals;
	if (a->state == COUNT_DONE && b->state == COUNT_DONE) {
		running_mean_add(&row->a, a->value);
		running_mean_add(&row->b, b->value);
		running_mean_add(&row->change, b->value - a->value);
	}
	row->state = row->change.count ? COUNT_DONE : MAX(a->state, b->state);
}

struct error *comparison_init(struct comparison *comparison, const run_vector *a,
			      const run_vector *b, const struct metric_set *metrics)
{
	AUTO_VECTOR figure_vector first = { 0 }, second = { 0 };

	*comparison = (struct comparison){ .pairs = MIN(a->count, b->count) };
	for (size_t pair = 0; pair < comparison->pairs; pair++) {
		TRY(figures_of(&a->items[pair], metrics, &first));
		TRY(figures_of(&b->items[pair], metrics, &second));
		TRY_ALLOC(vector_extend(&comparison->rows, first.count));
		for (size_t i = 0; i < MIN(first.count, second.count); i++)
			add_pair(&comparison->rows.items[i], &first.items[i], &second.items[i]);
	}
	vector_for_each (row, &comparison->rows) {
		row->margin = running_mean_margin(&row->change, COMPARISON_CONFIDENCE);
		row->is_significant = fabs(row->change.mean) > row->margin;
	}
	return NULL;
}
