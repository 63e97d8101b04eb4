#include "profile/sites.h"

#include <inttypes.h>

#include "base/file.h"

void sites_deinit(struct sites *sites)
{
	interner_deinit(&sites->sites);
	interner_deinit(&sites->texts);
	vector_deinit(&sites->by_frame);
	buffer_deinit(&sites->scratch);
	arena_deinit(&sites->arena);
}

/* NULL when memory runs out. */
static const char *source_line_text(struct sites *sites, const struct resolved_frame *frame,
				    struct location location)
{
	const struct function *function = resolved_function(frame);
	struct buffer *text = &sites->scratch;

	text->size = 0;
	if (location.file)
		buffer_printf(text, "%s:%u", path_basename(location.file), location.line);
	else if (function->is_unnamed || !function->image)
		buffer_add_string(text, function->name);
	else
		buffer_printf(text, "%s+%" PRIu64, function->name, frame->into_function);
	return text->failed ? NULL : interner_string(&sites->texts, buffer_string(text));
}

static struct error *intern_site(struct sites *sites, const struct resolved_frame *frame,
				 struct location location, uint32_t *id)
{
	const struct sort_keys *keys = &sites->keys;
	struct site site = { 0 };

	if (sort_keys_have(keys, KEY_IMAGE))
		TRY_ALLOC(site.image = interner_string(&sites->texts,
						       function_image_name(location.function)));
	if (sort_keys_have(keys, KEY_FUNCTION))
		site.function = location.function;
	if (sort_keys_have(keys, KEY_SOURCE_LINE))
		TRY_ALLOC(site.source_line = source_line_text(sites, frame, location));
	if (sort_keys_have(keys, KEY_SOURCE_FILE))
		TRY_ALLOC(site.source_file = interner_string(
				  &sites->texts, path_basename(location.file ?: "[unknown]")));
	TRY_ALLOC(interner_add(&sites->sites, &site, sizeof(site), id));
	return NULL;
}

struct error *sites_work_out(struct sites *sites, uint32_t frame_id)
{
	bool with_lines = sites->keys.set & (BIT(KEY_SOURCE_LINE) | BIT(KEY_SOURCE_FILE));
	enum detail detail = with_lines		   ? DETAIL_LINES
			     : sites->with_inlines ? DETAIL_INLINES
						   : DETAIL_FUNCTION;
	struct resolved_frame frame;

	TRY(symbolizer_resolve(&sites->replay->symbolizer, frame_id, detail, &frame));
	struct frame_levels result = { .count = sites->with_inlines ? frame.count : 1 };
	struct level *levels = arena_alloc(&sites->arena, result.count * sizeof(*levels));
	struct location own = frame.locations[0];

	TRY_ALLOC(levels && vector_extend(&sites->by_frame, (size_t)frame_id + 1));
	own.function = resolved_function(&frame);
	TRY(intern_site(sites, &frame, own, &result.own_site));
	levels[0] = (struct level){ result.own_site, own.function->id };
	for (size_t i = 0; result.count > 1 && i < result.count; i++) {
		levels[i].function = frame.locations[i].function->id;
		TRY(intern_site(sites, &frame, frame.locations[i], &levels[i].site));
	}
	result.levels = levels;
	sites->by_frame.items[frame_id] = result;
	return NULL;
}
