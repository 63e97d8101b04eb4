#include "image/unwind/go_rule.h"

#include "base/text.h"

/* These leave a goroutine for good, so what they call has no caller but the scheduler. */
static bool abandons_goroutine(const char *function)
{
	static const char *const names[] = { "runtime.mcall", "runtime.morestack",
					     "runtime.clone" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(function, names[i]))
			return true;
	return false;
}

bool go_rule_find(const struct go_table *table, const struct abi *abi, uint64_t address,
		  bool is_return, struct unwind_rule *rule)
{
	struct go_frame frame;

	if (!table || !go_table_frame(table, address, &frame) || frame.stack_used > INT32_MAX / 2)
		return false;
	int32_t used = (int32_t)frame.stack_used;

	rule_set_plain(rule, abi, used);
	/* Before Go 1.21 a few runtime stubs call without a frame; the chain omits their caller. */
	rule->keeps_frame_pointer = used || is_return;
	if (used && abi->has_link_register) {
		rule_add(rule, abi->return_address, SAVED_AT_CFA_OFFSET, -used);
		rule_add(rule, abi->frame_pointer, SAVED_AT_CFA_OFFSET, -used - 8);
	} else if (used) {
		rule_add(rule, abi->frame_pointer, SAVED_AT_CFA_OFFSET, -16);
	}
	/* The signal trampoline counts as outermost only because Go looks no further itself. */
	if ((frame.is_outermost && strcmp(frame.function, "runtime.sigtramp")) ||
	    abandons_goroutine(frame.function) || text_starts_with(frame.function, "_rt0_"))
		rule->kind = RULE_OUTERMOST;
	else if (frame.switches_stack && address != frame.function_start)
		rule->kind = RULE_FRAME_POINTER;
	return true;
}
