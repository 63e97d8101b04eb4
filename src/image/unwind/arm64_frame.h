/* What an arm64 function has done to its frame, found by following its instructions. */
#pragma once

#include "image/unwind/code_reader.h"

/* The `prologue` of the arm64 code reader. The vDSO depends on it: it has no unwind tables. */
bool arm64_trace_frame(struct code_place place, uint64_t function_start, struct unwind_rule *rule);
