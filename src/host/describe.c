#include "host/describe.h"

#include <sys/utsname.h>

#include "host/cpus.h"

struct error *host_describe(const struct host *host, struct recording *recording)
{
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_VECTOR u32_vector cpus = { 0 };
	struct arena *strings = &recording->strings;
	struct utsname names;
	const char *value;

	if (!uname(&names)) {
		TRY_ALLOC(recording->hostname = arena_strdup(strings, names.nodename));
		TRY_ALLOC(recording->os_release = arena_strdup(strings, names.release));
	}
	recording->arch = ARCH_NATIVE_NAME;
	recording->tool_version = "sonde " SONDE_VERSION;
	TRY(cpus_online(host, &cpus));
	recording->cpus_online = (uint32_t)cpus.count;
	recording->cpus_available = cpus.count ? *vector_last(&cpus) + 1 : 0;
	if ((value = host_read_field(host, &text, "/proc/cpuinfo", "model name")))
		TRY_ALLOC(recording->cpu_description = arena_strdup(strings, value));
	if ((value = host_read_field(host, &text, "/proc/meminfo", "MemTotal")))
		recording->memory_kib = strtoull(value, NULL, 10);
	return NULL;
}
