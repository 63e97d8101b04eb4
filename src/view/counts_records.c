#include <inttypes.h>

#include "base/text.h"
#include "view/counts.h"
#include "view/record_line.h"

static void add_slot(struct record_line *line, enum aggregation aggregation, struct slot slot)
{
	static const char *const keys[] = { NULL, "cpu", "core", "socket", "thread" };
	bool is_number = aggregation == BY_CPU && !line->separator;

	if (!slot.label)
		return;
	record_line_text(line, keys[aggregation], slot.label + (is_number ? strlen("CPU") : 0));
	if (aggregation == BY_CORE || aggregation == BY_SOCKET)
		record_line_bare(line, "aggregate-number", "%u", slot.cpu_count);
}

static void add_count(struct record_line *line, const struct count_row *row, bool repeats)
{
	if (row->state != COUNT_DONE)
		record_line_text(line, "counter-value", count_state_text(row->state));
	else if (line->separator)
		record_line_bare(line, NULL, "%.*f", row->is_whole ? 0 : 2, row->value);
	else
		record_line_bare(line, "counter-value", "\"%f\"", row->value);
	record_line_text(line, "unit", row->unit);
	record_line_text(line, "event", row->name);
	if (row->slot.cgroup)
		record_line_text(line, "cgroup", row->slot.cgroup);
	if (repeats)
		record_line_bare(line, "variance", line->separator ? "%.2f%%" : "%.2f",
				 row->spread_percent);
	record_line_bare(line, "event-runtime", "%" PRIu64, row->running_ns);
	record_line_bare(line, "pcnt-running", "%.2f", row->running_percent);
}

static void add_metric(struct record_line *line, const struct count_row *row)
{
	const struct metric_value *metric = &row->metric;
	const char *unit = metric->unit ?: "";

	if (metric->state == COUNT_DONE || (row->name && !line->separator))
		record_line_bare(line, "metric-value", "%.*f",
				 line->separator ? metric->decimals : 6, metric->value);
	else
		record_line_text(line, "metric-value",
				 row->name ? "" : count_state_text(metric->state));
	record_line_text(line, "metric-unit",
			 row->name ? unit + (text_starts_with(unit, "% ") ? 2 : 0) : metric->name);
}

void counts_add_records(struct buffer *text, const struct count_table *table,
			const struct count_format *format, uint64_t time_ns)
{
	struct record_line line = { .text = text, .separator = format->separator };

	vector_for_each (row, &table->rows) {
		if (format->intervals)
			record_line_bare(&line, "interval", "%*" PRIu64 ".%09" PRIu64,
					 line.separator ? 6 : 0, time_ns / NS_PER_SECOND,
					 time_ns % NS_PER_SECOND);
		add_slot(&line, table->aggregation, row->slot);
		if (row->name)
			add_count(&line, row, format->repeats);
		/* A metric's own line keeps the columns of the others. */
		for (int i = 0;
		     !row->name && line.separator && i < 5 + format->repeats + !!row->slot.cgroup;
		     i++)
			record_line_empty(&line, NULL);
		add_metric(&line, row);
		record_line_end(&line);
	}
}
