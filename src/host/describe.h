/* What a recording tells about the machine that made it. */
#pragma once

#include "format/recording.h"
#include "host/host.h"

MUST_CHECK struct error *host_describe(const struct host *host, struct recording *recording);
