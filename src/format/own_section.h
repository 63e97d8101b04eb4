/* sonde's own feature section, which other tools skip. docs/file-format.md has its layout. */
#pragma once

#include "base/buffer.h"
#include "format/recording.h"

MUST_CHECK struct error *own_section_decode(struct cursor *section, struct recording *recording);
void own_section_encode(const struct recording *recording, struct buffer *section);
