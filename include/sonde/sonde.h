/*
 * libsonde: count events in a region of your own code. Link with -lsonde.
 *
 * The library never prints, never exits and has no global state. A function that can fail returns
 * NULL, or an error that the caller destroys. One object is used by one thread at a time.
 */
#ifndef SONDE_SONDE_H
#define SONDE_SONDE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SONDE_API __attribute__((visibility("default")))

/* Of the library that is loaded, as "MAJOR.MINOR.PATCH". */
SONDE_API const char *sonde_version(void);

struct sonde_error;

/* Names the cause and, where there is one, the fix. Lasts as long as the error. */
SONDE_API const char *sonde_error_message(const struct sonde_error *error);
/* Accepts NULL. */
SONDE_API void sonde_error_destroy(struct sonde_error *error);

/* Counters on one thread, and their totals over the regions that have ended. */
struct sonde_counters;

enum sonde_count_status {
	SONDE_COUNTED = 0,
	SONDE_NOT_COUNTED = 1,	 /* it is open, but never had a counter during a region */
	SONDE_NOT_SUPPORTED = 2, /* this machine cannot count it for a thread */
	SONDE_NOT_PERMITTED = 3
};

/* One event's total. Later versions add members at the end. Strings last until the close. */
struct sonde_count {
	const char *name;
	const char *reason; /* why it was not counted, and the fix; NULL if it was */
	/* Meaningful only if it was counted. An estimate if `running_share` is below 1. */
	uint64_t value;
	double running_share; /* the part of the regions' CPU time in which it had a counter */
	double scale;	      /* `value` times this is in `unit` */
	const char *unit;     /* "" for a plain count */
	enum sonde_count_status status;
	bool user_only;	      /* what happens in the kernel is left out */
	bool user_space_read; /* it is read without a system call while it has a counter */
};

/*
 * Opens counters on the calling thread, for events as `sonde stat -e` takes them, such as
 * "{cycles,instructions}:u,page-faults". An event that is not supported or not permitted is no
 * error: its status tells. On failure `*result` is NULL.
 */
SONDE_API struct sonde_error *sonde_counters_open(const char *events,
						  struct sonde_counters **result);
/* Accepts NULL. The only call that a forked child may make on its parent's counters. */
SONDE_API void sonde_counters_close(struct sonde_counters *counters);

/* Begins a region. Regions do not nest. */
SONDE_API struct sonde_error *sonde_counters_start(struct sonde_counters *counters);
/* Ends the region, and adds it to the totals. */
SONDE_API struct sonde_error *sonde_counters_stop(struct sonde_counters *counters);
/* Forgets the totals, and any region that has begun. */
SONDE_API void sonde_counters_reset(struct sonde_counters *counters);

/* The number of events. A name that stands for one counter on each core type is one event. */
SONDE_API size_t sonde_counters_length(const struct sonde_counters *counters);
/*
 * Gives the total of an event, counted from 0 in the order of the text. `size` is sizeof(*count):
 * no more than that is written, and members that this library does not know become zero.
 */
SONDE_API struct sonde_error *sonde_counters_read(const struct sonde_counters *counters,
						  size_t index, struct sonde_count *count,
						  size_t size);

#ifdef __cplusplus
}
#endif

#endif
