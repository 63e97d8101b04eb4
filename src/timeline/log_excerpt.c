#include "timeline/log_excerpt.h"

#define SIZE_LIMIT (1024 * MIB)

static struct error *keep_line(void *context, const struct log_line *line)
{
	struct log_excerpt *excerpt = context;

	if (line->time < excerpt->window.start || line->time > excerpt->window.end)
		return NULL;
	if (excerpt->texts.total + excerpt->lines.count * sizeof(struct excerpt_line) > SIZE_LIMIT)
		return error_new("the logs have over 1 GiB of lines during the recording; choose a "
				 "part with --time");
	struct excerpt_line kept = { line->time, excerpt->lines.count, line->path,
				     arena_strdup(&excerpt->texts, line->text), line->continues };

	TRY_ALLOC(kept.text && vector_push(&excerpt->lines, kept));
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	const struct excerpt_line *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->order, b->order);
}

struct error *log_excerpt_read(struct log_excerpt *excerpt, const struct log_options *options,
			       const struct timeline *timeline, struct time_span wanted,
			       struct notes *notes)
{
	excerpt->window = (struct time_span){ MAX(timeline->window.start, wanted.start),
					      MIN(timeline->window.end, wanted.end) };
	TRY(logs_read(options, timeline, notes, keep_line, excerpt));
	vector_sort(&excerpt->lines, compare_lines);
	return NULL;
}

void log_excerpt_deinit(struct log_excerpt *excerpt)
{
	vector_deinit(&excerpt->lines);
	arena_deinit(&excerpt->texts);
}
