#include "decode/unwind_step.h"

#include "image/unwind/code_reader.h"
#include "support/elf_builder.h"
#include "support/recording_builder.h"

enum { STACK = 0x7000, TEXT = 0x1000, RBX = 3, RBP = 6, RSP = 7, X29 = 29, X30 = 30, SP = 31 };
#define X86 abi_of(ARCH_X86_64)
#define ARM abi_of(ARCH_ARM64)
#define SIGNATURE UINT64_C(0x002a000000000000)

static struct stack_copy stack_of(struct words words)
{
	return (struct stack_copy){ STACK, { words.data, 8 * words.count } };
}

static struct registers registers_at(const struct abi *abi, uint64_t frame)
{
	struct registers registers = { .pc = 0x100 };

	registers_set(&registers, abi->stack_pointer, STACK);
	registers_set(&registers, abi->frame_pointer, frame);
	return registers;
}

/* 0 if it is unknown. */
static uint64_t value_of(const struct registers *registers, unsigned number)
{
	uint64_t value = 0;

	registers_get(registers, number, &value);
	return value;
}

TEST(a_rule_restores_saved_registers_and_forgets_scratch_ones)
{
	struct stack_copy stack = stack_of(WORDS(33, 0x200));
	struct registers registers = registers_at(X86, 66);
	struct unwind_rule rule;

	registers_set(&registers, 0, 99);
	rule_set_plain(&rule, X86, 8);
	rule_add(&rule, RBX, SAVED_AT_CFA_OFFSET, -16);
	assert_true(unwind_step_by_rule(X86, &rule, &stack, &registers));
	assert_int_equal(registers.pc, 0x200);
	assert_int_equal(value_of(&registers, RSP), STACK + 16);
	assert_int_equal(value_of(&registers, RBX), 33);
	assert_int_equal(value_of(&registers, RBP), 66);
	assert_int_equal(value_of(&registers, 0), 0);
	/* The next return address lies beyond the copy. */
	assert_false(unwind_step_by_rule(X86, &rule, &stack, &registers));
	assert_int_equal(registers.pc, 0x200);
}

TEST(a_caller_is_never_below_its_callee)
{
	struct stack_copy stack = stack_of(WORDS(STACK, 0x200, 0, 0));
	struct registers registers = registers_at(X86, STACK);
	struct unwind_rule rule;

	rule_set_plain(&rule, X86, 8);
	rule.cfa_register = RBP;
	registers_set(&registers, RSP, STACK + 24);
	assert_false(unwind_step_by_rule(X86, &rule, &stack, &registers));
}

TEST(the_link_register_serves_once_and_loses_its_signature)
{
	struct stack_copy stack = stack_of(WORDS(STACK + 16, SIGNATURE | 0x300));
	struct registers registers = registers_at(ARM, STACK);
	struct frame_chain chain = { .stack = &stack };
	struct unwind_rule leaf;

	rule_set_plain(&leaf, ARM, 0);
	registers_set(&registers, X30, SIGNATURE | 0x200);
	assert_true(unwind_step_by_rule(ARM, &leaf, &stack, &registers));
	assert_int_equal(registers.pc, 0x200);
	assert_false(unwind_step_by_rule(ARM, &leaf, &stack, &registers));
	assert_true(unwind_step_by_frame_pointer(ARM, &chain, &registers));
	assert_int_equal(registers.pc, 0x300);
}

/* `expected` lists the callers, of which at most 8 are followed. */
static void check_chain(const struct abi *abi, struct words memory, struct words walked,
			const char *expected)
{
	struct stack_copy stack = stack_of(memory);
	struct frame_chain chain = { .stack = &stack, .walked = walked, .first_frame = STACK };
	struct registers registers = registers_at(abi, STACK);
	AUTO_BUFFER struct buffer found = { 0 };

	for (int i = 0; i < 8 && unwind_step_by_frame_pointer(abi, &chain, &registers); i++)
		buffer_printf(&found, "%x ", (unsigned)registers.pc);
	assert_string_equal(buffer_string(&found), expected);
}

TEST(the_kernels_walk_continues_the_chain_only_if_it_agrees)
{
	for (enum arch arch = ARCH_X86_64; arch <= ARCH_ARM64; arch++) {
		struct words memory = WORDS(STACK + 16, 2, STACK + 0x9000, 3);

		check_chain(abi_of(arch), memory, WORDS(1, 2, 3, 4, 5), "2 3 4 5 ");
		check_chain(abi_of(arch), memory, WORDS(1, 2, 9, 4, 5), "2 3 ");
		check_chain(abi_of(arch), memory, (struct words){ 0 }, "2 3 ");
	}
}

