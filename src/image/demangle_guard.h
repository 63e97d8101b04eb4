/* Finds names on which libiberty would work for years while printing nothing. */
#pragma once

#include "base/common.h"

/* Each errs towards true. */
bool demangle_would_stall_cxx(const char *name);
bool demangle_would_stall_rust(const char *name);
