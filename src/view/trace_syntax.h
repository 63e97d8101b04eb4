/*
 * libtraceevent trusts the C in a tracepoint's print format, and a recording's is untrusted. Only
 * text of a plain, well-formed subset is let through to its parser.
 */
#pragma once

#include "format/trace_format.h"

bool trace_syntax_is_safe(const struct trace_format *format);
