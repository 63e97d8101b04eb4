#include <dlfcn.h>
#include <stdio.h>

#include "support/dwarf_fixture.h"

#define ID "5011de00112233445566778899aabbccddeeff00"
#define BY_ID ".build-id/50/11de00112233445566778899aabbccddeeff00"

/* A stripped "bin/program" that links to "program.debug", and "other.debug" of another build. */
static void build(struct fixture *fixture, const char *id)
{
	fixture_run(fixture,
		    "gcc -g -Wl,--build-id=%s first.c program.c -o full; "
		    "gcc -g -O1 -Wl,--build-id first.c program.c -o other; mkdir bin; "
		    "objcopy --only-keep-debug full program.debug; "
		    "objcopy --only-keep-debug other other.debug; "
		    "objcopy -S --add-gnu-debuglink=program.debug full bin/program",
		    id);
}

/* The folder "root" is the symfs, and "cache" the build-id cache. */
static void set_options(struct fixture *fixture, bool remote, char paths[2][128])
{
	snprintf(paths[0], sizeof(paths[0]), "%s/root", fixture->scratch.root);
	snprintf(paths[1], sizeof(paths[1]), "%s/cache", fixture->scratch.root);
	debug_search_destroy(fixture->search);
	assert_ok(debug_search_create(&(struct debug_search_options){ .symfs = paths[0],
								      .build_id_cache = paths[1],
								      .remote = remote },
				      &fixture->notes, &fixture->search));
}

/* Whether a copy of `source` at `place` is what a search for that kind of file returns. */
static bool is_found(struct fixture *fixture, bool debug, const char *source, const char *place)
{
	AUTO_DESTROY(elf_file) struct elf_file *binary = fixture_open(fixture, "bin/program");
	AUTO_DESTROY(elf_file) struct elf_file *model = fixture_open(fixture, source);

	fixture_run(fixture, "install -D %s %s", source, place);
	AUTO_DESTROY(elf_file)
	struct elf_file *found =
		debug ? debug_search_debug_file(fixture->search, "/usr/bin/program",
						&binary->build_id, binary)
		      : debug_search_binary(fixture->search, &binary->build_id);

	fixture_run(fixture, "rm %s", place);
	if (found)
		assert_int_equal(found->size, model->size);
	return found;
}

TEST(debug_files_in_every_place)
{
	static const char *const places[] = {
		"bin/program.debug",
		"bin/.debug/program.debug",
		"root/usr/bin/program.debug",
		"root/usr/lib/debug/usr/bin/program.debug",
		"root/usr/lib/debug/bin/program.debug",
		("root/usr/lib/debug/" BY_ID ".debug"),
		("cache/" BY_ID "/debug"),
	};
	char paths[2][128];

	build(*state, "0x" ID);
	set_options(*state, false, paths);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		assert_true(is_found(*state, true, "program.debug", places[i]));
	assert_true(is_found(*state, true, "full", "cache/" BY_ID "/elf"));
	assert_false(is_found(*state, true, "bin/program", "cache/" BY_ID "/elf"));
	assert_false(is_found(*state, true, "other.debug", places[0]));
	fixture_assert_note(*state, "another build");
	for (size_t i = 1; i < ARRAY_SIZE(places); i++)
		assert_false(is_found(*state, true, "other.debug", places[i]));
}

TEST(checksum_decides_without_a_build_id)
{
	build(*state, "none");
	assert_true(is_found(*state, true, "program.debug", "bin/program.debug"));
	fixture_run(*state, "echo >> program.debug");
	assert_false(is_found(*state, true, "program.debug", "bin/program.debug"));
	fixture_assert_note(*state, "another build");
}

TEST(binaries_need_code_and_the_right_id)
{
	static const char *const places[] = {
		("root/usr/lib/debug/" BY_ID),
		("cache/" BY_ID),
		("cache/" BY_ID "/elf"),
		("cache/" BY_ID "/vdso"),
	};
	char paths[2][128];

	build(*state, "0x" ID);
	set_options(*state, false, paths);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		assert_true(is_found(*state, false, "bin/program", places[i]));
		assert_false(is_found(*state, false, "program.debug", places[i]));
		assert_false(is_found(*state, false, "other", places[i]));
	}
}

TEST(servers_are_asked_only_when_allowed)
{
	struct fixture *fixture = *state;
	char paths[2][128], url[128];

	if (!dlopen("libdebuginfod.so.1", RTLD_LAZY)) {
		print_message("skipped: libdebuginfod is not installed\n");
		skip();
	}
	build(fixture, "0x" ID);
	snprintf(url, sizeof(url), "file://%s/server", fixture->scratch.root);
	setenv("DEBUGINFOD_URLS", url, true);
	setenv("DEBUGINFOD_CACHE_PATH", scratch_path(&fixture->scratch, "downloads"), true);
	set_options(fixture, false, paths);
	assert_false(is_found(fixture, true, "program.debug", "server/buildid/" ID "/debuginfo"));
	set_options(fixture, true, paths);
	assert_true(is_found(fixture, true, "program.debug", "server/buildid/" ID "/debuginfo"));
	assert_true(is_found(fixture, false, "full", "server/buildid/" ID "/executable"));
	fixture_run(fixture, "rm -r downloads/" ID);
	assert_false(is_found(fixture, true, "other.debug", "server/buildid/" ID "/debuginfo"));
	fixture_assert_note(fixture, "another build");
	unsetenv("DEBUGINFOD_URLS");
}

TEST(alt_files_are_verified)
{
	struct fixture *fixture = *state;

	fixture_run(fixture, "mkdir bin; gcc -g first.c program.c -o bin/a; cp bin/a bin/b; "
			     "dwz -m shared -M ../shared bin/a bin/b; ln -s bin/a link");
	AUTO_DESTROY(elf_file) struct elf_file *file = fixture_open(fixture, "link");
	AUTO_DESTROY(elf_file) struct elf_file *alt = debug_search_alt_file(fixture->search, file);

	assert_non_null(alt);
	assert_string_equal(alt->path, scratch_path(&fixture->scratch, "bin/../shared"));
	fixture_run(fixture, "rm shared; gcc -g -Wl,--build-id first.c program.c -o shared");
	assert_null(debug_search_alt_file(fixture->search, file));
	fixture_assert_note(fixture, "another build");
}

TEST(mutated_links)
{
	struct fixture *fixture = *state;
	uint64_t seed = 1;
	size_t hits = 0;

	build(fixture, "0x" ID);
	fixture_run(fixture, "cp *.debug bin");
	AUTO_DESTROY(elf_file) struct elf_file *original = fixture_open(fixture, "bin/program");

	for (size_t i = 0; i < 500; i++) {
		struct elf_file *binary = fixture_mutate(original, ".gnu_debuglink", &seed);
		struct elf_file *found = debug_search_debug_file(fixture->search, binary->path,
								 &binary->build_id, binary);

		if (found)
			assert_string_equal(build_id_format(&found->build_id).text, ID);
		hits += found != NULL;
		elf_file_destroy(found);
		elf_file_destroy(binary);
	}
	assert_in_range(hits, 1, 499);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(debug_files_in_every_place),
		FIXTURE_TEST(checksum_decides_without_a_build_id),
		FIXTURE_TEST(binaries_need_code_and_the_right_id),
		FIXTURE_TEST(servers_are_asked_only_when_allowed),
		FIXTURE_TEST(alt_files_are_verified),
		FIXTURE_TEST(mutated_links),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
