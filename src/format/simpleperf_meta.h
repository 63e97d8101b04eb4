/* simpleperf's section of keys and values, which is where its events have their names. */
#pragma once

#include "format/recording.h"

MUST_CHECK struct error *simpleperf_meta_decode(struct cursor *section,
						struct recording *recording);
