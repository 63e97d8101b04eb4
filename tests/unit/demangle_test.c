#include "image/demangle.h"

#include "support/elf_builder.h"
#include "support/test.h"

static const char *const examples[][2] = {
	{ "_ZN2ns3barIiEEvT_", "ns::bar<int>" },
	{ "_ZN2ns3fooEi.cold", "ns::foo" },
	{ "_ZN2ns3fooEi.isra.0", "ns::foo" },
	{ "_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()" },
	{ "_ZZ1fIJicEEvDpT_ENKUlvE_clEv", "f<int, char>(int, char)::{lambda()#1}::operator()" },
	{ "_Znwm@plt", "operator new@plt" },
	{ "_ZNKSs4sizeEv@@GLIBCXX_3.4", "std::string::size@@GLIBCXX_3.4" },
	{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write" },
	{ "_ZN3ptr14drop$LT$u8$GT$17h0123456789abcdefE", "ptr::drop<u8>" },
	{ "_RNvCs1234_7mycrate3foo.llvm.12", "mycrate::foo" },
	{ "_RINvC1a1bFG_RL0_hEuE", "a::b::<for<'a> fn(&'a u8)>" },
};

static void check(const char *name, const char *expected)
{
	AUTO_BUFFER struct buffer result = { 0 };

	buffer_add_char(&result, '>');
	demangle_name(name, &result);
	assert_int_equal(buffer_string(&result)[0], '>');
	assert_string_equal(buffer_string(&result) + 1, expected);
}

TEST(mangled_names_become_readable)
{
	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		check(examples[i][0], examples[i][1]);
}

TEST(other_names_are_kept)
{
	static const char *const names[] = { "",   "i",	     "main.cold",  "puts@plt",
					     "_Z", "_start", "_RNvC1a9cut" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check(names[i], names[i]);
}

TEST(deep_names_stay_mangled)
{
	for (size_t depth = 2 * KIB; depth <= 2 * MIB; depth *= 32) {
		AUTO_BUFFER struct buffer cxx = { 0 }, rust = { 0 };

		buffer_add_string(&cxx, "_Z1fI");
		buffer_fill(&cxx, 'P', depth);
		buffer_add_string(&cxx, "iEvv");
		check(buffer_string(&cxx), buffer_string(&cxx));
		buffer_add_string(&rust, "_RINvC1a1b");
		buffer_fill(&rust, 'P', depth);
		buffer_add_string(&rust, "hE");
		check(buffer_string(&rust), buffer_string(&rust));
	}
}

/* Each template argument is a pair of the one before it. */
static void build_doubling_name(struct buffer *name, int levels)
{
	buffer_add_string(name, "_Z1fI1pIiiE");
	for (int i = 0; i < levels; i++) {
		char previous = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];

		buffer_printf(name, "S0_IS%c_S%c_E", previous, previous);
	}
	buffer_add_string(name, "Evv");
}

TEST(exploding_names_stay_mangled)
{
	static const char countless_lifetimes[] = "_RNvMINvC1a1bFGzzzzzzzzzz_EuEh1c";
	AUTO_BUFFER struct buffer small = { 0 }, large = { 0 };

	build_doubling_name(&small, 1);
	check(buffer_string(&small), "f<p<int, int>, p<p<int, int>, p<int, int> > >");
	build_doubling_name(&large, 34);
	check(buffer_string(&large), buffer_string(&large));
	check(countless_lifetimes, countless_lifetimes);
}

TEST(exploding_packs_stay_mangled)
{
	AUTO_BUFFER struct buffer name = { 0 };

	buffer_add_string(&name, "_Z1fIDp1pI");
	for (int i = 0; i < 34; i++)
		buffer_add_string(&name, "S0_I");
	buffer_add_string(&name, "iiE");
	for (int i = 0; i < 34; i++)
		buffer_printf(&name, "S%c_E", "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i]);
	buffer_add_string(&name, "Evv");
	check(buffer_string(&name), buffer_string(&name));
}

TEST(damaged_names_are_survived)
{
	uint64_t seed = 5;

	for (size_t round = 0; round < 20000; round++) {
		AUTO_BUFFER struct buffer name = { 0 }, result = { 0 };

		buffer_add_string(&name, examples[round % ARRAY_SIZE(examples)][0]);
		name.data[2 + random_next(&seed) % (name.size - 2)] =
			(uint8_t)('0' + random_next(&seed) % 75);
		name.size -= random_next(&seed) % 3;
		demangle_name(buffer_string(&name), &result);
		assert_in_range(result.size, 1, DEMANGLE_OUTPUT_LIMIT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mangled_names_become_readable),
		cmocka_unit_test(other_names_are_kept),
		cmocka_unit_test(deep_names_stay_mangled),
		cmocka_unit_test(exploding_names_stay_mangled),
		cmocka_unit_test(exploding_packs_stay_mangled),
		cmocka_unit_test(damaged_names_are_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