TEST(a_loop_of_frame_records_is_not_followed_round)
{
	for (enum arch arch = ARCH_X86_64; arch <= ARCH_ARM64; arch++) {
		struct stack_copy stack = stack_of(WORDS(STACK + 16, 2, STACK, 3));
		struct frame_chain chain = { .stack = &stack };
		struct registers registers = registers_at(abi_of(arch), STACK);
		int steps = 0;

		while (steps < 100 &&
		       unwind_step_by_frame_pointer(abi_of(arch), &chain, &registers))
			steps++;
		assert_in_range(steps, 1, 2);
	}
}

static struct elf_file *file_with(uint16_t machine, const void *code, size_t size)
{
	struct elf_builder builder = { .machine = machine };

	elf_builder_code(&builder, ".text", TEXT, code, size);
	AUTO_BUFFER struct buffer image = elf_builder_finish(&builder);

	return open_image(&image);
}

#define AUTO_FILE AUTO_DESTROY(elf_file)
#define X86_FILE(text) file_with(EM_X86_64, text, sizeof(text) - 1)
#define ARM_FILE(...) \
	file_with(EM_AARCH64, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }))

/* Each word of the stack holds 1000 plus its index. */
static struct registers return_from_signal(const struct abi *abi, const struct code_reader *reader,
					   const struct elf_file *file)
{
	uint64_t memory[80];
	struct stack_copy stack = { STACK, { (uint8_t *)memory, sizeof(memory) } };
	struct registers registers = registers_at(abi, 0);
	struct unwind_rule rule;

	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		memory[i] = 1000 + i;
	assert_false(reader->special_call((struct code_place){ file, TEXT + 4, true }, &rule));
	assert_true(reader->special_call((struct code_place){ file, TEXT, true }, &rule));
	assert_true(rule.is_signal_frame && unwind_step_by_rule(abi, &rule, &stack, &registers));
	return registers;
}

TEST(x86_signal_frames)
{
	/* In a ucontext_t, five words come before the general registers. */
	enum { FIRST = 1005 };
	AUTO_FILE struct elf_file *file = X86_FILE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05");
	struct registers registers = return_from_signal(X86, &x86_64_code_reader, file);

	assert_int_equal(value_of(&registers, RBP), FIRST + 10);
	assert_int_equal(value_of(&registers, RBX), FIRST + 11);
	assert_int_equal(value_of(&registers, RSP), FIRST + 15);
	assert_int_equal(registers.pc, FIRST + 16);
}

TEST(arm64_signal_frames)
{
	/* A siginfo_t, the start of a ucontext_t, and the fault address. */
	enum { FIRST = 1000 + 16 + 22 + 1 };
	AUTO_FILE struct elf_file *file = ARM_FILE(0xd2801168, 0xd4000001);
	struct registers registers = return_from_signal(ARM, &arm64_code_reader, file);

	assert_int_equal(value_of(&registers, X29), FIRST + 29);
	assert_int_equal(value_of(&registers, X30), FIRST + 30);
	assert_int_equal(value_of(&registers, SP), FIRST + 31);
	assert_int_equal(registers.pc, FIRST + 32);
}

enum { NO_RULE = -1, BY_FRAME_POINTER = -2 };

/* How far above the stack pointer the caller's is, for a function at the start of the file. */
static int64_t frame_at(const struct elf_file *file, uint64_t into, bool is_return)
{
	const struct code_reader *reader =
		file->arch == ARCH_X86_64 ? &x86_64_code_reader : &arm64_code_reader;
	struct unwind_rule rule;

	if (!reader->prologue((struct code_place){ file, TEXT + into, is_return }, TEXT, &rule))
		return NO_RULE;
	return rule.kind == RULE_FRAME_POINTER ? BY_FRAME_POINTER : rule.cfa_offset;
}

TEST(x86_prologues)
{
	/* endbr64; push %rbp; mov %rsp,%rbp; call; pop %rbp; ret */
	AUTO_FILE struct elf_file *file =
		X86_FILE("\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\xe8\0\0\0\0\x5d\xc3");

	assert_int_equal(frame_at(file, 0, false), 8);
	assert_int_equal(frame_at(file, 4, false), 8);
	assert_int_equal(frame_at(file, 5, false), 16);
	assert_int_equal(frame_at(file, 8, false), BY_FRAME_POINTER);
	assert_int_equal(frame_at(file, 13, true), BY_FRAME_POINTER);
	assert_int_equal(frame_at(file, 14, false), 8);
}

TEST(x86_the_next_functions_prologue_says_nothing)
{
	/* push %rbx; call; ud2. Then another function. */
	AUTO_FILE struct elf_file *file =
		X86_FILE("\x53\xe8\0\0\0\0\x0f\x0b\x55\x48\x89\xe5\x5d\xc3");
	int64_t at_call = frame_at(file, 1, false), after_call = frame_at(file, 6, true);

	assert_true(at_call == NO_RULE || at_call == 16);
	assert_true(after_call == NO_RULE || after_call == 16);
}

