/* Puts counters on running threads so that each, and each that is born later, counts once. */
#pragma once

#include "capture/counters.h"
#include "capture/target_tasks.h"

/* Leaves the counters off. `threads` gets those that were given counters. */
MUST_CHECK struct error *counters_attach(struct counters *counters, const struct targets *targets,
					 task_vector *threads);
