#include "cli/target_options.h"

#include "base/output.h"
#include "base/text.h"
#include "host/cpus.h"

static struct error *parse_cpus(void *field, const char *value, UNUSED struct arena *arena)
{
	return *value ? cpus_parse(value, field) : error_new("the list is empty");
}

#define TARGET(member) offsetof(struct targets, member)

const struct option target_options[] = {
	{ 'p', "pid", "PIDS", "measure these running processes, with their threads and children",
	  parse_ids, TARGET(pids) },
	{ 't', "tid", "TIDS", "measure only these running threads", parse_ids, TARGET(tids) },
	{ 'a', "all-cpus", NULL, "measure everything on every CPU", parse_true, TARGET(all_cpus) },
	{ 'C', "cpu", "CPUS", "measure everything on these CPUs, such as 0-3,8", parse_cpus,
	  TARGET(cpus) },
	{ 'i', "no-inherit", NULL, "leave out threads and children that start later", parse_true,
	  TARGET(without_children) },
	{ 0 },
};

struct error *target_options_check(const struct targets *targets, bool has_workload)
{
	if (!has_workload && !targets_exist_already(targets))
		return error_new(
			"name a program to run, after '--', or a target such as -p PID or -a");
	if (targets_are_tasks(targets) && targets_are_cpus(targets))
		return error_new("-p and -t do not go with -a or -C");
	return NULL;
}

static struct error *parse_events(void *field, const char *value, UNUSED struct arena *arena)
{
	return event_list_parse(field, value);
}

static struct error *parse_filter(void *field, const char *value, UNUSED struct arena *arena)
{
	return event_list_set_filter(field, value);
}

#define EVENT(member) offsetof(struct event_settings, member)

const struct option event_options[] = {
	{ 'e', "event", "EVENTS", "the events, such as cycles:u,faults; 'sonde list' shows them",
	  parse_events, EVENT(list) },
	{ 0, "filter", "CONDITION", "for the tracepoints of the -e before it, such as 'fd == 1'",
	  parse_filter, EVENT(list) },
	{ 'v', "verbose", NULL, "print each event's perf_event_attr", parse_true, EVENT(verbose) },
	{ 0 },
};

void event_options_show(const struct event *event, const struct perf_event_attr *attr)
{
	struct output output = { .fd = STDERR_FILENO };

	text_add_escaped(&output.text, event->name);
	buffer_add_string(&output.text, "\nperf_event_attr:\n");
	event_describe(event, attr, &output.text);
	buffer_add_string(&output.text,
			  "------------------------------------------------------------\n");
	error_destroy(output_finish(&output));
}
