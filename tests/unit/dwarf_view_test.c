#include "image/dwarf/dwarf_view.h"

#include "support/dwarf_fixture.h"

TEST(frames_come_alone)
{
	struct dwarf_view view;
	Dwarf_Frame *frame = NULL;

	fixture_run(*state, "gcc -g -fno-asynchronous-unwind-tables -fno-unwind-tables -nostdlib "
			    "-Wl,-e,first first.c -o program; "
			    "objcopy --compress-debug-sections=zstd program");
	struct elf_file *file = fixture_open(*state, "program");
	uint64_t entry = file->header.e_entry;

	assert_ok(dwarf_view_init(&view, file, DWARF_FRAMES));
	elf_file_destroy(file);
	assert_int_equal(dwarf_cfi_addrframe(dwarf_getcfi(view.dwarf), entry, &frame), 0);
	assert_int_equal(dwarf_frame_info(frame, NULL, NULL, NULL),
			 ARCH_NATIVE == ARCH_X86_64 ? 16 : 30);
	assert_null(view.sections.contents[DEBUG_INFO].data);
	free(frame);
	dwarf_view_deinit(&view);
}

TEST(absent_parts_give_no_dwarf)
{
	struct dwarf_view view = { 0 };

	dwarf_view_deinit(&view);
	fixture_run(*state, "gcc -s first.c program.c -o program");
	AUTO_DESTROY(elf_file) struct elf_file *file = fixture_open(*state, "program");

	assert_ok(dwarf_view_init(&view, file, DWARF_FRAMES));
	assert_null(view.dwarf);
	assert_ok(dwarf_view_init(&view, file, DWARF_SOURCES));
	assert_null(view.dwarf);
}

TEST(sections_beyond_the_file_are_refused)
{
	struct dwarf_view view;

	fixture_run(*state, "gcc -g first.c program.c -o program");
	AUTO_DESTROY(elf_file) struct elf_file *file = fixture_open(*state, "program");

	elf_file_section(file, ".debug_str")->header.sh_size = file->size;
	assert_fails(dwarf_view_init(&view, file, DWARF_SOURCES), "cut short");
	assert_null(view.sections.contents[DEBUG_INFO].data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(frames_come_alone),
		FIXTURE_TEST(absent_parts_give_no_dwarf),
		FIXTURE_TEST(sections_beyond_the_file_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
