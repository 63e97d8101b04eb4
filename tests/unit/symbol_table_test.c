#include "image/symbol_table.h"

#include "support/elf_builder.h"
#include "support/test.h"

#define AUTO_TABLE CLEANUP(symbol_table_deinit)

static void add(struct symbol_table *table, uint64_t start, uint64_t size, const char *name,
		enum symbol_rank rank, bool open_ended)
{
	assert_ok(symbol_table_add(table, (struct symbol){ start, size, name, rank, open_ended }));
}

TEST(aliases_are_ranked)
{
	/* Worst first. */
	static const struct symbol aliases[] = {
		{ 16, 8, "label", SYMBOL_LABEL, false },
		{ 16, 8, "weak", SYMBOL_WEAK, false },
		{ 16, 8, "local", SYMBOL_LOCAL, false },
		{ 16, 99, "unsized", SYMBOL_GLOBAL, true },
		{ 16, 8, "__underscores", SYMBOL_GLOBAL, false },
		{ 16, 8, "free", SYMBOL_GLOBAL, false },
		{ 16, 8, "cfree", SYMBOL_GLOBAL, false },
	};

	for (size_t i = 1; i < ARRAY_SIZE(aliases); i++) {
		for (size_t first = 0; first < 2; first++) {
			AUTO_TABLE struct symbol_table table = { 0 };

			assert_ok(symbol_table_add(&table, aliases[i - first]));
			assert_ok(symbol_table_add(&table, aliases[i - !first]));
			assert_ok(symbol_table_seal(&table));
			assert_string_equal(name_at(&table, 23), aliases[i].name);
			assert_null(symbol_table_find(&table, 24));
		}
	}
}

TEST(open_ended_symbols_yield)
{
	AUTO_TABLE struct symbol_table table = { 0 };

	assert_ok(symbol_table_seal(&table));
	assert_null(symbol_table_find(&table, 0));
	add(&table, 10, 990, "entry", SYMBOL_GLOBAL, true);
	add(&table, 100, 50, "function", SYMBOL_LOCAL, false);
	add(&table, 110, 5, "label", SYMBOL_LABEL, false);
	add(&table, 120, 880, "inner", SYMBOL_GLOBAL, true);
	add(&table, UINT64_MAX - 4, 100, "top", SYMBOL_GLOBAL, false);
	assert_ok(symbol_table_seal(&table));
	assert_string_equal(name_at(&table, 9), "");
	assert_string_equal(name_at(&table, 99), "entry");
	assert_string_equal(name_at(&table, 110), "function");
	assert_string_equal(name_at(&table, 149), "function");
	assert_string_equal(name_at(&table, 150), "");
	assert_string_equal(name_at(&table, UINT64_MAX - 1), "top");

	add(&table, 50, 10, "later", SYMBOL_UNNAMED, false);
	assert_ok(symbol_table_seal(&table));
	assert_string_equal(name_at(&table, 49), "entry");
	assert_string_equal(name_at(&table, 50), "later");
	assert_string_equal(name_at(&table, 60), "");
}

TEST(nesting_agrees_with_a_linear_search)
{
	enum { COUNT = 60, SPACE = 1009 };
	uint64_t seed = 7;

	for (int round = 0; round < 50; round++) {
		AUTO_TABLE struct symbol_table table = { 0 };
		uint64_t base = random_next(&seed) / 2,
			 stride = 1 + random_next(&seed) % (SPACE - 1);
		uint64_t sizes[SPACE] = { 0 };

		for (uint64_t i = 0; i < COUNT; i++) {
			uint64_t start = i * stride % SPACE; /* distinct, as SPACE is prime */

			sizes[start] = 1 + random_next(&seed) % (i % 8 ? 20 : 300);
			add(&table, base + start, sizes[start], "f", SYMBOL_GLOBAL, false);
		}
		assert_ok(symbol_table_seal(&table));
		for (uint64_t at = 0; at < SPACE; at++) {
			const struct symbol *found = symbol_table_find(&table, base + at);
			uint64_t expected = 0;

			for (uint64_t start = 0; start <= at; start++)
				if (at - start < sizes[start])
					expected = base + start;
			assert_int_equal(found ? found->start : 0, expected);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(aliases_are_ranked),
		cmocka_unit_test(open_ended_symbols_yield),
		cmocka_unit_test(nesting_agrees_with_a_linear_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
