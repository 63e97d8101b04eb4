#include "capture/capture.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "capture/opener.h"
#include "host/cpus.h"
#include "host/permissions.h"

enum { SMALLEST_RING = 32 * KIB, LARGEST_SIDEBAND_RING = 256 * KIB };

static const struct event cycles = {
	.name = "cycles",
	.attr = { .type = PERF_TYPE_HARDWARE,
		  .config = PERF_COUNT_HW_CPU_CYCLES,
		  .exclude_guest = 1 },
};
static const struct event cpu_clock = {
	.name = "cpu-clock",
	.attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK },
};
static const struct event sideband_event = { .name = "perf events" };

/* The state of capture_init. */
struct setup {
	struct capture *capture;
	const struct host *host;
	struct sampling sampling;
	pid_t pid;
	u32_vector cpus;
	bool identify;
	struct notes *notes;
};

static int negotiate(const struct setup *setup, const struct event *event,
		     struct perf_event_attr *attr)
{
	struct open_target target = { setup->pid, (int)setup->cpus.items[0] };
	AUTO_CLOSE int fd = opener_negotiate(setup->host, event, target, attr);

	return fd < 0 ? errno : 0;
}

static struct error *add_event(struct setup *setup, const struct event *event)
{
	struct perf_event_attr attr = event->attr;
	AUTO_BUFFER struct buffer name = { 0 };
	struct recorded_event *added;

	sampling_apply(&setup->sampling, setup->identify, &attr);
	int number = negotiate(setup, event, &attr);

	if (event == &cycles && opener_is_unsupported(number)) {
		notes_add(setup->notes, "no hardware counter can sample here, so the event is "
					"cpu-clock instead of cycles");
		return add_event(setup, &cpu_clock);
	}
	if (number)
		return opener_explain(setup->host, event, &attr, number);
	buffer_add_string(&name, event->name);
	if (attr.exclude_kernel && !event->attr.exclude_kernel) {
		setup->capture->kernel_hidden = true;
		buffer_add_string(&name, strchr(event->name, ':') ? "u" : ":u");
	}
	TRY(event_set_add(&setup->capture->events, &attr, &added));
	return recorded_event_set_name(added, buffer_string(&name));
}

static struct error *choose_attrs(struct setup *setup, const struct event_list *list)
{
	struct capture *capture = setup->capture;

	capture->sideband = sampling_sideband_attr(&setup->sampling, setup->identify);
	int number = negotiate(setup, &sideband_event, &capture->sideband);

	if (number)
		return opener_explain(setup->host, &sideband_event, &capture->sideband, number);
	if (!list->events.count)
		TRY(add_event(setup, &cycles));
	vector_for_each (event, &list->events)
		TRY(add_event(setup, event));
	if (capture->kernel_hidden)
		notes_add(setup->notes,
			  "time in the kernel is hidden, because kernel.perf_event_paranoid is %d; "
			  "set it to 1 or run as root to see it",
			  permissions_read(setup->host).paranoid);
	return NULL;
}

static void close_all(struct capture *capture)
{
	for (size_t kind = 0; kind < RING_KINDS; kind++) {
		vector_for_each (ring, &capture->rings[kind])
			ring_unmap(ring, capture->host);
		vector_for_each (fd, &capture->descriptors[kind])
			close(*fd);
		vector_deinit(&capture->rings[kind]);
		vector_deinit(&capture->descriptors[kind]);
	}
	vector_for_each (event, &capture->events.list)
		(*event)->ids.count = 0;
	map_deinit(&capture->events.by_id);
}

/* Opens one descriptor. The first of each kind on a CPU maps the ring that the others join. */
static struct error *open_on_cpu(struct setup *setup, struct recorded_event *event,
				 enum ring_kind kind, size_t cpu_index, size_t ring_size)
{
	struct capture *capture = setup->capture;
	const struct host *host = setup->host;
	struct perf_event_attr *attr = kind == RING_SIDEBAND ? &capture->sideband : &event->attr;
	uint64_t id;

	sampling_fit_ring(&setup->sampling, ring_size, attr);
	TRY_ALLOC(
		vector_reserve(&capture->descriptors[kind], capture->descriptors[kind].count + 1));
	TRY_ALLOC(vector_extend(&capture->rings[kind], cpu_index + 1));

	struct ring *ring = &capture->rings[kind].items[cpu_index];
	int fd = host->open_event(host, attr, setup->pid, (int)setup->cpus.items[cpu_index], -1, 0);

	if (fd < 0)
		return opener_explain(host, &(struct event){ .name = event->name }, attr, errno);
	TRY_ALLOC(vector_push(&capture->descriptors[kind], fd));
	if (!ring->control && !ring_map(ring, host, fd, ring_size))
		return error_system(errno, "cannot map a ring of %s", text_size(ring_size).text);
	if ((ring->fd != fd &&
	     host->control(host, fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring->fd)) ||
	    host->control(host, fd, PERF_EVENT_IOC_ID, (uintptr_t)&id))
		return error_system(errno, "cannot connect %s to its ring", event->name);
	return event_set_add_id(&capture->events, event, id);
}