TEST(arm64_prologues)
{
	/* paciasp; stp x29, x30, [sp, -16]!; mov x29, sp; bl; ldp x29, x30, [sp], 16; ret */
	AUTO_FILE struct elf_file *file =
		ARM_FILE(0xd503233f, 0xa9bf7bfd, 0x910003fd, 0x94000000, 0xa8c17bfd, 0xd65f03c0);

	assert_int_equal(frame_at(file, 4, false), 0);
	assert_int_equal(frame_at(file, 8, false), 16);
	assert_int_equal(frame_at(file, 16, true), 16);
	assert_int_equal(frame_at(file, 20, false), 0);
}

TEST(arm64_code_after_a_call_that_never_returns)
{
	/* cbz x0, 1f; stp x29, x30, [sp, -16]!; mov x29, sp; bl abort; 1: mov x0, 0; ret */
	AUTO_FILE struct elf_file *file =
		ARM_FILE(0xb4000080, 0xa9bf7bfd, 0x910003fd, 0x94000100, 0xd2800000, 0xd65f03c0);

	assert_int_equal(frame_at(file, 16, true), 16);
	assert_int_equal(frame_at(file, 16, false), 0);
	assert_int_equal(frame_at(file, 20, false), 0);
}

TEST(calls_are_recognised)
{
	/* Padding; call .-16; call *%rax; call *8(%rsp); jmp *%rax */
	AUTO_FILE struct elf_file *x86 =
		X86_FILE("\x90\x90\x90\xe8\xf0\xff\xff\xff\xff\xd0\xff\x54\x24\x08\xff\xe0");
	/* bl .-8; blr x1; br x1 */
	AUTO_FILE struct elf_file *arm = ARM_FILE(0x97fffffe, 0xd63f0020, 0xd61f0020);
	uint64_t target;

	assert_true(x86_64_code_reader.follows_call(x86, TEXT + 8, &target) && target == TEXT - 8);
	assert_true(x86_64_code_reader.follows_call(x86, TEXT + 10, &target) && !target);
	assert_true(x86_64_code_reader.follows_call(x86, TEXT + 14, &target) && !target);
	assert_false(x86_64_code_reader.follows_call(x86, TEXT + 16, &target));
	assert_true(arm64_code_reader.follows_call(arm, TEXT + 4, &target) && target == TEXT - 8);
	assert_true(arm64_code_reader.follows_call(arm, TEXT + 8, &target) && !target);
	assert_false(arm64_code_reader.follows_call(arm, TEXT + 12, &target));
}

static int64_t stub_frame_at(const struct code_reader *reader, const struct elf_file *file,
			     uint64_t into)
{
	struct unwind_rule rule;

	assert_true(reader->plt_stub((struct code_place){ file, TEXT + into, false }, TEXT, &rule));
	return rule.cfa_offset;
}

TEST(lazy_stubs_push_words)
{
	AUTO_FILE struct elf_file *x86 = X86_FILE("\xff\x35\0\0\0\0\xff\x25\0\0\0\0\x0f\x1f\x40\0"
						  "\xff\x25\0\0\0\0\x68\0\0\0\0\xe9\0\0\0\0");
	AUTO_FILE struct elf_file *arm = ARM_FILE(0xa9bf7bf0, 0x90000010);

	assert_int_equal(stub_frame_at(&x86_64_code_reader, x86, 16), 8);
	assert_int_equal(stub_frame_at(&x86_64_code_reader, x86, 22), 8);
	assert_int_equal(stub_frame_at(&x86_64_code_reader, x86, 27), 16);
	assert_int_equal(stub_frame_at(&x86_64_code_reader, x86, 0), 16);
	assert_int_equal(stub_frame_at(&x86_64_code_reader, x86, 6), 24);
	assert_int_equal(stub_frame_at(&arm64_code_reader, arm, 0), 0);
	assert_int_equal(stub_frame_at(&arm64_code_reader, arm, 4), 16);
	assert_int_equal(stub_frame_at(&arm64_code_reader, arm, 32), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rule_restores_saved_registers_and_forgets_scratch_ones),
		cmocka_unit_test(a_caller_is_never_below_its_callee),
		cmocka_unit_test(the_link_register_serves_once_and_loses_its_signature),
		cmocka_unit_test(the_kernels_walk_continues_the_chain_only_if_it_agrees),
		cmocka_unit_test(a_loop_of_frame_records_is_not_followed_round),
		cmocka_unit_test(x86_signal_frames),
		cmocka_unit_test(arm64_signal_frames),
		cmocka_unit_test(x86_prologues),
		cmocka_unit_test(x86_the_next_functions_prologue_says_nothing),
		cmocka_unit_test(arm64_prologues),
		cmocka_unit_test(arm64_code_after_a_call_that_never_returns),
		cmocka_unit_test(calls_are_recognised),
		cmocka_unit_test(lazy_stubs_push_words),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
