/* The letters after an event or a group. */
#include "event/parser.h"

#define LETTERS "ukhGHpPSDWIe"

enum { MOST_PRECISE = 3 };

bool modifiers_are_valid(const char *letters)
{
	return *letters && !letters[strspn(letters, LETTERS)];
}

static struct error *check(const struct parser *parser, struct piece letters, unsigned *precision)
{
	if (!*letters.text)
		return parser_fail(parser, letters.position, "a modifier must follow the colon");
	for (size_t i = 0; letters.text[i]; i++) {
		char letter = letters.text[i];
		size_t position = letters.position + i;

		if (!strchr(LETTERS, letter))
			return parser_fail(
				parser, position,
				"'%c' is not a modifier; those are u k h G H p P S D W I e",
				letter);
		if (letter == 'p' && ++*precision > MOST_PRECISE)
			return parser_fail(parser, position, "ppp is the highest precision");
		if (letter != 'p' && memchr(letters.text, letter, i))
			return parser_fail(parser, position, "the modifier '%c' is repeated",
					   letter);
	}
	return NULL;
}

static void choose_levels(struct event *event, const char *letters)
{
	struct perf_event_attr *attr = &event->attr;

	if (!strpbrk(letters, "ukh"))
		return;
	if (!event->levels_chosen)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	event->levels_chosen = true;
	attr->exclude_user &= !strchr(letters, 'u');
	attr->exclude_kernel &= !strchr(letters, 'k');
	attr->exclude_hv &= !strchr(letters, 'h');
}

static void choose_guests(struct event *event, const char *letters, bool of_group)
{
	struct perf_event_attr *attr = &event->attr;

	if (strpbrk(letters, "GH")) {
		if (!event->guests_chosen)
			attr->exclude_guest = attr->exclude_host = 1;
		event->guests_chosen = true;
		attr->exclude_guest &= !strchr(letters, 'G');
		attr->exclude_host &= !strchr(letters, 'H');
	} else if (!event->guests_chosen) {
		/* So that counts agree with perf's: its other modifiers let guests in. */
		attr->exclude_guest = strpbrk(letters, "up") || (of_group && attr->exclude_guest);
	}
}

struct error *modifiers_apply(struct parser *parser, struct piece letters, size_t start,
			      bool of_group)
{
	unsigned precision = 0;

	TRY(check(parser, letters, &precision));
	for (size_t i = start; i < parser->list->events.count; i++) {
		struct event *event = &parser->list->events.items[i];
		unsigned sum = event->attr.precise_ip + precision;

		if (sum > MOST_PRECISE)
			return parser_fail(parser, letters.position,
					   "ppp is the highest precision");
		event->attr.precise_ip = sum & MOST_PRECISE;
		choose_levels(event, letters.text);
		choose_guests(event, letters.text, of_group);
		event->attr.exclude_idle |= strchr(letters.text, 'I') != NULL;
		event->most_precise |= strchr(letters.text, 'P') != NULL;
		event->reads_group |= strchr(letters.text, 'S') != NULL;
		event->weak_group |= strchr(letters.text, 'W') != NULL;
		/* The kernel refuses these on a member. */
		if (event->leader == i) {
			event->attr.pinned |= strchr(letters.text, 'D') != NULL;
			event->attr.exclusive |= strchr(letters.text, 'e') != NULL;
		}
	}
	return NULL;
}
