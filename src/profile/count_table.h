/* The counts of one or more runs as rows, with their metrics. */
#pragma once

#include "event/metrics.h"
#include "pipeline/readings.h"
#include "profile/statistics.h"

/* All zeros is an empty one. Every run has the same events. */
typedef VECTOR(struct readings) run_vector;

void runs_deinit(run_vector *runs);

struct metric_value {
	enum count_state state; /* COUNT_ABSENT if there is no metric */
	double value;
	const char *name, *unit;
	int decimals;
};

/* An event's row, or with `name` NULL that of a chosen metric. */
struct count_row {
	struct slot slot;
	const char *name, *unit;
	enum count_state state;
	double value;	       /* the mean over the runs that counted it */
	bool is_whole;	       /* not scaled into a unit with fractions */
	double spread_percent; /* the standard error of that mean */
	uint64_t running_ns;
	double running_percent; /* under 100, the value is an estimate */
	struct metric_value metric;
};

/* All zeros is an empty one. */
struct count_table {
	VECTOR(struct count_row) rows;
	enum aggregation aggregation;
	size_t run_count;
	struct running_mean elapsed_ns;
	struct usage usage; /* the mean times, and the highest peak */
};

/* Borrows strings from the runs, of which there is at least one, and from the metrics. */
MUST_CHECK struct error *count_table_init(struct count_table *table, const struct readings *runs,
					  size_t run_count, const struct metric_set *metrics);
void count_table_deinit(struct count_table *table);
