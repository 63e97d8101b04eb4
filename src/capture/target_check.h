/* Whether targets exist and may be measured. */
#pragma once

#include "capture/targets.h"
#include "host/host.h"

/* Fails, naming the cause and the fix, if not even the plainest event opens on one of them. */
MUST_CHECK struct error *targets_check(const struct host *host, const struct targets *targets);
/* Replaces `cpus` with those that were chosen, or else with all that are online. */
MUST_CHECK struct error *targets_cpus(const struct host *host, const struct targets *targets,
				      u32_vector *cpus);
/* Whether events may be opened on whole CPUs, such as this one. */
bool targets_may_use_cpus(const struct host *host, uint32_t cpu);
/* False once all the tasks that were named have ended. True if none was. */
bool targets_still_run(const struct host *host, const struct targets *targets);
