#include "cli/output_options.h"

#include "base/text.h"

enum { DEFAULT_FLIGHT_SIZE = 32 * MIB, SMALLEST_SIZE = 4 * KIB };

static struct error *parse_level(void *field, const char *value, UNUSED struct arena *arena)
{
	uint64_t level = 1;

	if (value && (!text_to_u64(value, &level) || level > COMPRESSION_MAX_LEVEL))
		return error_new("'%s' is not a level from 0 to %d", value, COMPRESSION_MAX_LEVEL);
	*(int *)field = (int)level;
	return NULL;
}

static struct error *parse_size(void *field, const char *value, UNUSED struct arena *arena)
{
	if (!text_to_size(value, field) || *(uint64_t *)field < SMALLEST_SIZE)
		return error_new("'%s' is not a size of 4K or more, such as 500K, 20M or 1G",
				 value);
	return NULL;
}

static struct error *parse_flight(void *field, const char *value, struct arena *arena)
{
	*(uint64_t *)field = DEFAULT_FLIGHT_SIZE;
	return value ? parse_size(field, value, arena) : NULL;
}

/* As in perf, "10m" is minutes and "10M" is megabytes. */
static struct error *parse_switch(void *field, const char *value, struct arena *arena)
{
	struct sink_options *options = field;

	options->switches = true;
	if (!value || !strcmp(value, "signal"))
		return NULL;
	if (*value && strchr("BKMG", value[strlen(value) - 1]))
		return parse_size(&options->switch_size, value, arena);
	if (!strpbrk(value, "smhd") ||
	    !succeeded(parse_duration(&options->switch_ns, value, arena)))
		return error_new("'%s' is not 'signal', a size such as 20M, or a time such as 30s",
				 value);
	return NULL;
}

#define FIELD(member) offsetof(struct sink_options, member)

const struct option output_options[] = {
	{ 'o', "output", "FILE",
	  "the recording, or - for stdout (default: perf.data; an earlier one becomes FILE.old)",
	  parse_text, FIELD(path) },
	{ 'z', "compression-level", "[=LEVEL]", "compress with zstd, at level 1 or up to 22",
	  parse_level, FIELD(compression_level) },
	{ 0, "max-size", "SIZE", "stop when this much has been written, and end the program",
	  parse_size, FIELD(max_size) },
	{ 0, "switch-output", "[=WHEN]",
	  "start a new file on SIGUSR2, and also after a size (20M) or a time (30s, 10m)",
	  parse_switch, 0 },
	{ 0, "switch-max-files", "N", "keep only the last N of those files", parse_positive,
	  FIELD(max_files) },
	{ 0, "overwrite", "[=SIZE]",
	  "keep only the last 32M or SIZE, in memory; write it on SIGUSR2 and at the end",
	  parse_flight, FIELD(flight_size) },
	{ 0 },
};

struct error *output_options_check(const struct sink_options *options)
{
	if (options->flight_size && (options->max_size || options->switch_size))
		return error_new("--overwrite has its own size; give that as --overwrite=SIZE");
	if (options->max_files && !options->switches && !options->flight_size)
		return error_new("--switch-max-files needs --switch-output");
	if (!strcmp(options->path, "-") && isatty(STDOUT_FILENO))
		return error_new("a recording is binary, and stdout is a terminal; redirect it");
	return NULL;
}
