#include "host/workload.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

static ssize_t receive(int channel, int *value)
{
	ssize_t got;

	while ((got = recv(channel, value, sizeof(*value), MSG_WAITALL)) < 0 && errno == EINTR)
		;
	return got;
}

__attribute__((noreturn)) static void run_child(int channel, char *const *arguments)
{
	int value;

	if (receive(channel, &value) != sizeof(value))
		_exit(STATUS_OWN_FAILURE);
	execvp(arguments[0], arguments);
	value = errno;
	send(channel, &value, sizeof(value), MSG_NOSIGNAL);
	_exit(value == ENOENT || value == ENOTDIR ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}

struct error *workload_prepare(struct workload *workload, char *const *arguments)
{
	int ends[2];

	*workload = (struct workload){ .program = arguments[0], .channel = -1 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot start %s", arguments[0]);
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];

	workload->pid = fork();
	if (workload->pid < 0)
		return error_system(errno, "cannot start %s", arguments[0]);
	if (!workload->pid) {
		close(ours);
		run_child(theirs, arguments);
	}
	workload->channel = take_fd(&ours);
	return NULL;
}

struct error *workload_start(struct workload *workload)
{
	AUTO_CLOSE int channel = take_fd(&workload->channel);
	int number = 0;

	send(channel, &number, sizeof(number), MSG_NOSIGNAL);
	/* A successful exec closes the channel without a word. */
	if (receive(channel, &number) != sizeof(number))
		return NULL;
	workload_check(workload, true);
	if (number == ENOENT && !strchr(workload->program, '/'))
		return error_new("cannot run %s: command not found%s", workload->program,
				 access(workload->program, X_OK)
					 ? " in PATH"
					 : " in PATH; put ./ before it to run the one here");
	if (number == ENOENT && !access(workload->program, F_OK))
		return error_new("cannot run %s: its interpreter or loader was not found",
				 workload->program);
	return error_system(number, "cannot run %s", workload->program);
}

bool workload_check(struct workload *workload, bool wait)
{
	int status;

	while (!workload->ended) {
		pid_t got = wait4(workload->pid, &status, wait ? 0 : WNOHANG, &workload->usage);

		if (!got)
			break;
		if (got < 0 && errno == EINTR)
			continue;
		workload->ended = true;
		if (got < 0) {
			workload->status = STATUS_OWN_FAILURE;
		} else if (WIFSIGNALED(status)) {
			workload->signal = WTERMSIG(status);
			workload->status = STATUS_SIGNAL_BASE + workload->signal;
		} else {
			workload->status = WEXITSTATUS(status);
		}
	}
	return workload->ended;
}

void workload_signal(const struct workload *workload, int signal)
{
	if (workload->pid > 0 && !workload->ended)
		kill(workload->pid, signal);
}

void workload_deinit(struct workload *workload)
{
	if (workload->channel < 0)
		return;
	close_fd(&workload->channel);
	workload_check(workload, true);
}
