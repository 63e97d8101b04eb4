#include "cli/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "cli/messages.h"
#include "host/host.h"

/* How long a workload is still measured, and left alone, after it was asked to stop. */
#define GRACE_NS NS_PER_SECOND
enum { PATIENCE_MS = 2000 };

static uint64_t now(void)
{
	return host_native.now(&host_native, CLOCK_MONOTONIC);
}

struct error *supervisor_init(struct supervisor *supervisor, char *const *arguments)
{
	struct sigaction hangup;
	sigset_t handled;

	*supervisor = (struct supervisor){ .signal_fd = -1 };
	TRY(workload_prepare(&supervisor->workload, arguments));

	/* The workload has its own copy of all this now. */
	host_raise_descriptor_limit();
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&handled);
	sigaddset(&handled, SIGCHLD);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGQUIT);
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN) /* respect nohup */
		sigaddset(&handled, SIGHUP);
	sigprocmask(SIG_BLOCK, &handled, NULL);
	supervisor->signal_fd = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
	return supervisor->signal_fd < 0 ? error_system(errno, "cannot watch for signals") : NULL;
}

void supervisor_deinit(struct supervisor *supervisor)
{
	workload_deinit(&supervisor->workload);
	close_fd(&supervisor->signal_fd);
}

static void take_signals(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	while (read(supervisor->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;

		if (number == SIGCHLD) {
			workload_check(&supervisor->workload, false);
			continue;
		}
		if (!supervisor->stop_requests++) {
			supervisor->stop_signal = number;
			supervisor->stop_ns = now();
		}
		/* What the terminal sends has reached the workload too. */
		if (info.ssi_code != SI_KERNEL)
			workload_signal(&supervisor->workload, number);
	}
}

bool supervisor_wait(struct supervisor *supervisor, int fd, int timeout_ms)
{
	struct pollfd watched[] = { { supervisor->signal_fd, POLLIN, 0 }, { fd, POLLIN, 0 } };

	if (!supervisor->workload.ended && poll(watched, ARRAY_SIZE(watched), timeout_ms) > 0 &&
	    watched[0].revents)
		take_signals(supervisor);
	return !supervisor->workload.ended &&
	       !(supervisor->stop_signal && now() - supervisor->stop_ns >= GRACE_NS);
}

int supervisor_end(struct supervisor *supervisor)
{
	struct workload *workload = &supervisor->workload;

	if (workload_check(workload, false))
		return workload->status;
	take_signals(supervisor);
	unsigned requests = supervisor->stop_requests;

	workload_signal(workload, SIGTERM);
	supervisor_wait(supervisor, -1, PATIENCE_MS);
	if (!workload->ended)
		tell("waiting for %s (pid %d) to exit; interrupt again to kill it",
		     workload->program, workload->pid);
	while (!workload->ended) {
		if (supervisor->stop_requests != requests)
			workload_signal(workload, SIGKILL);
		supervisor_wait(supervisor, -1, -1);
	}
	/* Our SIGTERM only carried out what the user's signal asked for. */
	if (workload->signal == SIGTERM && supervisor->stop_signal)
		return STATUS_SIGNAL_BASE + supervisor->stop_signal;
	return workload->status;
}
