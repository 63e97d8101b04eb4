#include "pipeline/stack_holes.h"

#include <sys/uio.h>

enum { SMALLEST_PAGE = 4 * KIB, MOST_PAGES = 16 };

void stack_holes_fill(struct stack_holes *holes, const struct perf_event_attr *attr,
		      const struct sample *sample, const struct callchain *unwound)
{
	size_t copied = sample->stack.size, wanted = attr->sample_stack_user;
	struct iovec pages[MOST_PAGES];
	uint8_t unused[MOST_PAGES];
	size_t count = 0;

	if (!unwound->truncated || !copied || copied >= wanted)
		return;
	uint64_t hole = unwound->stack_pointer + copied;
	uint64_t key = hash_u64(hole ^ (uint64_t)sample->tid << 48);

	if (hole % SMALLEST_PAGE || holes->tried[key % STACK_HOLES_REMEMBERED] == key)
		return;
	holes->tried[key % STACK_HOLES_REMEMBERED] = key;
	for (; count < MOST_PAGES && copied + count * SMALLEST_PAGE < wanted; count++)
		pages[count] =
			(struct iovec){ (void *)(uintptr_t)(hole + count * SMALLEST_PAGE), 1 };
	/* It fails where the stack really ends, or if we may not read the process. */
	(void)!process_vm_readv((pid_t)sample->tid, &(struct iovec){ unused, count }, 1, pages,
				count, 0);
}
