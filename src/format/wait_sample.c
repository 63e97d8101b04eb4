#include "format/wait_sample.h"

#include "format/record_encode.h"

const struct recorded_event *wait_event_of(const struct event_set *events)
{
	vector_for_each (event, &events->list)
		if (attr_is_of_waits(&(*event)->attr))
			return *event;
	return NULL;
}

struct perf_event_attr wait_attr_from(const struct perf_event_attr *switches, bool has_wakeups)
{
	struct perf_event_attr attr = *switches;

	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	attr.config1 = has_wakeups ? WAITS_HAVE_WAKEUPS : 0;
	attr.sample_period = 1;
	attr.sample_type &= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CGROUP;
	attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			    PERF_SAMPLE_WEIGHT;
	attr.sample_regs_user = 0;
	attr.exclude_callchain_user = 0;
	return attr;
}

void wait_sample_encode(struct buffer *buffer, const struct perf_event_attr *attr,
			const struct sample *sample)
{
	size_t start = record_begin(buffer, PERF_RECORD_SAMPLE, sample->misc);

	buffer_add_u64(buffer, sample->id);
	buffer_add_u64(buffer, sample->ip);
	buffer_add_u32(buffer, sample->pid);
	buffer_add_u32(buffer, sample->tid);
	buffer_add_u64(buffer, sample->time);
	buffer_add_u32(buffer, sample->cpu);
	buffer_add_u32(buffer, 0);
	buffer_add_u64(buffer, sample->period);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		buffer_add_u64(buffer, sample->callchain.count);
		buffer_add(buffer, sample->callchain.data,
			   sample->callchain.count * sizeof(uint64_t));
	}
	buffer_add_u64(buffer, sample->weight);
	if (attr->sample_type & PERF_SAMPLE_CGROUP)
		buffer_add_u64(buffer, sample->cgroup);
	record_end(buffer, start);
}

const char *run_state_name(enum run_state state)
{
	static const char *const names[] = { "running", "blocked", "runnable" };

	return names[state];
}

const char *no_stack_name(uint64_t address)
{
	static const char *const names[] = { "[blocked]", "[runnable]", "[blocked before attach]" };

	return address - NO_STACK_BLOCKED < ARRAY_SIZE(names) ? names[address - NO_STACK_BLOCKED]
							      : NULL;
}
