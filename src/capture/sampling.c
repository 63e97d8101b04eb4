#include "capture/sampling.h"

#include "format/registers.h"

enum {
	SMALLEST_WANTED_RING = 512 * KIB,
	LARGEST_WANTED_RING = 32 * MIB,
	ALL_RINGS_LIMIT = 512 * MIB,
	LARGEST_WATERMARK = 2 * MIB,
	/* With fewer, a short delay of the reader loses samples. */
	FEWEST_SAMPLES_IN_RING = 8,
	SAMPLE_SIZE_WITHOUT_STACK = 512,
};

static void apply_common(bool identify, struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->disabled = attr->enable_on_exec = attr->inherit = 1;
	attr->sample_id_all = attr->watermark = attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	if (identify)
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
}

static uint32_t wanted_stack_size(const struct sampling *sampling)
{
	if (sampling->stack_mode == STACKS_UNWIND)
		return sampling->stack_size ?: UNWIND_STACK_SIZE;
	if (sampling->stack_mode == STACKS_DWARF)
		return sampling->stack_size ?: DEFAULT_DWARF_STACK_SIZE;
	return 0;
}

void sampling_apply(const struct sampling *sampling, bool identify, struct perf_event_attr *attr)
{
	apply_common(identify, attr);
	attr->sample_type |= PERF_SAMPLE_IP;
	attr->freq = !sampling->period;
	attr->sample_period = sampling->period ?: sampling->frequency;
	/* With this field, software events ignore a fixed period and sample every time. */
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (sampling->data_addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (sampling->stack_mode != STACKS_NONE) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->sample_max_stack = (uint16_t)sampling->max_depth;
	}
	attr->sample_stack_user = wanted_stack_size(sampling);
	if (attr->sample_stack_user) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = registers_sample_mask(ARCH_NATIVE);
	}
	/* Our own unwinder uses the kernel's frame-pointer walk where the copied stack ends. */
	attr->exclude_callchain_user = sampling->stack_mode == STACKS_DWARF;
}

struct perf_event_attr sampling_sideband_attr(const struct sampling *sampling, bool identify)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		/* perf's unwinder finds its tables through mappings that are not executable. */
		.mmap_data = sampling->data_addresses || sampling->stack_mode == STACKS_DWARF,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
	};

	apply_common(identify, &attr);
	return attr;
}

void sampling_fit_ring(const struct sampling *sampling, size_t ring_size,
		       struct perf_event_attr *attr)
{
	attr->wakeup_watermark = (uint32_t)MIN(ring_size / 4, LARGEST_WATERMARK);
	if (attr->sample_stack_user && sampling->stack_mode == STACKS_UNWIND &&
	    !sampling->stack_size)
		attr->sample_stack_user =
			(uint32_t)MIN(UNWIND_STACK_SIZE, ring_size / FEWEST_SAMPLES_IN_RING);
}

size_t sampling_wanted_ring_size(const struct sampling *sampling, size_t events, size_t cpus)
{
	/* Room for a tenth of a second. A fixed period can mean any rate, so assume a high one. */
	uint64_t rate = sampling->period ? 100000 : sampling->frequency;
	uint64_t wanted =
		rate / 10 * events * (wanted_stack_size(sampling) + SAMPLE_SIZE_WITHOUT_STACK);
	size_t size = SMALLEST_WANTED_RING;

	while (size < wanted && size < LARGEST_WANTED_RING && 2 * size * cpus <= ALL_RINGS_LIMIT)
		size *= 2;
	return size;
}
