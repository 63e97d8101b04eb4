/* Seeded texts of the event grammar, against a model of what they mean. */
#include <inttypes.h>

#include "event/event_list.h"
#include "support/pmu_trees.h"

enum { MOST_EVENTS = 12 };

struct expected {
	uint32_t type;
	uint64_t config, period;
	size_t leader;
	unsigned own, of_group; /* bits of `letters` */
};

struct model {
	uint64_t seed;
	struct buffer text;
	struct expected events[MOST_EVENTS];
	size_t count;
};

static const char letters[] = "ukhGHpDI";

enum {
	USER = 1,
	KERNEL = 2,
	HYPERVISOR = 4,
	GUEST = 8,
	HOST = 16,
	PRECISE = 32,
	PINNED = 64,
	BUSY = 128
};

static uint64_t below(struct model *model, uint64_t limit)
{
	return (random_next(&model->seed) >> 8) % limit;
}

static unsigned add_modifiers(struct model *model, bool needs_colon)
{
	uint64_t chosen = below(model, 256), turn = below(model, 8);

	chosen &= below(model, 3) ? below(model, 256) : 0;
	if (chosen && (needs_colon || below(model, 2)))
		buffer_add_char(&model->text, ':');
	for (uint64_t i = turn; i < turn + 8; i++)
		if (chosen & BIT(i % 8))
			buffer_add_char(&model->text, letters[i % 8]);
	return (unsigned)chosen;
}

static void add_event(struct model *model, size_t leader)
{
	struct expected event = { .type = PERF_TYPE_RAW, .leader = leader };
	uint64_t form = below(model, 4), number = below(model, 4096), mask = below(model, 256);

	if (form == 0) {
		event.config = random_next(&model->seed);
		buffer_printf(&model->text, "r%" PRIx64, event.config);
	} else if (form == 1) {
		event.type = PERF_TYPE_HW_CACHE;
		event.config = 3 | (number & 1) << 8 | (mask & 1) << 16;
		buffer_printf(&model->text, "dTLB-%s%s", number & 1 ? "store" : "load",
			      mask & 1 ? "-misses" : "s");
	} else if (form == 2) {
		event.type = PERF_TYPE_SOFTWARE;
		event.config = PERF_COUNT_SW_PAGE_FAULTS;
		event.period = number + 1;
		buffer_printf(&model->text, "faults/period=%" PRIu64 "/", event.period);
	} else {
		event.config = number % 256 | number / 256 << 32 | mask << 8 | (mask & 1) << 23;
		buffer_printf(&model->text, "cpu/umask=%" PRIu64 "%s,event=0x%" PRIx64 "/", mask,
			      mask & 1 ? ",inv" : "", number);
	}
	event.own = add_modifiers(model, form < 2);
	model->events[model->count++] = event;
}

static void generate(struct model *model)
{
	model->count = model->text.size = 0;
	for (uint64_t items = 1 + below(model, 4); items--;) {
		size_t leader = model->count, members = below(model, 4);

		for (size_t i = 0; i < MAX(members, 1); i++) {
			buffer_add_string(&model->text, i ? "," : members ? "{" : "");
			add_event(model, leader);
		}
		buffer_add_string(&model->text, members ? "}" : "");
		unsigned of_group = members ? add_modifiers(model, true) : 0;

		for (size_t i = leader; i < model->count; i++)
			model->events[i].of_group =
				i == leader ? of_group : of_group & ~(unsigned)PINNED;
		buffer_add_string(&model->text, items ? "," : "");
	}
}

static void check_event(const struct event *event, const struct expected *expected)
{
	unsigned all = expected->own | expected->of_group;
	bool levels = all & (USER | KERNEL | HYPERVISOR), guests = all & (GUEST | HOST);
	struct perf_event_attr attr = { .type = expected->type,
					.config = expected->config,
					.sample_period = expected->period };

	attr.exclude_user = levels && !(all & USER);
	attr.exclude_kernel = levels && !(all & KERNEL);
	attr.exclude_hv = levels && !(all & HYPERVISOR);
	attr.exclude_host = guests && !(all & HOST);
	attr.exclude_guest = guests ? !(all & GUEST) : !expected->own || (all & (USER | PRECISE));
	attr.precise_ip = (expected->own / PRECISE % 2 + expected->of_group / PRECISE % 2) & 3;
	attr.pinned = (all & PINNED) != 0;
	attr.exclude_idle = (all & BUSY) != 0;
	assert_memory_equal(&event->attr, &attr, sizeof(attr));
	assert_int_equal(event->leader, expected->leader);
}

TEST(valid_texts_mean_what_the_model_says)
{
	struct model model = { .seed = 1 };

	pmu_tree_amd(*state);
	for (int round = 0; round < 1000; round++) {
		CLEANUP(event_list_deinit) struct event_list list = { .host = *state };

		generate(&model);
		assert_ok(event_list_parse(&list, buffer_string(&model.text)));
		assert_int_equal(list.events.count, model.count);
		for (size_t i = 0; i < model.count; i++)
			check_event(&list.events.items[i], &model.events[i]);
	}
	buffer_deinit(&model.text);
}

static void check_links(const struct event_list *list)
{
	const struct event *events = list->events.items;

	for (size_t i = 0; i < list->events.count; i++) {
		assert_true(events[i].name && events[i].base && events[i].first <= i);
		assert_string_equal(events[i].name, events[events[i].first].name);
		assert_true(events[i].leader == i ||
			    (i && events[i].leader == events[i - 1].leader));
	}
}

TEST(damaged_texts_are_blamed_within_themselves)
{
	static const char noise[] = ",{}/:='\"*?[. 0xrpu-\xff";
	static const char *const endings[] = { "", ",mem:0x10/8:rw:u", ",{imc/event=1/,cs,cycles}",
					       ",uprobe:/absent:a::b:u", ",cs/name='a'/" };
	struct model model = { .seed = 2 };
	size_t refused = 0, rounds = 1000;

	pmu_tree_amd(*state);
	pmu_tree_uncore(*state);
	pmu_tree_hybrid(*state);
	for (size_t round = 0; round < rounds; round++) {
		CLEANUP(event_list_deinit) struct event_list list = { .host = *state };

		generate(&model);
		buffer_add_string(&model.text, endings[below(&model, ARRAY_SIZE(endings))]);
		size_t at = below(&model, model.text.size);

		if (below(&model, 4))
			model.text.data[at] = (uint8_t)noise[below(&model, sizeof(noise) - 1)];
		else
			model.text.size = at;
		const char *text = buffer_string(&model.text);
		AUTO_DESTROY(error) struct error *error = event_list_parse(&list, text);

		check_links(&list);
		assert_int_equal(error != NULL, list.events.count == 0);
		if (!error)
			continue;
		refused++;
		assert_string_equal(error->source, text);
		/* Only a text that stops short may be blamed at its end. */
		assert_true(error->position < strlen(text) || !*text ||
			    strchr(",{/:= ", text[strlen(text) - 1]) ||
			    strstr(error->message, "expected") || strstr(error->message, "needs"));
	}
	assert_in_range(refused, rounds / 2, rounds - 20);
	buffer_deinit(&model.text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAKE_HOST_TEST(valid_texts_mean_what_the_model_says),
		FAKE_HOST_TEST(damaged_texts_are_blamed_within_themselves),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
