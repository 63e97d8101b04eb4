/* Stands in for libFuzzer: runs the inputs that once failed, for the sanitizers to judge. */
#include "base/file.h"
#include "sandbox.h"

static void open_inside_and_outside(struct fake_host *fake, struct bytes input)
{
	AUTO_BUFFER struct buffer text = { 0 };

	assert_ok(file_read_all(sandbox_write(fake, "inside", input), KIB, &text));
	assert_string_equal(buffer_string(&text), "ok");
	assert_fails(file_read_all("/proc/self/stat", MIB, &text), "No such file");
	assert_fails(
		file_read_all(scratch_path(&fake->scratch, "../../proc/self/stat"), MIB, &text),
		"No such file");
}

TEST(only_the_scratch_folder_can_be_opened)
{
	sandbox_run(open_inside_and_outside, (struct bytes){ (const uint8_t *)"ok", 2 });
}

static void rerun(void **state)
{
	AUTO_BUFFER struct buffer input = { 0 };

	assert_ok(file_read_all(*state, MIB, &input));
	LLVMFuzzerTestOneInput(input.data, input.size);
}

int main(int count, char **paths)
{
	AUTO_FREE struct CMUnitTest *tests = calloc((size_t)count, sizeof(*tests));

	if (!tests)
		return 1;
	tests[0] = (struct CMUnitTest)cmocka_unit_test(only_the_scratch_folder_can_be_opened);
	for (int i = 1; i < count; i++)
		tests[i] = (struct CMUnitTest){ path_basename(paths[i]), rerun,
						.initial_state = paths[i] };
	return _cmocka_run_group_tests("findings", tests, (size_t)count, NULL, NULL);
}
