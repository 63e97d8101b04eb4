#include "event/probe.h"

#include <stdio.h>

#include "event/tracepoint.h"
#include "event/tracepoint_formats.h"
#include "format/tracing_data.h"
#include "support/elf_builder.h"
#include "support/fake_host.h"

enum { TEXT = 0x401000, UPROBE_TYPE = 9, RETURN_BIT = 3 };

#define EVENTS "sys/kernel/debug/tracing/events/"

static volatile uint16_t watched_pair[3] __attribute__((aligned(4)));

/* Each byte of its code is that byte's distance from the start. */
static struct buffer make_program(void)
{
	static const struct {
		const char *name;
		uint8_t type;
	} functions[] = {
		{ "plain", STT_FUNC },	   { "_ZN2ns3oneEv", STT_FUNC },
		{ "_Z3twoi", STT_FUNC },   { "_Z3twod", STT_FUNC },
		{ "copy@V1", STT_FUNC },   { "copy@@V2", STT_FUNC },
		{ "pick", STT_GNU_IFUNC }, { "_ZN2ns3oneEv.cold", STT_FUNC },
	};
	static const uint8_t code[] = { 0, 1, 2, 3, 4, 5, 6, 7 };
	struct elf_builder builder = { .machine = EM_X86_64 };
	uint16_t section = elf_builder_code(&builder, ".text", TEXT, code, sizeof(code))->index;

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		elf_builder_symbol(&builder, SHT_SYMTAB, functions[i].name,
				   (uint8_t)GELF_ST_INFO(STB_GLOBAL, functions[i].type), section,
				   TEXT + i, 1);
	return elf_builder_finish(&builder);
}

static struct error *place(struct fake_host *fake, const char *function, bool on_return,
			   uint8_t *byte)
{
	CLEANUP(arena_deinit) struct arena names = { 0 };
	AUTO_BUFFER struct buffer program = make_program();
	struct perf_event_attr attr = { 0 };

	scratch_write_text(&fake->scratch, UPROBE_PMU "/type", "9\n");
	scratch_write_text(&fake->scratch, UPROBE_PMU "/format/retprobe", "config:3\n");
	const char *path = scratch_write(&fake->scratch, "program", program.data, program.size);

	TRY(probe_on_function(&fake->host, path, function, on_return, &names, &attr));
	assert_int_equal(attr.type, UPROBE_TYPE);
	assert_int_equal(attr.config, on_return ? BIT(RETURN_BIT) : 0);
	assert_in_range(attr.probe_offset, 1, program.size - 1);
	*byte = program.data[attr.probe_offset];
	return NULL;
}

static void functions_are_found_by_any_name(void **state)
{
	static const char *const names[] = { "plain",	"ns::one", "_Z3twoi",
					     "_Z3twod", "copy@V1", "copy" };
	uint8_t byte = UINT8_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_ok(place(*state, names[i], i % 2, &byte));
		assert_int_equal(byte, i);
	}
}

static void refusals_say_what_to_do(void **state)
{
	uint8_t byte;

	assert_fails(place(*state, "two", false, &byte), "_Z3twoi at 0x401002, _Z3twod");
	assert_fails(place(*state, "ns::on", false, &byte), "did you mean 'ns::one'?");
	assert_fails(place(*state, "pick", false, &byte), "indirect function");
	assert_fails(place(*state, "0x999999", false, &byte), "not the offset of any code");
}

TEST(variables_are_found_in_a_running_process)
{
	struct perf_event_attr attr = { 0 };
	struct event event = { .variable = "watched_pair" };

	assert_ok(probe_locate_variable(&host_native, getpid(), &event, &attr));
	assert_int_equal(attr.bp_addr, (uintptr_t)watched_pair);
	assert_int_equal(attr.bp_len, 4);

	/* In the C library, with a length that was given. */
	event.variable = "_IO_2_1_stdin_";
	attr.bp_len = 1;
	assert_ok(probe_locate_variable(&host_native, getpid(), &event, &attr));
	assert_int_equal(attr.bp_addr, (uintptr_t)stdin);
	assert_int_equal(attr.bp_len, 1);
}

static void write_tracefs(struct scratch *scratch)
{
	scratch_write_text(scratch, EVENTS "enable", "0\n");
	scratch_write_text(scratch, EVENTS "sched/enable", "0\n");
	scratch_write_text(scratch, EVENTS "sched/wake/id", "12\n");
	scratch_write_text(scratch, EVENTS "sched/switch/id", "11\n");
	scratch_write_text(scratch, EVENTS "irq/entry/id", "13\n");
	scratch_write_text(scratch, EVENTS "irq/entry/format", "name: entry\nID: 13\n");
}

static void tracepoints_match_globs(void **state)
{
	struct fake_host *fake = *state;
	CLEANUP(arena_deinit) struct arena names = { 0 };
	AUTO_VECTOR tracepoint_vector found = { 0 };

	assert_fails(tracepoints_find(&fake->host, "*", "*", &names, &found), "tracefs");
	write_tracefs(&fake->scratch);
	assert_ok(tracepoints_find(&fake->host, "none", "*", &names, &found));
	assert_ok(tracepoints_find(&fake->host, "*", "*[eh]", &names, &found));
	assert_int_equal(found.count, 2);
	assert_string_equal(found.items[0].name, "sched:switch");
	assert_int_equal(found.items[0].id, 11);
	assert_string_equal(found.items[1].name, "sched:wake");
}

static void formats_are_found_for_renamed_events(void **state)
{
	struct fake_host *fake = *state;
	CLEANUP(recording_deinit) struct recording recording = { 0 };
	CLEANUP(tracing_data_deinit) struct tracing_data data = { 0 };
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = 13 };
	struct recorded_event *event;

	write_tracefs(&fake->scratch);
	assert_ok(event_set_add(&recording.events, &attr, &event));
	assert_ok(recorded_event_set_name(event, "mine"));
	assert_ok(tracepoint_formats_record(&fake->host, &recording));
	assert_ok(tracing_data_decode(recording.tracing_data, &data));
	assert_int_equal(data.formats.count, 1);
	assert_string_equal(data.formats.items[0].system, "irq");
	assert_string_equal(event->name, "mine");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_HOST_TEST(functions_are_found_by_any_name),
		FAKE_HOST_TEST(refusals_say_what_to_do),
		cmocka_unit_test(variables_are_found_in_a_running_process),
		FAKE_HOST_TEST(tracepoints_match_globs),
		FAKE_HOST_TEST(formats_are_found_for_renamed_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
