/* Options for the `struct time_filter` of a command that reads logs. */
#pragma once

#include "cli/command.h"

extern const struct option log_options[], between_options[];
