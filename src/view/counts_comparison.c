#include <math.h>

#include "base/text.h"
#include "view/counts.h"
#include "view/names.h"
#include "view/record_line.h"

enum { NAME_WIDTH = 22, NUMBER_WIDTH = 15 };

static const char *verdict(const struct difference *row)
{
	if (row->state != COUNT_DONE)
		return count_state_text(row->state);
	if (!row->is_significant)
		return "no significant difference";
	return row->change.mean > 0 ? "B is higher" : "B is lower";
}

static void add_number(struct record_line *line, const char *key, bool known, double value)
{
	if (known && isfinite(value))
		record_line_bare(line, key, "%f", value);
	else
		record_line_empty(line, key);
}

static void add_record(struct record_line *line, const struct difference *row)
{
	bool known = row->state == COUNT_DONE;

	record_line_text(line, "event", row->name);
	record_line_text(line, "unit", row->unit);
	add_number(line, "a", known, row->a.mean);
	add_number(line, "b", known, row->b.mean);
	add_number(line, "difference", known, row->change.mean);
	add_number(line, "low", known, row->change.mean - row->margin);
	add_number(line, "high", known, row->change.mean + row->margin);
	record_line_text(line, "verdict", verdict(row));
	record_line_end(line);
}

static void add_row(struct buffer *text, const struct difference *row,
		    const struct count_format *format)
{
	AUTO_BUFFER struct buffer label = { 0 }, change = { 0 };
	/* Of a mean under 100, the fraction still matters. */
	int decimals = MAX(row->a.mean, row->b.mean) < 100 ? MAX(row->decimals, 1) : row->decimals;

	name_add_fitted(&label, row->name, 0);
	if (*row->unit && strlen(row->unit) <= 6)
		buffer_printf(&label, " (%s)", row->unit);
	buffer_printf(text, " %-*s", NAME_WIDTH, buffer_string(&label));
	if (row->state != COUNT_DONE) {
		buffer_printf(text, " %*s\n", NUMBER_WIDTH, verdict(row));
		return;
	}
	counts_add_number(text, format, row->a.mean, decimals, NUMBER_WIDTH + 1);
	counts_add_number(text, format, row->b.mean, decimals, NUMBER_WIDTH + 1);
	if (row->a.mean > 0)
		buffer_printf(&change, "%+.1f%% +- %.1f%%", 100 * row->change.mean / row->a.mean,
			      100 * row->margin / row->a.mean);
	else
		buffer_printf(&change, "%+.1f +- %.1f", row->change.mean, row->margin);
	buffer_printf(text, " %18s  %s\n", buffer_string(&change), verdict(row));
}

void counts_add_comparison(struct buffer *text, const struct comparison *comparison,
			   const struct count_format *format, char *const commands[2])
{
	struct record_line line = { .text = text, .separator = format->separator };

	if (!count_format_is_for_people(format)) {
		vector_for_each (row, &comparison->rows)
			add_record(&line, row);
		return;
	}
	for (size_t i = 0; i < 2; i++) {
		buffer_printf(text, "\n %c: ", "AB"[i]);
		text_add_escaped(text, commands[i]);
	}
	buffer_printf(text,
		      "\n %zu runs of each, in turns; +- gives the %.0f%% confidence interval\n\n",
		      comparison->pairs, 100 * COMPARISON_CONFIDENCE);
	buffer_printf(text, " %*s %*s %*s %18s\n", NAME_WIDTH, "", NUMBER_WIDTH, "A", NUMBER_WIDTH,
		      "B", "B against A");
	vector_for_each (row, &comparison->rows)
		add_row(text, row, format);
	buffer_add_char(text, '\n');
}
