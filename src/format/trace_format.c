#include "format/trace_format.h"

#include <ctype.h>

#include "base/cursor.h"
#include "base/text.h"

enum { FIELD_LIMIT = 1024 };

static bool read_number(const char *text, const char *label, uint16_t *value)
{
	const char *at = strstr(text, label);
	char *end;

	if (!at)
		return false;
	unsigned long number = strtoul(at + strlen(label), &end, 10);

	*value = (uint16_t)number;
	return *end == ';' && number <= UINT16_MAX;
}

/* Such as "char comm[16]" or "__data_loc char[] name". Leaves only the type in `text`. */
static struct error *parse_declaration(char *text, struct arena *arena, struct trace_field *field)
{
	char *end = text + strlen(text), *bracket = strrchr(text, '[');

	if (bracket && end[-1] == ']') {
		unsigned long length = strtoul(bracket + 1, NULL, 10);

		field->kind = TRACE_ARRAY;
		if (length && length <= field->size && field->size % length == 0)
			field->length = (uint16_t)length;
		end = bracket;
	}
	char *name = end;

	while (name > text && (isalnum((uint8_t)name[-1]) || name[-1] == '_'))
		name--;
	if (name == end)
		return error_new("a field has no name");
	TRY_ALLOC(field->name = arena_copy(arena, name, (size_t)(end - name)));
	*name = '\0';
	if (strstr(text, "__data_loc"))
		field->kind = TRACE_DYNAMIC;
	else if (strstr(text, "__rel_loc"))
		field->kind = TRACE_RELATIVE;
	else if (!field->size || field->size > sizeof(uint64_t) || count_bits(field->size) != 1)
		field->kind = TRACE_ARRAY;
	field->is_address = strchr(text, '*') || text_ends_with(field->name, "_ip");
	field->is_text = field->kind != TRACE_NUMBER && strstr(text, "char") && !strchr(text, '*');
	field->is_common = text_starts_with(field->name, "common_");
	return NULL;
}

static struct error *parse_field(char *text, struct arena *arena, struct trace_format *format)
{
	struct trace_field field = { 0 };
	char *declaration = strsep(&text, ";");
	uint16_t is_signed = 0;

	if (!text || !read_number(text, "offset:", &field.offset) ||
	    !read_number(text, "size:", &field.size))
		return error_new("a field has no valid offset and size");
	if (format->fields.count == FIELD_LIMIT)
		return error_new("it has more than %d fields", FIELD_LIMIT);
	field.is_signed = read_number(text, "signed:", &is_signed) && is_signed;
	TRY(parse_declaration(declaration, arena, &field));
	TRY_ALLOC(vector_push(&format->fields, field));
	return NULL;
}

static char *after(char *line, const char *label)
{
	if (!text_starts_with(line, label))
		return NULL;
	line += strlen(label);
	return line + strspn(line, " ");
}

struct error *trace_format_parse(struct bytes text, struct arena *arena,
				 struct trace_format *format)
{
	char *rest = arena_copy(arena, text.data, text.size), *value;
	bool has_id = false;

	TRY_ALLOC(rest);
	format->print = "";
	while (rest) {
		/* It comes last, and its strings may hold line ends. */
		if ((value = after(rest, "print fmt:"))) {
			format->print = value;
			break;
		}
		char *line = strsep(&rest, "\n");

		if ((value = after(line, "name:")))
			format->name = value;
		else if ((value = after(line, "ID:")))
			has_id = text_to_u64(value, &format->id);
		else if ((value = after(line, "\tfield:")))
			TRY(parse_field(value, arena, format));
	}
	return format->name && has_id ? NULL : error_new("it has no name or no id");
}

bool trace_field_contents(const struct trace_field *field, struct bytes raw, bool swapped,
			  struct bytes *contents)
{
	struct cursor cursor = cursor_over(raw, swapped);
	size_t size = field->size;

	cursor_skip(&cursor, field->offset);
	if (trace_field_is_indirect(field)) {
		uint32_t location = cursor_u32(&cursor);

		if (cursor.overrun || field->size != sizeof(location))
			return false;
		if (field->kind == TRACE_DYNAMIC)
			cursor = cursor_over(raw, swapped);
		cursor_skip(&cursor, location & UINT16_MAX);
		size = location >> 16;
	} else if (!size) {
		size = cursor.left;
	}
	*contents = cursor_bytes(&cursor, size);
	return !cursor.overrun;
}
