/* Which events really open, on this machine and for this user. */
#pragma once

#include "event/catalogue.h"

/* Opens the event, disabled, and closes it. NOT_TRIED if the name is not enough to open it. */
enum availability availability_of(const struct host *host, const char *name);
/* Where there are many tracepoints or vendor events, one is tried for the rest of its PMU. */
void availability_mark(struct catalogue *catalogue);
