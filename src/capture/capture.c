#include "capture/capture.h"

#include <errno.h>

#include "capture/capture_setup.h"
#include "capture/target_check.h"

struct error *capture_init(struct capture *capture, const struct capture_options *options,
			   struct notes *notes)
{
	const struct targets *targets = options->targets;

	*capture = (struct capture){
		.host = options->host,
		.sampling = options->sampling,
		.mode = { .inherits = targets_inherit(targets),
			  .starts_on_exec = targets_wait_for_exec(targets),
			  /* A thread may get the same event twice, and the ids tell. */
			  .identify = targets_are_tasks(targets) }
	};
	capture->is_sampling = capture->mode.starts_on_exec && !options->sampling.starts_off;
	TRY(targets_check(options->host, targets));
	TRY(targets_cpus(options->host, targets, &capture->cpus));
	TRY(capture_choose_events(capture, options->events, notes));
	return capture_map_rings(capture, notes);
}

void capture_close_targets(struct capture *capture)
{
	vector_for_each (descriptor, &capture->descriptors)
		close(descriptor->fd);
	vector_deinit(&capture->descriptors);
}

void capture_deinit(struct capture *capture)
{
	capture_close_targets(capture);
	capture_unmap_rings(capture);
	vector_deinit(&capture->cpus);
	vector_deinit(&capture->samplers);
	event_set_deinit(&capture->events);
	event_list_deinit(&capture->default_events);
}

static enum ring_kind kind_of(const struct descriptor *descriptor)
{
	return descriptor->sampler ? RING_SAMPLES : RING_SIDEBAND;
}

/* `sampler` is NULL for the sideband. */
static struct error *open_one(struct capture *capture, const struct sampler *sampler,
			      struct open_target place, enum open_parts parts, size_t cpu_index,
			      int group_fd)
{
	static const struct event sideband = { .name = "perf events" };
	const struct host *host = capture->host;
	const struct event *event = sampler ? sampler->event : &sideband;
	struct perf_event_attr attr = sampler ? sampler->attr : capture->sideband;
	struct descriptor descriptor = { .is_standby = parts == OPEN_STANDBY, .sampler = sampler };
	int ring_fd = capture->rings[kind_of(&descriptor)].items[cpu_index].fd;

	place.cpu = (int)capture->cpus.items[cpu_index];
	attr.exclude_idle |= parts != OPEN_ALL && attr_counts_cpu_time(&attr);
	TRY_ALLOC(vector_reserve(&capture->descriptors, capture->descriptors.count + 1));
	AUTO_CLOSE int fd = opener_open(host, event, place, group_fd, &attr);

	if (fd < 0)
		return opener_explain(host, event, &attr, errno);
	if (host->control(host, fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring_fd) ||
	    host->control(host, fd, PERF_EVENT_IOC_ID, (uintptr_t)&descriptor.id))
		return error_system(errno, "cannot connect %s to its ring", event->name);
	descriptor.fd = take_fd(&fd);
	capture->descriptors.items[capture->descriptors.count++] = descriptor;
	return event_set_add_id(&capture->events,
				sampler ? sampler->recorded : capture->events.list.items[0],
				descriptor.id);
}

struct error *capture_open(struct capture *capture, struct open_target target,
			   enum open_parts parts)
{
	for (size_t cpu = 0; cpu < capture->cpus.count; cpu++) {
		int group_fd = -1;

		if (parts != OPEN_STANDBY)
			TRY(open_one(capture, NULL, target, parts, cpu, -1));
		vector_for_each (sampler, &capture->samplers) {
			group_fd = sampler->leads ? -1 : group_fd;
			if (!event_opens_on(sampler->event, capture->cpus.items[cpu]) ||
			    (!sampler->leads && group_fd < 0) ||
			    (parts == OPEN_STANDBY && !sampler->may_stand_by))
				continue;
			TRY(open_one(capture, sampler, target, parts, cpu, group_fd));
			group_fd =
				sampler->leads ? vector_last(&capture->descriptors)->fd : group_fd;
		}
	}
	return NULL;
}

void capture_switch(struct capture *capture, enum ring_kind kind, bool on)
{
	if (kind == RING_SAMPLES)
		capture->is_sampling = on;
	vector_for_each (descriptor, &capture->descriptors)
		if (kind_of(descriptor) == kind && !descriptor->is_standby &&
		    (!descriptor->sampler || descriptor->sampler->leads))
			capture->host->control(capture->host, descriptor->fd,
					       on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
					       0);
}

void capture_use_standby(struct capture *capture)
{
	bool was_sampling = capture->is_sampling;

	capture_switch(capture, RING_SAMPLES, false);
	vector_for_each (descriptor, &capture->descriptors)
		descriptor->is_standby = descriptor->sampler && descriptor->sampler->may_stand_by &&
					 !descriptor->is_standby;
	capture_switch(capture, RING_SAMPLES, was_sampling);
}

uint64_t capture_lost(const struct capture *capture, enum ring_kind kind)
{
	enum { LOST_WORD = 2, MOST_WORDS = 1 + 3 * 64 };
	uint64_t total = 0, words[MOST_WORDS];

	vector_for_each (descriptor, &capture->descriptors) {
		const struct sampler *sampler = descriptor->sampler;
		uint64_t format =
			sampler ? sampler->attr.read_format : capture->sideband.read_format;
		/* A group begins with its size, and then its leader, the only one that samples. */
		size_t index = LOST_WORD + (size_t) !!(format & PERF_FORMAT_GROUP);

		if (kind_of(descriptor) == kind && (format & PERF_FORMAT_LOST) &&
		    (!sampler || sampler->attr.sample_period) &&
		    capture->host->read(capture->host, descriptor->fd, words, sizeof(words)) >
			    (ssize_t)(index * sizeof(*words)))
			total += words[index];
	}
	return total;
}
