/* perf's --control: another program sends commands through a FIFO or a descriptor. */
#pragma once

#include "cli/command.h"

enum control_command {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_PING,
	CONTROL_SNAPSHOT
};

struct control {
	const char *specification; /* "fifo:CONTROL[,ACK]" or "fd:CONTROL[,ACK]"; NULL for none */
	int64_t delay_ms;	   /* until measuring starts; -1 to wait for a command */
	uint64_t duration_ns;	   /* 0 for no limit */
	int fd, acknowledge_fd;	   /* -1 if there is none */
};

#define CONTROL_UNUSED ((struct control){ .fd = -1, .acknowledge_fd = -1 })

extern const struct option control_options[];

MUST_CHECK struct error *control_open(struct control *control, struct arena *arena);
void control_close(struct control *control);
/* Never waits. Acknowledge each command once it has been carried out. */
enum control_command control_next(struct control *control);
void control_acknowledge(const struct control *control);
