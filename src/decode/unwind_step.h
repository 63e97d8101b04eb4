/* One step from a frame to its caller. */
#pragma once

#include "decode/thread_state.h"
#include "image/unwind/unwind_rule.h"

/* Applies a rule of offsets. False, with `registers` unchanged, if that cannot be done. */
bool unwind_step_by_rule(const struct abi *abi, const struct unwind_rule *rule,
			 const struct stack_copy *stack, struct registers *registers);

/*
 * The chain of frame pointers. It is read from the copy of the stack and, beyond the copy, from the
 * return addresses that the kernel found by walking the same chain in the real stack.
 */
struct frame_chain {
	const struct stack_copy *stack;
	struct words walked; /* the sampled program counter, then the return addresses */
	uint64_t first_frame;
	size_t next; /* in `walked` once the walk has left the copy; until then 0 */
};

bool unwind_step_by_frame_pointer(const struct abi *abi, struct frame_chain *chain,
				  struct registers *registers);
