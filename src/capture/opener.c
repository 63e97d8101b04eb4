#include "capture/opener.h"

#include <errno.h>

#include "host/permissions.h"

/* The newest first, since the kernel does not say which part it rejects. */
static bool drop_one_extra(struct perf_event_attr *attr)
{
	if (attr->read_format & PERF_FORMAT_LOST)
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST; /* Linux 6.0 */
	else if (attr->build_id)
		attr->build_id = 0; /* 5.12 */
	else if (attr->ksymbol)
		attr->ksymbol = 0; /* 5.1 */
	else if (attr->exclude_guest)
		attr->exclude_guest = 0; /* not every PMU can tell guests apart */
	else
		return false;
	return true;
}

int opener_negotiate(const struct host *host, const struct event *event, struct open_target target,
		     struct perf_event_attr *attr)
{
	for (;;) {
		/* Kernel frames need the same privilege as kernel samples. */
		if (attr->exclude_kernel && (attr->sample_type & PERF_SAMPLE_CALLCHAIN))
			attr->exclude_callchain_kernel = 1;
		int fd = host->open_event(host, attr, target.pid, target.cpu, -1, 0);

		if (fd >= 0)
			return fd;
		if ((errno == EACCES || errno == EPERM) && !attr->exclude_kernel &&
		    !event->levels_chosen)
			attr->exclude_kernel = attr->exclude_hv = 1;
		else if (errno != EINVAL || !drop_one_extra(attr))
			return -1;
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
