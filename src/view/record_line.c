#include "view/record_line.h"

#include "base/text.h"

static void begin_field(struct record_line *line, const char *key)
{
	if (line->separator)
		buffer_add_string(line->text, line->fields ? line->separator : "");
	else
		buffer_printf(line->text, "%s\"%s\" : ", line->fields ? ", " : "{", key);
	line->fields++;
}

void record_line_text(struct record_line *line, const char *key, const char *value)
{
	AUTO_BUFFER struct buffer escaped = { 0 };

	begin_field(line, key);
	if (!line->separator) {
		text_add_json(line->text, value);
		return;
	}
	if (*value && strchr("=+-@", *value))
		buffer_add_char(&escaped, '\'');
	text_add_escaped(&escaped, value);
	value = buffer_string(&escaped);
	if (!strstr(value, line->separator) && !strchr(value, '"')) {
		buffer_add_string(line->text, value);
		return;
	}
	buffer_add_char(line->text, '"');
	for (; *value; value++)
		buffer_fill(line->text, *value, *value == '"' ? 2 : 1);
	buffer_add_char(line->text, '"');
}

void record_line_bare(struct record_line *line, const char *key, const char *format, ...)
{
	va_list arguments;

	begin_field(line, key);
	va_start(arguments, format);
	buffer_vprintf(line->text, format, arguments);
	va_end(arguments);
}

void record_line_empty(struct record_line *line, const char *key)
{
	record_line_bare(line, key, "%s", line->separator ? "" : "null");
}

void record_line_end(struct record_line *line)
{
	buffer_add_string(line->text, line->separator ? "\n" : "}\n");
	line->fields = 0;
}
