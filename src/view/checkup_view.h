/* A checkup, for people and for programs. */
#pragma once

#include "pipeline/checkup.h"

void checkup_add_text(struct buffer *text, const struct checkup *checkup);
void checkup_add_json(struct buffer *text, const struct checkup *checkup);
