#include "format/damage.h"

#include <errno.h>
#include <inttypes.h>

#include "base/buffer.h"

enum { TOLD_LIMIT = 8 };

void damage_add(struct damage *damage, const char *format, ...)
{
	AUTO_BUFFER struct buffer text = { 0 };
	va_list arguments;

	if (damage->count++ >= TOLD_LIMIT)
		return;
	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	notes_add(damage->notes, "%s", buffer_string(&text));
}

struct error *damage_tolerate(struct damage *damage, struct error *error)
{
	if (!error || error->number == ENOMEM)
		return error;
	damage_add(damage, "%s, and is left out", error->message);
	error_destroy(error);
	return NULL;
}

void damage_summarize(const struct damage *damage)
{
	if (damage->count > TOLD_LIMIT)
		notes_add(damage->notes, "the recording is damaged in %" PRIu64 " more places",
			  damage->count - TOLD_LIMIT);
}
