/*
 * What records say about the recording itself: all of a pipe's description, and parts of a file's.
 * Views keep arrays by event, and names, so once it is sealed only `sections` changes.
 */
#pragma once

#include "base/buffer.h"
#include "format/record_stream.h"
#include "format/recording.h"

/* All zeros but for the first three is a new one. */
struct description {
	struct recording *recording;
	struct stream_context *context;
	bool is_pipe;
	bool sealed;
	bool unfinished; /* by the latest word of sonde's recorder in a pipe */
	struct buffer sections[FEATURE_COUNT]; /* as a file would hold them; the sound ones */
	uint64_t offsets[FEATURE_COUNT];       /* of the record that brought each */
	struct buffer split;		       /* the pieces of a long record of simpleperf's */
	uint64_t size;			       /* of all that was taken in */
	struct event_set late_events;	       /* after a stand-in for the first event */
};

void description_deinit(struct description *description);
/* `record` is the last that `stream` gave. Its payload is read if it is needed. */
MUST_CHECK struct error *description_add(struct description *description,
					 const struct record *record, struct record_stream *stream);
/* Decodes the sections, which may have come before the events that they name. */
MUST_CHECK struct error *description_seal(struct description *description);
/* Sets the record's event and time. No event claims the records of one that came too late. */
void description_identify(const struct description *description, struct record *record);
