#include "base/notes.h"

#include <errno.h>

#include "base/buffer.h"

void notes_deinit(struct notes *notes)
{
	interner_deinit(&notes->texts);
}

void notes_add(struct notes *notes, const char *format, ...)
{
	AUTO_BUFFER struct buffer text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	if (!text.failed)
		interner_string(&notes->texts, buffer_string(&text));
}

struct error *tolerate(struct error *error, struct notes *notes)
{
	if (!error || error->number == ENOMEM)
		return error;
	notes_add(notes, "%s", error->message);
	error_destroy(error);
	return NULL;
}
