/* The sysfs of machines that the tests do not run on, written into a fake host. */
#pragma once

#include "support/fake_host.h"

/* `path` is below the folder of all PMUs. */
void pmu_tree_write(struct fake_host *fake, const char *path, const char *text);
void pmu_tree_intel(struct fake_host *fake);
void pmu_tree_amd(struct fake_host *fake);
/* cpu_core is type 4 on CPUs 0-1; cpu_atom is type 10 on 2-5. */
void pmu_tree_hybrid(struct fake_host *fake);
/* uncore_imc_0, _2 and _10 are types 20, 22 and 30; power is 40. */
void pmu_tree_uncore(struct fake_host *fake);
/* armv8_cortex_a53 is type 8 on CPUs 0-3; armv8_cortex_a72 is type 9 on 4-5. */
void pmu_tree_arm64(struct fake_host *fake, bool big_little);
