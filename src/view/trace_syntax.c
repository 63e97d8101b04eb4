#include "view/trace_syntax.h"

#include <ctype.h>

#include "base/text.h"

enum { TEXT_LIMIT = 32 * KIB, DEPTH_LIMIT = 48, WIDTH_DIGITS = 3, DIVISOR_DIGITS = 10 };

#define DIGITS "0123456789"

struct scanner {
	const struct trace_format *format;
	const char *at;
	unsigned depth;
	bool in_table; /* whose values are worked out while parsing, so must be constant */
};

/* Arguments: e an expression, s a string, f a dynamic field's name, t a table to the end. */
static const struct {
	const char *name, *arguments;
} helpers[] = {
	{ "__get_str", "f" },		{ "__get_rel_str", "f" },
	{ "__get_bitmask", "f" },	{ "__get_cpumask", "f" },
	{ "__get_dynamic_array", "f" }, { "__get_dynamic_array_len", "f" },
	{ "__print_flags", "est" },	{ "__print_symbolic", "et" },
	{ "__print_hex", "ee" },	{ "__print_hex_str", "ee" },
	{ "__print_array", "eee" },
};

static bool scan_expression(struct scanner *scanner);

static char peek(struct scanner *scanner)
{
	scanner->at += strspn(scanner->at, " ");
	return *scanner->at;
}

static bool accept(struct scanner *scanner, const char *token)
{
	if (!peek(scanner) || !text_starts_with(scanner->at, token))
		return false;
	scanner->at += strlen(token);
	return true;
}

/* A name or a number; empty if neither comes next. */
static struct bytes scan_word(struct scanner *scanner)
{
	peek(scanner);
	const char *start = scanner->at;

	while (isalnum((uint8_t)*scanner->at) || *scanner->at == '_')
		scanner->at++;
	return (struct bytes){ (const uint8_t *)start, (size_t)(scanner->at - start) };
}

static bool word_is(struct bytes word, const char *text)
{
	return strlen(text) == word.size && !memcmp(word.data, text, word.size);
}

static const struct trace_field *scan_field(struct scanner *scanner)
{
	struct bytes word = scan_word(scanner);

	vector_for_each (field, &scanner->format->fields)
		if (word_is(word, field->name))
			return scanner->in_table ? NULL : field;
	return NULL;
}

static bool scan_string(struct scanner *scanner)
{
	bool found = false;

	for (; accept(scanner, "\""); scanner->at++, found = true) {
		for (; *scanner->at != '"'; scanner->at++) {
			scanner->at += *scanner->at == '\\';
			if (!*scanner->at)
				return false;
		}
	}
	return found;
}

static bool scan_member(struct scanner *scanner)
{
	const struct trace_field *field = accept(scanner, "->") ? scan_field(scanner) : NULL;

	if (!field || !accept(scanner, "["))
		return field;
	struct bytes index = scan_word(scanner);

	return index.size && index.size == strspn((const char *)index.data, DIGITS) &&
	       strtoull((const char *)index.data, NULL, 10) < field->length && accept(scanner, "]");
}

/* NOLINTBEGIN(misc-no-recursion): the depth is limited */

static bool scan_table(struct scanner *scanner)
{
	scanner->in_table = true;
	do {
		if (!accept(scanner, "{") || !scan_expression(scanner) || !accept(scanner, ","))
			return false;
		if (!(peek(scanner) == '"' ? scan_string(scanner) : scan_expression(scanner)) ||
		    !accept(scanner, "}"))
			return false;
	} while (accept(scanner, ","));
	scanner->in_table = false;
	return true;
}

static bool scan_argument(struct scanner *scanner, char kind)
{
	if (kind == 'f') {
		const struct trace_field *field = scan_field(scanner);

		return field && trace_field_is_indirect(field);
	}
	if (kind == 's')
		return scan_string(scanner);
	return kind == 't' ? scan_table(scanner) : scan_expression(scanner);
}

static bool scan_call(struct scanner *scanner, struct bytes name)
{
	for (size_t i = 0; i < ARRAY_SIZE(helpers) && !scanner->in_table; i++) {
		if (!word_is(name, helpers[i].name))
			continue;
		for (const char *kind = helpers[i].arguments; *kind; kind++)
			if (!scan_argument(scanner, *kind) || !accept(scanner, kind[1] ? "," : ")"))
				return false;
		return true;
	}
	return false;
}

