#include "view/script_log.h"

#include "base/file.h"
#include "base/text.h"

struct error *script_log_init(struct script_log *log, const struct time_filter *filter,
			      bool nanoseconds, struct notes *notes)
{
	const time_span_vector *ranges = &filter->in_ranges;
	struct time_span wanted = filter->timeline.window;

	*log = (struct script_log){ .filter = filter, .nanoseconds = nanoseconds };
	if (ranges->count)
		wanted = (struct time_span){ ranges->items->start, vector_last(ranges)->end };
	return log_excerpt_read(&log->excerpt, &filter->logs, &filter->timeline, wanted, notes);
}

void script_log_deinit(struct script_log *log)
{
	log_excerpt_deinit(&log->excerpt);
}

/* Stack traces are indented with tabs, which would be hard to read escaped. */
static void add_text(struct buffer *text, const char *line)
{
	for (; *line == '\t'; line++)
		buffer_fill(text, ' ', 4);
	text_add_escaped(text, line);
}

static void add_line(const struct script_log *log, struct buffer *text,
		     const struct excerpt_line *line)
{
	uint64_t time = (uint64_t)MAX(line->time, 0), fraction = time % NS_PER_SECOND;

	buffer_add_string(text, "# ");
	text_add_decimal(text, time / NS_PER_SECOND, 5, ' ');
	buffer_add_char(text, '.');
	text_add_decimal(text, log->nanoseconds ? fraction : fraction / 1000,
			 log->nanoseconds ? 9 : 6, '0');
	buffer_add_char(text, ' ');
	text_add_escaped(text, path_basename(line->path));
	buffer_add_string(text, line->continues ? "| " : ": ");
	add_text(text, line->text);
	buffer_add_char(text, '\n');
}

void script_log_add(struct script_log *log, struct output *output, int64_t time)
{
	for (; log->next < log->excerpt.lines.count; log->next++) {
		const struct excerpt_line *line = &log->excerpt.lines.items[log->next];

		if (line->time > time || !output_continue(output))
			break;
		if (time_filter_allows(log->filter, line->time))
			add_line(log, &output->text, line);
	}
}
