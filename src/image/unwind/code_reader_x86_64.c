#include "image/unwind/code_reader.h"

enum { PROLOGUE_REACH = 64, SHORT_BODY = 32, PLT_ENTRY_SIZE = 16, PUSH_RBP = 0x55 };

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define SYSCALL "\x0f\x05"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define PUSH_FROM_MEMORY "\xff\x35"

#define code_is(file, address, text) matches(file, address, text, sizeof(text) - 1)

static bool matches(const struct elf_file *file, uint64_t address, const char *bytes, size_t size)
{
	char code[16];

	return elf_file_read(file, address, code, size) == size && !memcmp(code, bytes, size);
}

/* The handler returns to the trampoline with a ucontext_t at the top of the stack. */
static void set_signal_rule(struct unwind_rule *rule)
{
	/* r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip */
	static const uint8_t saved[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
	const struct abi *abi = abi_of(ARCH_X86_64);

	*rule = (struct unwind_rule){ .kind = RULE_OFFSETS,
				      .cfa_register = abi->stack_pointer,
				      .cfa_offset = 40,
				      .pc_register = abi->return_address,
				      .is_signal_frame = true };
	for (int32_t i = 0; i < (int32_t)sizeof(saved); i++)
		rule_add(rule, saved[i], SAVED_AT_CFA_OFFSET, 8 * i);
}

static bool special_call(struct code_place place, struct unwind_rule *rule)
{
	/* At the start of "mov $15, %rax; syscall", at the system call, or in it. */
	static const uint64_t into_trampoline[] = { 0, 7, 9 };

	for (size_t i = 0; i < (place.is_return ? 1 : ARRAY_SIZE(into_trampoline)); i++) {
		if (code_is(place.file, place.pc - into_trampoline[i],
			    "\x48\xc7\xc0\x0f\0\0\0" SYSCALL)) {
			set_signal_rule(rule);
			return true;
		}
	}
	/* What makecontext plants as a coroutine's return address: it restores rsp from rbx. */
	if (place.is_return && (code_is(place.file, place.pc, "\x48\x89\xdc") ||
				code_is(place.file, place.pc, ENDBR64 "\x48\x89\xdc"))) {
		*rule = (struct unwind_rule){ .kind = RULE_OUTERMOST, .is_signal_frame = true };
		return true;
	}
	/* glibc ends its table after loading the number of clone or clone3, before the call. */
	if (place.is_return ||
	    !(code_is(place.file, place.pc - 7, "\xb8\x38\0\0\0" SYSCALL "\x48\x85\xc0") ||
	      code_is(place.file, place.pc - 7, "\xb8\xb3\x01\0\0" SYSCALL "\x48\x85\xc0")))
		return false;
	rule_set_plain(rule, abi_of(ARCH_X86_64), 0);
	rule->kind = RULE_AFTER_CLONE;
	return true;
}

static bool plt_stub(struct code_place place, uint64_t section_start, struct unwind_rule *rule)
{
	uint64_t into = place.pc - section_start;
	int32_t pushed = 0;

	/* mold's header pushes the symbol's index itself, and then the library's. */
	if (code_is(place.file, section_start, ENDBR64 "\x41\x53") && into < 2 * PLT_ENTRY_SIZE)
		pushed = into < 6 ? 0 : into < 12 ? 1 : 2;
	else if (code_is(place.file, section_start, PUSH_FROM_MEMORY) && into < PLT_ENTRY_SIZE)
		pushed = into ? 2 : 1;
	/* Only the jump to the header is direct, and the index has been pushed before it. */
	else if (code_is(place.file, place.pc, "\xe9") || code_is(place.file, place.pc, "\xf2\xe9"))
		pushed = 1;
	rule_set_plain(rule, abi_of(ARCH_X86_64), 8 * pushed);
	return true;
}

static bool is_push(uint8_t byte)
{
	return (byte & 0xf8) == 0x50;
}

/* Compilers move unrelated instructions in before and between the two of a frame's set-up. */
static bool has_loose_frame_setup(const uint8_t *code, size_t size)
{
	const uint8_t *move = memmem(code, size, MOV_RSP_TO_RBP, 3);
	const uint8_t *push = move ? memrchr(code, PUSH_RBP, (size_t)(move - code)) : NULL;

	if (!push || (push > code && is_push(push[-1])) || is_push(push[1]) ||
	    (push[1] == 0x41 && is_push(push[2])))
		return false;
	size = (size_t)(move - code);
	return !memmem(code, size, "\x48\x83\xec", 3) && !memmem(code, size, "\x48\x81\xec", 3);
}

static bool prologue(struct code_place place, uint64_t function_start, struct unwind_rule *rule)
{
	const struct abi *abi = abi_of(ARCH_X86_64);
	uint64_t first = function_start + (code_is(place.file, function_start, ENDBR64) ? 4 : 0);
	uint8_t code[PROLOGUE_REACH];
	size_t size = elf_file_read(place.file, first, code, sizeof(code));

	if (place.pc <= first || (!place.is_return && code_is(place.file, place.pc, "\xc3"))) {
		rule_set_plain(rule, abi, 0);
		return !place.is_return;
	}
	uint64_t into = place.pc - first;
	/* _init and _fini only align the stack: "sub $8, %rsp", a call, "add $8, %rsp; ret". */
	const uint8_t *end = memmem(code, MIN(size, SHORT_BODY), "\x48\x83\xc4\x08\xc3", 5);

	if ((size && code[0] == PUSH_RBP && into == 1) ||
	    (code_is(place.file, first, "\x48\x83\xec\x08") && end &&
	     into <= (uint64_t)(end - code)))
		rule_set_plain(rule, abi, 8);
	else if (code_is(place.file, first, "\x55" MOV_RSP_TO_RBP))
		*rule = (struct unwind_rule){ .kind = RULE_FRAME_POINTER };
	else if (has_loose_frame_setup(code, MIN(size, into)))
		*rule = (struct unwind_rule){ .kind = RULE_PERHAPS_FRAME_POINTER };
	else
		return false;
	return true;
}

/* The length of an indirect call from its ModRM byte on, or 0 if that belongs to no call. */
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
	static const size_t displacement[] = { 0, 1, 4, 0 };
	unsigned mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == 4;

	if ((modrm >> 3 & 7) != 2)
		return 0;
	if (mode == 0 && (has_sib ? sib & 7 : base) == 5)
		return 5 + (size_t)has_sib;
	return 1 + (size_t)has_sib + displacement[mode];
}

static bool follows_call(const struct elf_file *file, uint64_t pc, uint64_t *target)
{
	enum { LONGEST = 7 };
	uint8_t code[LONGEST + 1] = { 0 };
	int32_t distance;

	*target = 0;
	if (elf_file_read(file, pc - LONGEST, code, LONGEST) != LONGEST)
		return false;
	if (code[LONGEST - 5] == 0xe8) {
		memcpy(&distance, &code[LONGEST - 4], sizeof(distance));
		*target = pc + (uint64_t)(int64_t)distance;
		return true;
	}
	for (size_t i = 0; i + 2 <= LONGEST; i++)
		if (code[i] == 0xff &&
		    i + 1 + indirect_call_length(code[i + 1], code[i + 2]) == LONGEST)
			return true;
	return false;
}

const struct code_reader x86_64_code_reader = { special_call, plt_stub, prologue, follows_call };