/* What follows an opening bracket is a type if it is only words and stars, before an operand. */
static bool scan_cast(struct scanner *scanner)
{
	struct scanner ahead = *scanner;

	if (!isalpha((uint8_t)peek(&ahead)) && peek(&ahead) != '_')
		return false;
	for (struct bytes word; (word = scan_word(&ahead)).size;)
		if (word_is(word, "REC"))
			return false;
	accept(&ahead, "*");
	if (!accept(&ahead, ")") ||
	    !(isalnum((uint8_t)peek(&ahead)) || peek(&ahead) == '_' || peek(&ahead) == '('))
		return false;
	*scanner = ahead;
	return true;
}

static bool scan_operand(struct scanner *scanner)
{
	if (!accept(scanner, "-") && !accept(scanner, "~") && !scanner->in_table)
		accept(scanner, "!");
	while (accept(scanner, "("))
		if (!scan_cast(scanner))
			return scan_expression(scanner) && accept(scanner, ")");
	if (peek(scanner) == '"')
		return !scanner->in_table && scan_string(scanner);
	struct bytes word = scan_word(scanner);

	if (word_is(word, "REC"))
		return scan_member(scanner);
	return word.size && (!accept(scanner, "(") || scan_call(scanner, word));
}

static bool scan_operator(struct scanner *scanner)
{
	static const char *const anywhere[] = { "<<", ">>", "<=", ">=", "==", "!=", "&&",
						"||", "<",  ">",  "&",	"|",  "+",  "-" };

	for (size_t i = 0; i < ARRAY_SIZE(anywhere); i++)
		if (accept(scanner, anywhere[i]))
			return true;
	return !scanner->in_table && (accept(scanner, "*") || accept(scanner, "^"));
}

/* Constants are folded while parsing, so a divisor is a number that nothing can combine with. */
static bool scan_divisor(struct scanner *scanner)
{
	struct bytes word = scan_word(scanner);
	const char *text = (const char *)word.data;
	size_t digits = strspn(text, DIGITS);

	return digits && digits <= DIVISOR_DIGITS && *text != '0' &&
	       digits + strspn(text + digits, "UL") == word.size && strchr(",)\n", peek(scanner));
}

static bool scan_expression(struct scanner *scanner)
{
	if (++scanner->depth > DEPTH_LIMIT)
		return false;
	do {
		if (!scan_operand(scanner))
			return false;
	} while (scan_operator(scanner));
	if (!scanner->in_table && (accept(scanner, "/") || accept(scanner, "%")) &&
	    !scan_divisor(scanner))
		return false;
	if (!scanner->in_table && accept(scanner, "?") &&
	    !(scan_expression(scanner) && accept(scanner, ":") && scan_expression(scanner)))
		return false;
	scanner->depth--;
	return true;
}

/* NOLINTEND(misc-no-recursion) */

static bool skip_width(const char **at)
{
	size_t digits = strspn(*at, DIGITS);

	*at += digits;
	return digits <= WIDTH_DIGITS;
}

/* Steps past what follows a '%'. Returns how many arguments it takes, or -1 if it is not safe. */
static int scan_conversion(const char **at)
{
	const char *text = *at;

	if (*text == '%') {
		++*at;
		return 0;
	}
	/* Any other width from the data could ask for gigabytes. */
	if (text_starts_with(text, ".*s"))
		return 2;
	text += *text == '#';
	text += *text == '-';
	if (!skip_width(&text))
		return -1;
	text += *text == '.';
	if (!skip_width(&text))
		return -1;
	size_t length = *text == 'L' || *text == 'z' ? 1 : strspn(text, *text == 'h' ? "h" : "l");

	*at = text + length;
	if (length > 2 || !**at || !strchr(length ? "diuxXo" : "diuxXocsp", **at))
		return -1;
	/* The kernel's extensions: symbols, network addresses and UUIDs. */
	return **at != 'p' || !isalnum((uint8_t)text[1]) || strchr("SsFfIiMmU", text[1]) ? 1 : -1;
}

bool trace_syntax_is_safe(const struct trace_format *format)
{
	struct scanner scanner = { .format = format, .at = format->print };

	if (strlen(format->print) > TEXT_LIMIT || !scan_string(&scanner))
		return false;
	const char *end = scanner.at;

	for (const char *at = format->print; at < end;) {
		int count = *at++ == '%' ? scan_conversion(&at) : 0;

		/* An escaped percent sign would be paired differently from how we count. */
		if (count < 0 || (at[-1] == '\\' && *at == '%'))
			return false;
		while (count--)
			if (!accept(&scanner, ",") || !scan_expression(&scanner))
				return false;
	}
	return !scanner.at[strspn(scanner.at, " \n")];
}
