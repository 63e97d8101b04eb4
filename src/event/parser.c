#include "event/parser.h"

struct error *parser_fail(const struct parser *parser, size_t position, const char *format, ...)
{
	AUTO_BUFFER struct buffer message = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);
	TRY_ALLOC(!message.failed);
	return error_at(error_new("%s", buffer_string(&message)), parser->text, position);
}

struct error *parser_fail_unknown(const struct parser *parser, const char *kind, struct piece name,
				  const string_vector *valid, const char *advice)
{
	struct suggestion suggestion = { .wrong = name.text };

	vector_for_each (candidate, valid)
		suggestion_offer(&suggestion, *candidate);
	if (suggestion.best)
		return parser_fail(parser, name.position, "there is no %s '%s'; did you mean '%s'?",
				   kind, name.text, suggestion.best);
	return parser_fail(parser, name.position, "there is no %s '%s'; %s", kind, name.text,
			   advice);
}

struct error *parser_blame(const struct parser *parser, size_t position, struct error *error)
{
	return error ? error_at(error, parser->text, position) : NULL;
}

struct error *parser_cut(struct parser *parser, struct piece whole, size_t length,
			 struct piece *part)
{
	*part = (struct piece){ arena_copy(&parser->scratch, whole.text, length), whole.position };
	TRY_ALLOC(part->text);
	return NULL;
}

struct error *parser_add(struct parser *parser, size_t position, size_t first, struct event **event)
{
	size_t index = parser->list->events.count;
	struct event added = {
		.attr.exclude_guest = 1, .first = first, .leader = index, .scale = 1, .unit = ""
	};

	if (index >= EVENT_COUNT_LIMIT)
		return parser_fail(parser, position, "there are more than %d events",
				   EVENT_COUNT_LIMIT);
	TRY_ALLOC(vector_push(&parser->list->events, added));
	*event = vector_last(&parser->list->events);
	return NULL;
}
