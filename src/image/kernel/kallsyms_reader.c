#include "image/kernel/kallsyms_reader.h"

#include <errno.h>

#include "base/file.h"

enum { READ_SIZE = 64 * KIB, LINE_SIZE_LIMIT = 64 * KIB, ADDRESS_DIGITS = 16 };

struct error *kallsyms_reader_init(struct kallsyms_reader *reader, const char *path)
{
	*reader = (struct kallsyms_reader){ .path = path, .fd = -1 };
	TRY_ALLOC(buffer_reserve(&reader->text, READ_SIZE));
	return file_open_regular(path, &reader->fd);
}

void kallsyms_reader_deinit(struct kallsyms_reader *reader)
{
	close_fd(&reader->fd);
	buffer_deinit(&reader->text);
}

/* Keeps the unfinished line, and reads more after it. */
static struct error *refill(struct kallsyms_reader *reader)
{
	struct buffer *text = &reader->text;

	text->size -= reader->used;
	memmove(text->data, text->data + reader->used, text->size);
	reader->used = 0;
	if (text->size > LINE_SIZE_LIMIT)
		return error_new("%s has a line longer than the limit of %d bytes", reader->path,
				 LINE_SIZE_LIMIT);
	TRY_ALLOC(buffer_reserve(text, READ_SIZE));
	ssize_t got = read(reader->fd, text->data + text->size, READ_SIZE);

	if (got < 0)
		return errno == EINTR ? NULL : error_system(errno, "cannot read %s", reader->path);
	text->size += (size_t)got;
	if (!got) {
		text->data[text->size++] = '\n'; /* in case the last line lacks it */
		close_fd(&reader->fd);
	}
	return NULL;
}

static int hex_digit(char character)
{
	if (character >= '0' && character <= '9')
		return character - '0';
	return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

/* "ADDRESS TYPE NAME", and perhaps "\t[OWNER]". Cuts `text` into the line's strings. */
static bool parse_line(char *text, struct kallsyms_line *line)
{
	uint64_t address = 0;
	size_t at = 0;

	for (int digit; at < ADDRESS_DIGITS && (digit = hex_digit(text[at])) >= 0; at++)
		address = address << 4 | (uint64_t)digit;
	if (!at || text[at] != ' ' || !text[at + 1] || text[at + 2] != ' ')
		return false;
	char *name = text + at + 3;
	char *name_end = name + strcspn(name, " \t");
	char *tag = *name_end ? strchr(name_end, '[') : NULL;

	if (name == name_end)
		return false;
	*name_end = '\0';
	if (tag)
		*strchrnul(++tag, ']') = '\0';
	*line = (struct kallsyms_line){ address, text[at + 1], name, tag };
	return true;
}

static struct error *error_hidden(const char *path)
{
	return error_new("%s hides the kernel's addresses: run with CAP_SYSLOG and "
			 "kernel.kptr_restrict at most 1, or set kernel.kptr_restrict to 0 and "
			 "kernel.perf_event_paranoid to at most 1",
			 path);
}

struct error *kallsyms_reader_next(struct kallsyms_reader *reader, struct kallsyms_line *line)
{
	*line = (struct kallsyms_line){ 0 };
	for (;;) {
		char *start = (char *)reader->text.data + reader->used;
		char *end = memchr(start, '\n', reader->text.size - reader->used);

		if (!end && reader->fd < 0)
			return NULL;
		if (!end) {
			TRY(refill(reader));
			continue;
		}
		*end = '\0';
		reader->used += (size_t)(end - start) + 1;
		if (parse_line(start, line))
			break;
	}
	/* A per-CPU offset can really be zero; the kernel's code is never there. */
	if (!line->address && !line->owner && kallsyms_is_code(line->type))
		return error_hidden(reader->path);
	return NULL;
}
