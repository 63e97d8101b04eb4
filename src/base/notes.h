/* What the user should be told although the work went on. All zeros is an empty list. */
#pragma once

#include "base/error.h"
#include "base/interner.h"

struct notes {
	struct interner texts;
};

void notes_deinit(struct notes *notes);
/* One sentence: what is missing or was changed, and the fix. A repeat is dropped. */
PRINTF_LIKE(2, 3) void notes_add(struct notes *notes, const char *format, ...);

static inline size_t notes_count(const struct notes *notes)
{
	return interner_count(&notes->texts);
}

static inline const char *notes_at(const struct notes *notes, size_t index)
{
	return interner_key(&notes->texts, (uint32_t)index);
}

/* Turns a failure that the work can go on after into a note. Lack of memory stays an error. */
MUST_CHECK struct error *tolerate(struct error *error, struct notes *notes);
