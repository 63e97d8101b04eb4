/* Readable names for C++ and Rust symbols. */
#pragma once

#include "base/buffer.h"

/*
 * Appends the name as perf shows it: no parameters, return type or Rust hash. A name that is not
 * mangled is appended as it is. An "@plt" or "@VERSION" suffix is kept.
 */
void demangle_name(const char *name, struct buffer *result);
