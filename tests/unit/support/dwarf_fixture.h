/* Programs with known DWARF, built by the machine's own compilers. */
#pragma once

#include "image/dwarf/source_index.h"
#include "support/test.h"

/* In program.c, `outer` inlines `middle`, which inlines `leaf`, on these lines. */
enum { LEAF_LINE = 2, MIDDLE_LINE = 3, OUTER_LINE = 4 };

struct fixture {
	struct scratch scratch; /* holds program.c and first.c */
	struct notes notes;
	struct debug_search *search; /* with no options */
};

#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
/* Runs a shell command in the scratch folder. Skips the test if a program is not installed. */
PRINTF_LIKE(2, 3) void fixture_run(struct fixture *fixture, const char *format, ...);
struct elf_file *fixture_open(struct fixture *fixture, const char *name);
/* There is exactly one note, and it contains `text`. */
void fixture_assert_note(struct fixture *fixture, const char *text);
/* A copy of `original` with a few random bytes changed in the section of this name. */
struct elf_file *fixture_mutate(const struct elf_file *original, const char *name, uint64_t *seed);
