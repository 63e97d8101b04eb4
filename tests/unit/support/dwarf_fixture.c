#include "support/dwarf_fixture.h"

#include <sys/wait.h>

#include "base/file.h"

enum { COMMAND_NOT_FOUND = 127 };

/* `unused` is so long that, once the linker has moved it to address 0, it overlaps the rest. */
static const char program[] =
	"volatile int sink;\n"
	"static inline __attribute__((always_inline)) void leaf(void) { sink = 1; }\n"
	"static inline __attribute__((always_inline)) void middle(void) { leaf(); sink = 2; }\n"
	"__attribute__((noinline)) void outer(void) { middle(); if (sink) middle(); }\n"
	"void unused(void) { __asm__ volatile(\".skip 65536\"); sink = 3; }\n"
	"int first(int); int main(void) { outer(); return first(sink); }\n";

/* Linked first, so that the offsets of program.c in shared sections are not zero. */
static const char first[] =
	"static inline int step(int n) { return n > 9 ? n / 7 : n * n; }\n"
	"__attribute__((noinline))\n"
	"int first(int n) { int sum = 0; while (n--) sum += step(n + sum); return sum; }\n";

int fixture_set_up(void **state)
{
	struct fixture *fixture = test_calloc(1, sizeof(*fixture));

	scratch_create(&fixture->scratch);
	scratch_write_text(&fixture->scratch, "program.c", program);
	scratch_write_text(&fixture->scratch, "first.c", first);
	assert_ok(debug_search_create(&(struct debug_search_options){ 0 }, &fixture->notes,
				      &fixture->search));
	*state = fixture;
	return 0;
}

int fixture_tear_down(void **state)
{
	struct fixture *fixture = *state;

	debug_search_destroy(fixture->search);
	notes_deinit(&fixture->notes);
	scratch_remove(&fixture->scratch);
	test_free(fixture);
	return 0;
}

void fixture_run(struct fixture *fixture, const char *format, ...)
{
	struct buffer command = { 0 };
	va_list arguments;

	buffer_printf(&command, "set -e; cd %s; ", fixture->scratch.root);
	va_start(arguments, format);
	buffer_vprintf(&command, format, arguments);
	va_end(arguments);
	int status = system(buffer_string(&command));

	buffer_deinit(&command);
	if (WIFEXITED(status) && WEXITSTATUS(status) == COMMAND_NOT_FOUND) {
		print_message("skipped: the program named above is not installed\n");
		skip();
	}
	assert_int_equal(status, 0);
}

struct elf_file *fixture_open(struct fixture *fixture, const char *name)
{
	struct elf_file *file = NULL;

	assert_ok(elf_file_open(scratch_path(&fixture->scratch, name), &file));
	return file;
}

void fixture_assert_note(struct fixture *fixture, const char *text)
{
	assert_int_equal(notes_count(&fixture->notes), 1);
	if (!strstr(notes_at(&fixture->notes, 0), text))
		fail_msg("expected '%s' in '%s'", text, notes_at(&fixture->notes, 0));
}

struct elf_file *fixture_mutate(const struct elf_file *original, const char *name, uint64_t *seed)
{
	const struct elf_section *section = elf_file_section(original, name);
	uint8_t *copy = malloc(original->size);
	struct elf_file *file = NULL;

	assert_non_null(section);
	assert_true(file_read_at(original->fd, copy, original->size, 0));
	for (uint64_t left = 1 + random_next(seed) % 4; left; left--) {
		uint64_t at = random_next(seed) % section->header.sh_size;

		copy[section->header.sh_offset + at] = (uint8_t)random_next(seed);
	}
	assert_ok(elf_file_from_memory(copy, original->size, original->path, &file));
	return file;
}
