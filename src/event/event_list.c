/* The outer syntax: lists, groups, and where one event ends. */
#include "event/event_list.h"

#include "event/parser.h"
#include "event/vendor.h"

#define BLANKS " \t\n"
#define ENDS ",{}" BLANKS

void event_list_deinit(struct event_list *list)
{
	vector_deinit(&list->events);
	arena_deinit(&list->names);
}

static void skip(struct piece *rest, size_t count)
{
	*rest = piece_from(*rest, count + strspn(rest->text + count, BLANKS));
}

/* A C++ name can hold commas and spaces, but only inside brackets. */
static size_t length_with_brackets(const char *text)
{
	size_t length = 0, depth = 0;

	for (; text[length] && (depth || !strchr(ENDS, text[length])); length++) {
		if (strchr("(<", text[length]))
			depth++;
		else if (depth && strchr(")>", text[length]))
			depth--;
	}
	return length;
}

/* Applies the modifiers that `rest` begins with, if any, and moves past them. */
static struct error *parse_modifiers(struct parser *parser, struct piece *rest, size_t start,
				     bool of_group)
{
	struct piece letters;
	size_t length = strcspn(rest->text, ENDS);
	bool colon = *rest->text == ':';

	if (!length || (of_group && !colon))
		return NULL;
	TRY(parser_cut(parser, piece_from(*rest, colon), length - colon, &letters));
	*rest = piece_from(*rest, length);
	return modifiers_apply(parser, letters, start, of_group);
}

/* Each is shown as it was written, unless a term named it or it is one match of a glob. */
static struct error *name_events(struct parser *parser, size_t start, const char *written,
				 size_t name_length, size_t base_length, size_t length)
{
	struct arena *names = &parser->list->names;

	for (size_t i = start; i < parser->list->events.count; i++) {
		struct event *event = &parser->list->events.items[i];

		if (!event->base)
			TRY_ALLOC(event->base =
					  event->name ?: arena_copy(names, written, base_length));
		else if (!event->name && event->attr.type == PERF_TYPE_TRACEPOINT)
			TRY_ALLOC(event->name = arena_printf(names, "%s%.*s", event->base,
							     (int)(length - name_length),
							     written + name_length));
		if (!event->name)
			TRY_ALLOC(event->name = arena_copy(names, written, length));
	}
	return NULL;
}

static struct error *parse_terms(struct parser *parser, struct piece *rest, term_vector *terms)
{
	size_t length = 0;

	TRY(terms_split(parser, piece_from(*rest, 1), terms, &length));
	if (rest->text[1 + length] != '/')
		return parser_fail(parser, rest->position, "this '/' is never closed");
	*rest = piece_from(*rest, length + 2);
	return NULL;
}

static struct error *parse_event(struct parser *parser, struct piece *rest)
{
	AUTO_VECTOR term_vector terms = { 0 };
	const struct piece written = *rest;
	bool watches = text_starts_with(rest->text, "mem:");
	bool probes = text_starts_with(rest->text, "uprobe:") ||
		      text_starts_with(rest->text, "uretprobe:");
	size_t start = parser->list->events.count;
	size_t length = watches || probes ? length_with_brackets(rest->text)
					  : strcspn(rest->text, ENDS "/");
	bool has_terms = rest->text[length] == '/';
	struct piece name;

	if (!length || *rest->text == ':')
		return parser_fail(parser, rest->position,
				   *rest->text == '{' ? "groups cannot be nested"
						      : "an event is expected here");
	TRY(parser_cut(parser, *rest, length, &name));
	*rest = piece_from(*rest, length);
	if (has_terms)
		TRY(parse_terms(parser, rest, &terms));
	if (watches)
		TRY(resolve_watchpoint(parser, name, &length));
	else if (probes)
		TRY(resolve_probe(parser, name, &length));
	else
		TRY(resolve_name(parser, name, has_terms ? &terms : NULL, &length));
	if (!has_terms)
		*rest = piece_from(written, length);
	else if (name.text[length])
		return parser_fail(parser, name.position + length,
				   "modifiers go after the closing '/'");
	size_t base_length = rest->position - written.position;

	TRY(parse_modifiers(parser, rest, start, false));
	return name_events(parser, start, written.text, length, base_length,
			   rest->position - written.position);
}

static struct error *parse_group(struct parser *parser, struct piece *rest)
{
	size_t start = parser->list->events.count, brace = rest->position;

	do {
		skip(rest, 1);
		TRY(parse_event(parser, rest));
		skip(rest, 0);
	} while (*rest->text == ',');
	if (!*rest->text)
		return parser_fail(parser, brace, "this '{' is never closed");
	if (*rest->text != '}')
		return parser_fail(parser, rest->position, "',' or '}' is expected here");
	*rest = piece_from(*rest, 1);
	TRY(group_form(parser->list, start));
	return parse_modifiers(parser, rest, start, true);
}

static struct error *parse_list(struct parser *parser)
{
	struct piece rest = { parser->text, 0 };

	skip(&rest, 0);
	if (!*rest.text)
		return parser_fail(parser, 0, "the list of events is empty");
	for (;; skip(&rest, 1)) {
		TRY(*rest.text == '{' ? parse_group(parser, &rest) : parse_event(parser, &rest));
		skip(&rest, 0);
		if (!*rest.text)
			return NULL;
		if (*rest.text != ',')
			return parser_fail(parser, rest.position, "',' is expected here");
	}
}

struct error *event_list_parse(struct event_list *list, const char *text)
{
	struct parser parser = { .list = list, .host = list->host ?: &host_native, .text = text };
	size_t start = list->events.count;

	if (strlen(text) > EVENT_TEXT_LIMIT)
		return error_new("a list of events has at most %d characters", EVENT_TEXT_LIMIT);
	struct error *error = parse_list(&parser);

	vendor_destroy(parser.vendor);
	arena_deinit(&parser.scratch);
	if (error)
		list->events.count = start;
	else
		list->last_parsed = start;
	return error;
}

struct error *event_list_set_filter(struct event_list *list, const char *filter)
{
	const char *copy = arena_strdup(&list->names, filter);
	bool found = false;

	TRY_ALLOC(copy);
	for (size_t i = list->last_parsed; i < list->events.count; i++) {
		struct event *event = &list->events.items[i];

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		found = true;
		TRY_ALLOC(event->filter = event->filter ? arena_printf(&list->names, "(%s) && (%s)",
								       event->filter, copy)
							: copy);
	}
	return found ? NULL : error_new("a filter must follow an -e that names a tracepoint");
}
