/* The running kernel: its build, its modules and the code that it maps into every process. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/vector.h"
#include "host/host.h"

struct kernel_module {
	const char *name;
	uint64_t start, size;
};

typedef VECTOR(struct kernel_module) kernel_module_vector;

/* Of the kernel, or of a module if one is named. Empty if unknown. */
struct build_id running_kernel_build_id(const struct host *host, const char *module);
/* Sorted by address, and none overlapping. Modules whose addresses are hidden are left out. */
MUST_CHECK struct error *running_kernel_modules(const struct host *host, struct arena *names,
						kernel_module_vector *modules);
/* This process's vDSO, which all 64-bit processes share. Empty if there is none. */
struct bytes running_kernel_vdso(void);
