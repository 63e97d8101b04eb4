/* Records that have left the rings and wait for the consumer. One thread adds, another takes. */
#pragma once

#include "base/error.h"
#include "format/chunk.h"

struct backlog {
	struct chunk_pool pool;
	int ready_fd;	       /* readable when chunks have been published */
	struct chunk *filling; /* the adding thread's */
	pthread_mutex_t lock;
	struct chunk *first, *last;
};

/* Call backlog_deinit also after a failure. */
MUST_CHECK struct error *backlog_init(struct backlog *backlog);
void backlog_deinit(struct backlog *backlog);

/*
 * Room for `size` bytes, of which backlog_commit then keeps some. NULL if that would take the
 * backlog past `limit` bytes, or memory runs out.
 */
uint8_t *backlog_reserve(struct backlog *backlog, size_t size, size_t limit);
void backlog_commit(struct backlog *backlog, size_t size);
/* Hands over a part-filled chunk. Unless forced, it keeps filling while the consumer is behind. */
void backlog_publish(struct backlog *backlog, bool force);

/* The oldest published chunk, which the caller releases, or NULL. */
struct chunk *backlog_take(struct backlog *backlog);