static struct error *open_all(struct setup *setup, size_t ring_size)
{
	struct event_set *events = &setup->capture->events;
	size_t sideband_size = MAX(MIN(ring_size / 8, LARGEST_SIDEBAND_RING),
				   MAX((size_t)SMALLEST_RING, (size_t)getpagesize()));

	for (size_t cpu = 0; cpu < setup->cpus.count; cpu++) {
		vector_for_each (event, &events->list)
			TRY(open_on_cpu(setup, *event, RING_SAMPLES, cpu, ring_size));
		TRY(open_on_cpu(setup, events->list.items[0], RING_SIDEBAND, cpu, sideband_size));
	}
	return NULL;
}

/* How much memory may be locked depends on the user's other profilers too, so we ask by trying. */
static struct error *open_largest_rings(struct setup *setup)
{
	const struct sampling *sampling = &setup->sampling;
	size_t size =
		sampling->ring_size
			?: sampling_wanted_ring_size(sampling, setup->capture->events.list.count,
						     setup->cpus.count);

	for (;; size /= 2) {
		struct error *error = open_all(setup, size);

		if (!error || (error->number != EPERM && error->number != ENOMEM))
			return error;
		if (sampling->ring_size || size <= MAX(SMALLEST_RING, (size_t)getpagesize())) {
			if (error->number == ENOMEM)
				return error_wrap(error, "use a smaller -m");
			error_destroy(error);
			return permissions_explain_locked_memory(setup->host,
								 size * setup->cpus.count);
		}
		error_destroy(error);
		close_all(setup->capture);
	}
}

static struct error *check_stack_fits(const struct setup *setup)
{
	const struct sampling *sampling = &setup->sampling;
	size_t stack_size = setup->capture->events.list.items[0]->attr.sample_stack_user;
	size_t ring_size = setup->capture->rings[RING_SAMPLES].items[0].size;

	if (stack_size >= ring_size)
		return error_new("a stack of %s does not fit a ring of %s; raise -m or ulimit -l, "
				 "or copy less stack",
				 text_size(stack_size).text, text_size(ring_size).text);
	if (sampling->stack_mode == STACKS_UNWIND && !sampling->stack_size &&
	    stack_size < UNWIND_STACK_SIZE)
		notes_add(setup->notes,
			  "rings of %s leave room to follow only %s of each stack; raise %s",
			  text_size(ring_size).text, text_size(stack_size).text,
			  sampling->ring_size ? "-m" : "the limit on locked memory (ulimit -l)");
	return NULL;
}

static void apply_kernel_limits(struct setup *setup)
{
	struct sampling *sampling = &setup->sampling;
	uint64_t rate = (uint64_t)host_read_number(
		setup->host, "/proc/sys/kernel/perf_event_max_sample_rate", 100000);
	uint32_t depth = (uint32_t)host_read_number(
		setup->host, "/proc/sys/kernel/perf_event_max_stack", PERF_MAX_STACK_DEPTH);

	if (!sampling->period && sampling->frequency > rate && sampling->frequency != UINT64_MAX)
		notes_add(setup->notes,
			  "sampling at %" PRIu64 " Hz, the most that "
			  "kernel.perf_event_max_sample_rate allows",
			  rate);
	sampling->frequency = MIN(sampling->frequency, rate);
	if (sampling->max_depth > depth)
		notes_add(setup->notes,
			  "following %u frames, the most that kernel.perf_event_max_stack allows",
			  depth);
	sampling->max_depth = MIN(sampling->max_depth ?: UINT16_MAX, depth);
}

struct error *capture_init(struct capture *capture, const struct capture_options *options,
			   struct notes *notes)
{
	AUTO_VECTOR u32_vector cpus = { 0 };

	*capture = (struct capture){ .host = options->host };
	TRY(cpus_online(options->host, &cpus));
	if (!cpus.count)
		return error_new("cannot tell which CPUs are online");
	struct setup setup = {
		.capture = capture,
		.host = options->host,
		.sampling = options->sampling,
		.pid = options->pid,
		.cpus = cpus,
		.identify = options->events->events.count > 1,
		.notes = notes,
	};

	apply_kernel_limits(&setup);
	TRY(choose_attrs(&setup, options->events));
	TRY(open_largest_rings(&setup));
	return check_stack_fits(&setup);
}

void capture_deinit(struct capture *capture)
{
	close_all(capture);
	event_set_deinit(&capture->events);
}

void capture_disable(const struct capture *capture)
{
	for (size_t kind = 0; kind < RING_KINDS; kind++)
		vector_for_each (fd, &capture->descriptors[kind])
			capture->host->control(capture->host, *fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t capture_lost(const struct capture *capture, enum ring_kind kind)
{
	uint64_t total = 0;

	vector_for_each (fd, &capture->descriptors[kind]) {
		struct {
			uint64_t value, id, lost;
		} counts;

		if (capture->host->read(capture->host, *fd, &counts, sizeof(counts)) ==
		    sizeof(counts))
			total += counts.lost;
	}
	return total;
}
