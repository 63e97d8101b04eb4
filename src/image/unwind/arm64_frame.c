#include "image/unwind/arm64_frame.h"

enum { REACH = 2048, PENDING_LIMIT = 128, FP = 29, LR = 30, SP = 31 };

/* Before one instruction. Offsets count from the CFA, and 0 means "not saved" or "not set". */
struct frame_state {
	int32_t index;
	int32_t stack_pointer, frame_pointer;
	int32_t saved_frame_pointer, saved_link;
	bool stack_pointer_lost, link_lost;
};

static uint32_t bits(uint32_t word, unsigned low, unsigned count)
{
	return word >> low & ((1U << count) - 1);
}

static int32_t signed_bits(uint32_t word, unsigned low, unsigned count)
{
	return (int32_t)(word << (32 - low - count)) >> (32 - count);
}

static void transfer(struct frame_state *state, unsigned number, bool is_load, int32_t slot)
{
	int32_t *saved = number == FP ? &state->saved_frame_pointer : &state->saved_link;

	if (number != FP && number != LR)
		return;
	if (!is_load && !*saved && !state->stack_pointer_lost &&
	    !(number == LR && state->link_lost))
		*saved = slot;
	if (is_load && number == LR)
		state->link_lost = slot != *saved;
	if (is_load && number == FP)
		state->frame_pointer = 0;
	if (is_load && slot == *saved)
		*saved = 0;
}

/* Loads and stores with the stack pointer as their base, of one register or a pair. */
static void apply_stack_access(struct frame_state *state, uint32_t word)
{
	bool is_pair = (word & 0x3a000000) == 0x28000000, is_vector = bits(word, 26, 1);
	bool is_indexed = (word & 0x3b200400) == 0x38000400;
	unsigned size = bits(word, 30, 2);
	int32_t offset = (int32_t)bits(word, 10, 12) * 8;
	bool moves_base = is_indexed, moves_after = is_indexed && !bits(word, 11, 1);

	if (is_pair) {
		offset = signed_bits(word, 15, 7) * (is_vector ? 4 << size : size == 2 ? 8 : 4);
		moves_base = bits(word, 23, 1);
		moves_after = bits(word, 23, 2) == 1;
	} else if (is_indexed) {
		offset = signed_bits(word, 12, 9);
	} else if ((word & 0x3b000000) != 0x39000000) {
		return;
	}
	int32_t slot = state->stack_pointer + (moves_after ? 0 : offset);

	if (!is_vector && size == (is_pair ? 2U : 3U)) {
		transfer(state, bits(word, 0, 5), bits(word, 22, 1), slot);
		if (is_pair)
			transfer(state, bits(word, 10, 5), bits(word, 22, 1), slot + 8);
	}
	state->stack_pointer += moves_base ? offset : 0;
}

/* add or sub with an immediate, which is also how sp is moved from and to a register. */
static void apply_addition(struct frame_state *state, uint32_t word)
{
	unsigned target = bits(word, 0, 5), source = bits(word, 5, 5);
	int32_t amount = (int32_t)(bits(word, 10, 12) << (bits(word, 22, 1) ? 12 : 0));
	bool known =
		source == SP ? !state->stack_pointer_lost : source == FP && state->frame_pointer;
	int32_t value = (source == SP ? state->stack_pointer : state->frame_pointer) +
			(bits(word, 30, 1) ? -amount : amount);

	known &= value > -(1 << 28) && value <= 0;
	if (target == SP) {
		state->stack_pointer = known ? value : 0;
		state->stack_pointer_lost = !known;
	} else if (target == FP) {
		state->frame_pointer = known ? value : 0;
	}
	state->link_lost |= target == LR;
}

static bool is_call(uint32_t word)
{
	return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000; /* bl, blr */
}

