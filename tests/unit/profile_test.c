#include <inttypes.h>

#include "profile/call_tree.h"
#include "support/recording_builder.h"
#include "view/tree_text.h"

struct example {
	struct recording_builder builder;
	struct notes notes;
	struct replay *replay;
	struct filter filter;
	struct profile profile;
	struct table table;
};

#define AUTO_EXAMPLE CLEANUP(example_deinit)

static void example_deinit(struct example *example)
{
	table_deinit(&example->table);
	profile_deinit(&example->profile);
	replay_destroy(example->replay);
	notes_deinit(&example->notes);
	builder_deinit(&example->builder);
}

static void example_begin(struct example *example)
{
	builder_init(&example->builder);
	builder_add_program(&example->builder, 1);
}

static void example_finish(struct example *example, struct table_options table)
{
	struct replay_options replay = { .path = builder_write(&example->builder) };
	struct profile_options options = { .filter = &example->filter };

	assert_ok(sort_keys_parse("sym", &options.keys));
	assert_ok(replay_open(&host_native, &replay, &example->notes, &example->replay));
	assert_ok(profile_init(&example->profile, example->replay, &options));
	assert_ok(table_init(&example->table, &example->profile,
			     example->replay->recording.events.list.items[0], &table));
}

/* The periods add up to 100. */
static void example_init(struct example *example, struct table_options table)
{
	example_begin(example);
	builder_add_calls(&example->builder, 1, "abd", 50);
	builder_add_calls(&example->builder, 1, "acd", 30);
	builder_add_calls(&example->builder, 1, "abbb", 15);
	builder_add_calls(&example->builder, 1, "ace", 5);
	example_finish(example, table);
}

static void check_rows(struct table_options options, const char *expected)
{
	AUTO_EXAMPLE struct example example = { 0 };
	AUTO_BUFFER struct buffer found = { 0 };

	example_init(&example, options);
	for (size_t i = 0; i < example.table.shown_count; i++) {
		const struct row *row = example.table.rows.items[i];

		buffer_printf(&found, "%s %" PRIu64 "/%" PRIu64 "; ", row->site->function->name,
			      row->own.period, row->total.period);
	}
	assert_string_equal(buffer_string(&found), expected);
}

TEST(rows_are_ordered_and_limited)
{
	check_rows((struct table_options){ 0 }, "d 80/80; b 15/15; e 5/5; ");
	check_rows((struct table_options){ .with_totals = true, .by_total = true },
		   "a 0/100; d 80/80; b 15/65; c 0/35; e 5/5; ");
	check_rows((struct table_options){ .with_totals = true, .percent_limit = 35 },
		   "d 80/80; b 15/65; a 0/100; c 0/35; ");
}

static const struct row *row_named(const struct table *table, char name)
{
	const struct row *found = NULL;

	vector_for_each (row, &table->rows)
		if (*(*row)->site->function->name == name)
			found = *row;
	assert_non_null(found);
	return found;
}

/* `expected` has a dot for each level of depth, a name and a weight for each node. */
static void check_tree(enum tree_order order, char name, struct tree_threshold threshold,
		       const char *expected)
{
	AUTO_EXAMPLE struct example example = { 0 };
	CLEANUP(call_tree_deinit) struct call_tree tree = { 0 };
	AUTO_BUFFER struct buffer found = { 0 };

	example_init(&example, (struct table_options){ .with_totals = true, .tree_order = order });
	assert_ok(
		call_tree_build(&tree, &example.table, row_named(&example.table, name), threshold));
	vector_for_each (node, &tree.nodes) {
		buffer_fill(&found, '.', node->depth);
		buffer_printf(&found, "%s%" PRIu64 " ", node->function->name, node->weight.period);
	}
	assert_string_equal(buffer_string(&found), expected);
}

