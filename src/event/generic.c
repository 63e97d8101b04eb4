#include "event/generic.h"

#include <linux/hw_breakpoint.h>
#include <string.h>

#include "event/cache.h"

#define HARDWARE(id) TOOL_NONE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) TOOL_NONE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
/* The attr is harmless if something opens it all the same. */
#define TOOL(id) TOOL_##id, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY

static const struct generic_event events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES),
	  "Clock cycles while the core was not halted" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions that were completed" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES),
	  "Accesses to a cache, usually the last level" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "Those cache references that missed" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS),
	  "Branches that were completed" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches that were predicted wrongly" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Cycles of the bus clock" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles in which no instruction was ready to issue" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles spent waiting for data or an execution unit" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES),
	  "Cycles at a fixed rate, whatever the frequency" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Nanoseconds by each CPU's timer" },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Nanoseconds that the task was on a CPU" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults of any kind" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a task left a CPU" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS),
	  "Times that a task moved to another CPU" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for storage" },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS),
	  "Unaligned accesses that the kernel completed" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS),
	  "Instructions that the kernel emulated" },
	{ "dummy", NULL, SOFTWARE(DUMMY),
	  "Counts nothing; carries only records about tasks and mappings" },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT), "Records that a BPF program writes" },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES),
	  "Context switches to a task of another cgroup" },
	{ "duration_time", NULL, TOOL(DURATION), "Nanoseconds of wall time" },
	{ "user_time", NULL, TOOL(USER_TIME), "Nanoseconds that the workload ran in user mode" },
	{ "system_time", NULL, TOOL(SYSTEM_TIME),
	  "Nanoseconds that the workload ran in the kernel" },
};

const struct generic_event *generic_event_at(size_t index)
{
	return index < ARRAY_SIZE(events) ? &events[index] : NULL;
}

const struct generic_event *generic_event_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (!strcmp(name, events[i].name) ||
		    (events[i].alias && !strcmp(name, events[i].alias)))
			return &events[i];
	return NULL;
}

static const char *name_of_watchpoint(const struct perf_event_attr *attr, const char *level,
				      struct arena *arena)
{
	return arena_printf(arena, "mem:0x%llx/%llu:%s%s%s%s", attr->bp_addr, attr->bp_len,
			    attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			    attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			    attr->bp_type & HW_BREAKPOINT_X ? "x" : "", level);
}

const char *generic_name_of(const struct perf_event_attr *attr, struct arena *arena)
{
	const char *level = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
	bool names_core_type = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint64_t config = names_core_type ? (uint32_t)attr->config : attr->config;
	struct cache_event cache;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (attr->type == events[i].type && config == events[i].config)
			return arena_printf(arena, "%s%s", events[i].name, level);
	if (attr->type == PERF_TYPE_HW_CACHE && cache_event_of(config, &cache))
		return arena_printf(arena, "%s%s", cache.name, level);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return name_of_watchpoint(attr, level, arena);
	if (attr->type == PERF_TYPE_RAW)
		return arena_printf(arena, "r%llx%s", attr->config, level);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return arena_printf(arena, "tracepoint/config=%llu/%s", attr->config,
				    *level ? level + 1 : "");
	return arena_printf(arena, "type%u/config=0x%llx/%s", attr->type, attr->config,
			    *level ? level + 1 : "");
}

bool generic_raw_code(const char *name, uint64_t *code)
{
	if (*name != 'r')
		return false;
	const char *digits = name + (strncmp(name, "r0x", 3) ? 1 : 3);
	size_t count = strspn(digits, "0123456789abcdefABCDEF");

	if (!count || count > 16 || digits[count])
		return false;
	*code = strtoull(digits, NULL, 16);
	return true;
}