static void apply(struct frame_state *state, uint32_t word)
{
	unsigned target = bits(word, 0, 5);
	bool is_access = (word & 0x0a000000) == 0x08000000;
	bool computes = (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000;
	/* Only these take register 31 to be sp: adding a register, and masking. */
	bool may_set_sp = (word & 0xbfe00000) == 0x8b200000 ||
			  ((word & 0x9f800000) == 0x92000000 && bits(word, 29, 2) != 3);

	if (is_access && bits(word, 5, 5) == SP) {
		apply_stack_access(state, word);
	} else if ((word & 0xbf800000) == 0x91000000) {
		apply_addition(state, word);
	} else if (computes || (is_access && bits(word, 22, 1) && !bits(word, 26, 1))) {
		state->stack_pointer_lost |= target == SP && may_set_sp;
		state->link_lost |= target == LR;
		state->frame_pointer = target == FP ? 0 : state->frame_pointer;
	} else if (is_call(word)) {
		state->link_lost = true;
	}
}

/* How many instructions away a branch leads, or 0, and whether the next one can follow. */
static int32_t branch_distance(uint32_t word, bool *falls_through)
{
	bool is_jump = word >> 26 == 0x05;

	*falls_through = !is_jump && (word & 0xfebff000) != 0xd61f0000; /* b; br or ret */
	if (is_jump)
		return signed_bits(word, 0, 26);
	if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) /* b.cond; cbz or cbnz */
		return signed_bits(word, 5, 19);
	return (word & 0x7e000000) == 0x36000000 ? signed_bits(word, 5, 14) : 0; /* tbz or tbnz */
}

static bool make_rule(const struct frame_state *state, struct unwind_rule *rule)
{
	rule_set_plain(rule, abi_of(ARCH_ARM64), -state->stack_pointer);
	if (state->frame_pointer) {
		rule->cfa_register = FP;
		rule->cfa_offset = -state->frame_pointer;
	}
	if (state->saved_frame_pointer)
		rule_add(rule, FP, SAVED_AT_CFA_OFFSET, state->saved_frame_pointer);
	if (state->saved_link)
		rule_add(rule, LR, SAVED_AT_CFA_OFFSET, state->saved_link);
	rule->keeps_frame_pointer = state->frame_pointer &&
				    state->frame_pointer == state->saved_frame_pointer &&
				    state->saved_link == state->frame_pointer + 8;
	return (state->frame_pointer || !state->stack_pointer_lost) &&
	       (state->saved_link || !state->link_lost);
}

struct paths {
	struct frame_state states[PENDING_LIMIT];
	size_t count;
};

static void add_path(struct paths *paths, struct frame_state state, int32_t distance)
{
	state.index += distance;
	if (paths->count < PENDING_LIMIT)
		paths->states[paths->count++] = state;
}

/*
 * Compilers keep the frame the same on every path to an instruction, so any one path will do. But
 * a call may never return, so what follows one is reached that way only if there is no other.
 */
bool arm64_trace_frame(struct code_place place, uint64_t function_start, struct unwind_rule *rule)
{
	uint32_t code[REACH];
	bool visited[REACH] = { false };
	struct paths branches = { .count = 1 }, returns = { 0 };
	struct frame_state at_table = { .index = -1 };
	size_t count = elf_file_read(place.file, function_start, code, sizeof(code)) / 4;
	uint64_t goal = (place.pc - function_start) / 4 - place.is_return;

	while (branches.count || returns.count) {
		struct paths *next = branches.count ? &branches : &returns;
		struct frame_state state = next->states[--next->count];

		for (bool goes_on = true; goes_on; state.index++) {
			if ((uint64_t)state.index == goal) {
				state.link_lost |= place.is_return;
				return make_rule(&state, rule);
			}
			if ((size_t)state.index >= count || visited[state.index])
				break;
			uint32_t word = code[state.index];
			int32_t distance = branch_distance(word, &goes_on);

			visited[state.index] = true;
			apply(&state, word);
			if ((word & 0xfffffc1f) == 0xd61f0000 && state.frame_pointer) /* br */
				at_table = state;
			if (distance)
				add_path(&branches, state, distance);
			if (is_call(word)) {
				add_path(&returns, state, 1);
				break;
			}
		}
	}
	/* What no branch leads to is a case of a jump table, and has the frame of that jump. */
	return at_table.index >= 0 && make_rule(&at_table, rule);
}
