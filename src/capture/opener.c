#include "capture/opener.h"

#include <errno.h>

#include "host/permissions.h"

enum extra {
	EXTRA_GUEST = 1,    /* not every PMU can tell guests apart */
	EXTRA_LOST = 2,	    /* Linux 6.0 */
	EXTRA_BUILD_ID = 4, /* 5.12 */
	EXTRA_KSYMBOL = 8,  /* 5.1 */
};

/* The kernel does not say which part it rejects, so these are dropped in turn, fewest first. */
static const unsigned drops[] = {
	0,
	EXTRA_GUEST,
	EXTRA_LOST,
	EXTRA_LOST | EXTRA_GUEST,
	EXTRA_LOST | EXTRA_BUILD_ID,
	EXTRA_LOST | EXTRA_BUILD_ID | EXTRA_KSYMBOL,
};

static int open_with_most_extras(const struct host *host, struct open_target target,
				 struct perf_event_attr *attr)
{
	const struct perf_event_attr wanted = *attr;

	for (size_t i = 0; i < ARRAY_SIZE(drops); i++) {
		*attr = wanted;
		attr->exclude_guest &= !(drops[i] & EXTRA_GUEST);
		attr->build_id &= !(drops[i] & EXTRA_BUILD_ID);
		attr->ksymbol &= !(drops[i] & EXTRA_KSYMBOL);
		if (drops[i] & EXTRA_LOST)
			attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
		int fd = host->open_event(host, attr, target.pid, target.cpu, -1, 0);

		if (fd >= 0 || errno != EINVAL)
			return fd;
	}
	*attr = wanted;
	return -1;
}

int opener_negotiate(const struct host *host, const struct event *event, struct open_target target,
		     struct perf_event_attr *attr)
{
	for (;;) {
		/* Kernel frames need the same privilege as kernel samples. */
		if (attr->exclude_kernel && (attr->sample_type & PERF_SAMPLE_CALLCHAIN))
			attr->exclude_callchain_kernel = 1;
		int fd = open_with_most_extras(host, target, attr);

		if (fd >= 0 || (errno != EACCES && errno != EPERM) || attr->exclude_kernel ||
		    event->levels_chosen)
			return fd;
		attr->exclude_kernel = attr->exclude_hv = 1;
	}
}

bool opener_is_unsupported(int number)
{
	return number == ENOENT || number == EOPNOTSUPP || number == ENODEV || number == ENXIO ||
	       number == EINVAL;
}

struct error *opener_explain(const struct host *host, const struct event *event,
			     const struct perf_event_attr *attr, int number)
{
	if (permissions_is_refusal(number))
		return error_wrap(permissions_explain(host, number, attr->exclude_kernel ? 2 : 1),
				  "not permitted to open %s", event->name);
	if (number == EMFILE)
		return error_new("cannot open %s: too many open files; raise the limit (ulimit -n)",
				 event->name);
	if (number == ENOENT && attr->type != PERF_TYPE_SOFTWARE)
		return error_new("%s is not supported here. Most virtual machines have no hardware "
				 "counters; cpu-clock always works",
				 event->name);
	if (opener_is_unsupported(number))
		return error_system(number, "%s is not supported here in this form", event->name);
	return error_system(number, "cannot open %s", event->name);
}