TEST(trees_grow_both_ways)
{
	const struct tree_threshold all = { 0 };

	check_tree(TREE_CALLER_FIRST, 'a', all, "a100 .b65 ..d50 ..b15 ...b15 .c35 ..d30 ..e5 ");
	check_tree(TREE_CALLER_FIRST, 'c', all, "c35 .d30 .e5 ");
	check_tree(TREE_CALLEE_FIRST, 'd', all, "d80 .b50 ..a50 .c30 ..a30 ");
	check_tree(TREE_CALLEE_FIRST, 'b', all, "b65 .a50 .b15 ..b15 ...a15 ");
}

TEST(thresholds_are_of_all_samples_or_of_the_parent)
{
	check_tree(TREE_CALLER_FIRST, 'a', (struct tree_threshold){ 30, false },
		   "a100 .b65 ..d50 .c35 ..d30 ");
	check_tree(TREE_CALLER_FIRST, 'c', (struct tree_threshold){ 10, false }, "c35 .d30 ");
	check_tree(TREE_CALLER_FIRST, 'c', (struct tree_threshold){ 10, true }, "c35 .d30 .e5 ");
	check_tree(TREE_CALLEE_FIRST, 'e', (struct tree_threshold){ 10, false }, "");
}

TEST(folded_paths_are_whole_and_heaviest_first)
{
	const struct tree_format format = { .style = STYLE_FOLDED, .value = VALUE_PERIOD };
	AUTO_EXAMPLE struct example example = { 0 };
	CLEANUP(call_tree_deinit) struct call_tree tree = { 0 };
	struct output output = { .fd = -1 };

	example_init(&example, (struct table_options){ .with_totals = true,
						       .tree_order = TREE_CALLER_FIRST });
	assert_ok(call_tree_build(&tree, &example.table, row_named(&example.table, 'a'),
				  tree_format_threshold(&format)));
	assert_ok(tree_text_write(&output, &example.table, &tree, &format, 0));
	assert_string_equal(buffer_string(&output.text),
			    "50 a;b;d\n30 a;c;d\n15 a;b;b;b\n5 a;c;e\n");
	buffer_deinit(&output.text);
}

static void check_random_stacks(enum tree_order order, uint64_t seed)
{
	enum { FUNCTIONS = 6 };
	AUTO_EXAMPLE struct example example = { 0 };
	CLEANUP(call_tree_deinit) struct call_tree tree = { 0 };
	uint64_t own[FUNCTIONS] = { 0 }, total[FUNCTIONS] = { 0 };

	example_begin(&example);
	for (uint64_t period = 1; period <= 500; period++) {
		char calls[10] = "";
		size_t depth = 1 + random_next(&seed) % (sizeof(calls) - 1);

		for (size_t i = 0; i < depth; i++)
			calls[i] = (char)('a' + random_next(&seed) % FUNCTIONS);
		own[calls[depth - 1] - 'a'] += period;
		for (int i = 0; i < FUNCTIONS; i++)
			total[i] += strchr(calls, 'a' + i) ? period : 0;
		builder_add_calls(&example.builder, 1, calls, period);
	}
	example_finish(&example,
		       (struct table_options){ .with_totals = true, .tree_order = order });
	for (int i = 0; i < FUNCTIONS; i++) {
		const struct row *row = row_named(&example.table, (char)('a' + i));
		uint64_t in_roots = 0, in_endings = 0;

		assert_ok(
			call_tree_build(&tree, &example.table, row, (struct tree_threshold){ 0 }));
		vector_for_each (node, &tree.nodes) {
			in_roots += node->depth ? 0 : node->weight.period;
			in_endings += node->ending.period;
		}
		assert_int_equal(row->own.period, own[i]);
		assert_int_equal(row->total.period, total[i]);
		assert_int_equal(in_roots, total[i]);
		assert_int_equal(in_endings, total[i]);
	}
}

TEST(recursion_counts_once)
{
	check_random_stacks(TREE_CALLER_FIRST, 1);
	check_random_stacks(TREE_CALLEE_FIRST, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_are_ordered_and_limited),
		cmocka_unit_test(trees_grow_both_ways),
		cmocka_unit_test(thresholds_are_of_all_samples_or_of_the_parent),
		cmocka_unit_test(folded_paths_are_whole_and_heaviest_first),
		cmocka_unit_test(recursion_counts_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
