/* What this machine lets this user measure, found by trying. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "host/host.h"

/* A fact only describes the surroundings. */
enum verdict { VERDICT_FACT, VERDICT_YES, VERDICT_PARTLY, VERDICT_NO };

struct finding {
	const char *id; /* for programs */
	const char *section, *title;
	enum verdict verdict;
	const char *detail;
	const char *fix; /* how to get what is missing, or NULL */
};

/* All zeros is an empty one. */
struct checkup {
	VECTOR(struct finding) findings;
	struct arena texts;
};

void checkup_deinit(struct checkup *checkup);
/* Counts only this process, and changes nothing. Fails only when memory runs out. */
MUST_CHECK struct error *checkup_run(const struct host *host, struct checkup *checkup);
