/* The lines above a table that say how far it can be trusted. */
#pragma once

#include "base/buffer.h"
#include "profile/table.h"

void summary_text_add(struct buffer *text, const struct table *table);
