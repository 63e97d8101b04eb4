#include "capture/backlog.h"

#include <errno.h>
#include <sys/eventfd.h>

struct error *backlog_init(struct backlog *backlog)
{
	*backlog = (struct backlog){ .lock = PTHREAD_MUTEX_INITIALIZER,
				     .ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	chunk_pool_init(&backlog->pool);
	return backlog->ready_fd < 0 ? error_system(errno, "cannot create an eventfd") : NULL;
}

void backlog_deinit(struct backlog *backlog)
{
	for (struct chunk *chunk; (chunk = backlog_take(backlog));)
		chunk_release(chunk);
	chunk_release(backlog->filling);
	chunk_pool_deinit(&backlog->pool);
	close_fd(&backlog->ready_fd);
}

uint8_t *backlog_reserve(struct backlog *backlog, size_t size, size_t limit)
{
	bool fits = backlog->filling && backlog->filling->size + size <= CHUNK_CAPACITY;

	/* Also if it fits: the chunk may have been opened under a higher limit. */
	if (chunk_pool_bytes_used(&backlog->pool) + (fits ? 0 : CHUNK_CAPACITY) > limit)
		return NULL;
	if (!fits) {
		backlog_publish(backlog, true);
		backlog->filling = chunk_create(&backlog->pool);
	}
	return backlog->filling ? backlog->filling->data + backlog->filling->size : NULL;
}

void backlog_commit(struct backlog *backlog, size_t size)
{
	backlog->filling->size += size;
}

void backlog_publish(struct backlog *backlog, bool force)
{
	if (!backlog->filling)
		return;
	pthread_mutex_lock(&backlog->lock);
	bool was_empty = !backlog->first;

	if (was_empty || force) {
		*(was_empty ? &backlog->first : &backlog->last->next) = backlog->filling;
		backlog->last = TAKE(backlog->filling);
	}
	pthread_mutex_unlock(&backlog->lock);
	if (was_empty)
		eventfd_write(backlog->ready_fd, 1);
}

static struct chunk *take_first(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	struct chunk *chunk = backlog->first;

	if (chunk)
		backlog->first = chunk->next;
	pthread_mutex_unlock(&backlog->lock);
	return chunk;
}

struct chunk *backlog_take(struct backlog *backlog)
{
	struct chunk *chunk = take_first(backlog);
	eventfd_t count;

	/* Look again after clearing the descriptor, or a chunk published in between would wait. */
	if (!chunk && !eventfd_read(backlog->ready_fd, &count))
		chunk = take_first(backlog);
	return chunk;
}
