/* What report and script do with a recording, with the text thrown away. */
#pragma once

#include "sandbox.h"

void analyse_every_way(struct fake_host *fake, const char *path);
