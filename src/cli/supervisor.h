/* Runs a workload, and turns the signals that ask us to stop into an orderly end. */
#pragma once

#include "host/workload.h"

struct supervisor {
	struct workload workload;
	int signal_fd;
	int stop_signal; /* the first that asked us to stop, or 0 */
	unsigned stop_requests;
	uint64_t stop_ns; /* when it came */
};

/* Forks the workload, held, and then takes over signals. Call supervisor_deinit in any case. */
MUST_CHECK struct error *supervisor_init(struct supervisor *supervisor, char *const *arguments);
void supervisor_deinit(struct supervisor *supervisor);
/* Sleeps until a signal, `fd` (or -1) or the timeout. False once it is time to stop measuring. */
bool supervisor_wait(struct supervisor *supervisor, int fd, int timeout_ms);
/* Ends the workload if it still runs, and returns the status to exit with. */
int supervisor_end(struct supervisor *supervisor);
