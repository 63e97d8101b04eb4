#include "support/pmu_trees.h"

#include <stdio.h>

void pmu_tree_write(struct fake_host *fake, const char *path, const char *text)
{
	char full[256], line[256];

	snprintf(full, sizeof(full), "sys/bus/event_source/devices/%s", path);
	snprintf(line, sizeof(line), "%s\n", text);
	scratch_write_text(&fake->scratch, full, line);
}

/* `files` is "PATH CONTENTS;" for each. */
static void add_pmu(struct fake_host *fake, const char *pmu, const char *files)
{
	char name[64], text[128], path[160];

	for (int used; sscanf(files, "%63s %127[^;];%n", name, text, &used) == 2; files += used) {
		snprintf(path, sizeof(path), "%s/%s", pmu, name);
		pmu_tree_write(fake, path, text);
	}
}

#define X86_FIELDS                                                                          \
	"format/umask config:8-15;format/edge config:18;format/inv config:23;format/cmask " \
	"config:24-31;"
#define INTEL_CORE                                                                         \
	X86_FIELDS "format/event config:0-7;format/ldlat config1:0-15;format/offcore_rsp " \
		   "config1:0-63;events/cpu-cycles event=0x3c;"
#define IMC                                                                                       \
	"cpumask 0,28;format/event config:0-7;format/umask config:8-15;"                          \
	"events/cas_count_read event=0x04,umask=0x03;events/cas_count_read.scale 6.103515625e-5;" \
	"events/cas_count_read.unit MiB;events/cas_count_write event=0x04,umask=0x0c;"

void pmu_tree_intel(struct fake_host *fake)
{
	add_pmu(fake, "cpu",
		"type 4;" INTEL_CORE "events/mem-loads event=0xcd,umask=0x1,ldlat=3;"
		"events/chosen event=0x11,umask=?;");
}

void pmu_tree_amd(struct fake_host *fake)
{
	add_pmu(fake, "cpu", "type 4;format/event config:0-7,32-35;" X86_FIELDS);
	add_pmu(fake, "ibs_op", "type 11;cpumask 0-7;format/cnt_ctl config:19;");
}

void pmu_tree_hybrid(struct fake_host *fake)
{
	add_pmu(fake, "cpu_core", "type 4;cpus 0-1;" INTEL_CORE "events/slots event=0,umask=4;");
	add_pmu(fake, "cpu_atom", "type 10;cpus 2-5;" INTEL_CORE);
}

void pmu_tree_uncore(struct fake_host *fake)
{
	add_pmu(fake, "uncore_imc_0", "type 20;" IMC);
	add_pmu(fake, "uncore_imc_2", "type 22;" IMC);
	add_pmu(fake, "uncore_imc_10", "type 30;" IMC);
	add_pmu(fake, "uncore_imc_free_running_0", "type 31;cpumask 0;format/event config:0-7;");
	add_pmu(fake, "power",
		"type 40;cpumask 0;format/event config:0-7;events/energy-pkg event=0x02;"
		"events/energy-pkg.scale 2.3283064365386962890625e-10;events/energy-pkg.unit "
		"Joules;");
}

#define ARM_CORE "format/event config:0-15;format/long config1:0;events/inst_retired event=0x0008;"

void pmu_tree_arm64(struct fake_host *fake, bool big_little)
{
	add_pmu(fake, "armv8_cortex_a53", "type 8;cpus 0-3;" ARM_CORE);
	add_pmu(fake, "arm_spe_0",
		"type 12;cpumask 0-3;format/min_latency config2:0-11;"
		"format/inv_event_filter config3:0-63;");
	if (big_little)
		add_pmu(fake, "armv8_cortex_a72", "type 9;cpus 4-5;" ARM_CORE);
}
