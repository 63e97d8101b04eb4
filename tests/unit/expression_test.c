#include "decode/expression.h"

#include <dwarf.h>

#include "support/test.h"

enum { STACK = 0x7000, CFA = 0x7010 };
#define FAILS UINT64_C(0xbad)

/* Every operation counts as three bytes long, as a jump is. */
static uint64_t run(struct operation *operations, size_t count, uint64_t pc)
{
	static const uint64_t memory[] = { 0x1122334455667788, 42 };
	const struct stack_copy stack = { STACK, { (const uint8_t *)memory, sizeof(memory) } };
	struct registers registers = { .pc = pc };
	uint64_t result;

	registers_set(&registers, 7, STACK);
	for (size_t i = 0; i < count; i++)
		operations[i].position = (uint32_t)(3 * i);
	return expression_evaluate((struct expression){ operations, count }, &registers, &stack,
				   CFA, &result)
		       ? result
		       : FAILS;
}

/* clang-format off */
#define OP(name) { .code = DW_OP_##name }
#define WITH(name, operand) { .code = DW_OP_##name, .first = (uint64_t)(operand) }
#define N(value) WITH(consts, value)
/* clang-format on */
#define CHECK(expected, ...)                                                        \
	assert_int_equal(run((struct operation[]){ __VA_ARGS__ },                   \
			     ARRAY_SIZE(((struct operation[]){ __VA_ARGS__ })), 0), \
			 expected)

TEST(arithmetic)
{
	CHECK(4, N(7), N(3), OP(minus));
	CHECK(-3, N(-7), N(2), OP(div));
	CHECK(INT64_MIN, N(INT64_MIN), N(-1), OP(div));
	CHECK(FAILS, N(1), N(0), OP(div));
	CHECK(FAILS, N(1), N(0), OP(mod));
	CHECK(0, N(1), N(64), OP(shl));
	CHECK(-1, N(-8), N(200), OP(shra));
	CHECK(1, N(-1), N(63), OP(shr));
	CHECK(1, N(-1), N(0), OP(lt));
	CHECK(5, N(-5), OP(abs));
}

TEST(stack_operations)
{
	CHECK(2, N(1), N(2), N(3), OP(rot));
	CHECK(3, N(1), N(2), N(3), OP(rot), OP(drop), OP(drop));
	CHECK(1, N(1), N(2), OP(swap));
	CHECK(1, N(1), N(2), N(3), WITH(pick, 2));
	CHECK(FAILS, N(1), WITH(pick, 1));
	CHECK(FAILS, N(1), N(2), OP(rot));
	CHECK(FAILS, OP(nop));
}

TEST(registers_and_memory)
{
	CHECK(42, WITH(breg7, 8), OP(deref));
	CHECK(42, OP(call_frame_cfa), N(8), OP(minus), OP(deref));
	CHECK(0x7788, WITH(breg7, 0), WITH(deref_size, 2));
	CHECK(FAILS, WITH(breg7, 9), OP(deref));
	CHECK(FAILS, WITH(breg7, -1), OP(deref));
	CHECK(FAILS, WITH(breg7, 0), WITH(deref_size, 9));
	CHECK(FAILS, WITH(breg3, 0));
	CHECK(FAILS, WITH(bregx, 39));
}

TEST(jumps_and_limits)
{
	CHECK(1, N(1), WITH(skip, 3), N(2));
	CHECK(2, N(1), N(0), WITH(bra, 3), N(2));
	CHECK(0, N(9), N(1), OP(minus), OP(dup), WITH(bra, -12));
	CHECK(FAILS, N(1), WITH(skip, 1), N(2), N(3));
	CHECK(FAILS, N(1), WITH(skip, -3));
	CHECK(FAILS, N(1), WITH(skip, -6));
}

/* A lazy stub has pushed a word from its eleventh byte on. */
TEST(the_rule_of_a_plt_stub)
{
	struct operation rule[] = { WITH(breg7, 8), WITH(breg16, 0), OP(lit15), OP(and), OP(lit11),
				    OP(ge),	    OP(lit3),	     OP(shl),	OP(plus) };

	assert_int_equal(run(rule, ARRAY_SIZE(rule), 0x102a), STACK + 8);
	assert_int_equal(run(rule, ARRAY_SIZE(rule), 0x102b), STACK + 16);
}

TEST(garbage_ends)
{
	size_t rounds = 50000, failures = 0;
	uint64_t seed = 1;

	for (size_t round = 0; round < rounds; round++) {
		struct operation operations[8] = { N(random_next(&seed)), WITH(breg7, 0), N(-1) };

		for (size_t i = 3; i < ARRAY_SIZE(operations); i++) {
			operations[i].code =
				(uint8_t)(random_next(&seed) % (round % 2 ? 0x32 : 256));
			operations[i].first = random_next(&seed) % 32 - 16;
		}
		failures += run(operations, 4 + round % 5, 0) == FAILS;
	}
	assert_in_range(failures, 1, rounds - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic),
		cmocka_unit_test(stack_operations),
		cmocka_unit_test(registers_and_memory),
		cmocka_unit_test(jumps_and_limits),
		cmocka_unit_test(the_rule_of_a_plt_stub),
		cmocka_unit_test(garbage_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
