/* Readable names for C++ and Rust symbols. */
#pragma once

#include "base/buffer.h"

/* In bytes. libiberty has a lower limit of its own for C++ names: 1,024. */
enum { DEMANGLE_NAME_LIMIT = 8 * KIB, DEMANGLE_OUTPUT_LIMIT = 64 * KIB };

/*
 * Appends the name as perf shows it: no parameters, return type or Rust hash. A name that is not
 * mangled, or is past a limit, is appended as it is. An "@plt" or "@VERSION" suffix is kept; a
 * compiler's suffix on a mangled name, such as ".cold", is dropped.
 */
void demangle_name(const char *name, struct buffer *result);
