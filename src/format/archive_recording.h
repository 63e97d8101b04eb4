/* Puts a recording of any form into an archive, byte for byte. */
#pragma once

#include "format/archive_writer.h"

/* Whether the input of this name can be read only once. */
bool archive_recording_is_stream(const char *path);
/* From `archive` if there is one, and else from the file or folder at `path`. */
MUST_CHECK struct error *archive_recording_store(struct archive_writer *writer, const char *path,
						 const struct archive *archive);
/* Afterwards the file is a whole archive, to which more can still be added. */
MUST_CHECK struct error *archive_recording_store_stream(struct archive_writer *writer,
							const char *path);
