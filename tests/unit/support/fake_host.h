/* A machine with two CPUs that exists only in a scratch folder and in ordinary memory. */
#pragma once

#include "base/notes.h"
#include "capture/ring.h"
#include "event/event_list.h"
#include "support/test.h"

struct fake_event {
	int fd;
	struct perf_event_attr attr;
	struct ring ring; /* the kernel's view of it, if one was mapped */
};

struct fake_host {
	struct host host;
	struct scratch scratch;	  /* holds proc and sys */
	struct notes notes;	  /* for the test's use */
	struct event_list events; /* likewise */

	/* How the kernel behaves. At first: recent, with a PMU, for root, without limits. */
	unsigned version; /* 512 is Linux 5.12 */
	bool has_pmu;
	int filter_errno;  /* for every call, as from a seccomp filter */
	int event_errno;   /* for every valid call */
	size_t lock_limit; /* on all rings together */
	uint64_t lost;	   /* what each sampling descriptor says that it dropped */

	int paranoid;
	bool privileged;
	size_t locked;
	VECTOR(struct fake_event) opened;
};

#define FAKE_HOST_TEST(name) \
	cmocka_unit_test_setup_teardown(name, fake_host_set_up, fake_host_tear_down)

int fake_host_set_up(void **state);
/* Fails if a ring is still mapped. */
int fake_host_tear_down(void **state);
/* Sets both the kernel's behaviour and what /proc says of it. */
void fake_host_set_user(struct fake_host *fake, int paranoid, bool privileged, int filter_errno);

/* The last event that was given a ring for samples. */
const struct fake_event *fake_host_find_sampler(const struct fake_host *fake);

/* Writes as the kernel does, once the reader has made room. Then empties `records`. */
void fake_ring_write(const struct ring *ring, struct buffer *records);
/* Waits for another thread to read all that was written. */
void fake_ring_wait(const struct ring *ring);

bool has_note(const struct notes *notes, const char *text);
