/* A call tree as text, in perf's styles. */
#pragma once

#include "base/output.h"
#include "profile/call_tree.h"

enum tree_style {
	STYLE_GRAPH,   /* shares are of all samples */
	STYLE_FRACTAL, /* shares are of the parent */
	STYLE_FLAT,    /* each whole path, a function a line */
	STYLE_FOLDED,  /* each whole path on a line */
};

enum tree_value { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT };

struct tree_format {
	enum tree_style style;
	enum tree_value value;
	double threshold;    /* percent */
	uint64_t line_limit; /* functions shown for each row; 0 for all */
};

static inline struct tree_threshold tree_format_threshold(const struct tree_format *format)
{
	return (struct tree_threshold){ format->threshold, format->style == STYLE_FRACTAL };
}

/* `width` is that of a line, or 0 for any. */
MUST_CHECK struct error *tree_text_write(struct output *output, const struct table *table,
					 const struct call_tree *tree,
					 const struct tree_format *format, size_t width);
