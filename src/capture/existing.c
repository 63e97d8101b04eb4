#include "capture/existing.h"

#include "base/file.h"
#include "format/record_encode.h"
#include "host/running_kernel.h"
#include "host/tasks.h"

/* Finding the true end would mean reading all of kallsyms. No kernel is larger. */
enum { KERNEL_SIZE_BOUND = 256 * MIB };

void existing_workload_record(const struct perf_event_attr *attr, pid_t pid, const char *program,
			      struct buffer *records)
{
	char name[16] = "";

	strncat(name, path_basename(program), sizeof(name) - 1);
	record_encode_comm(records, attr, &(struct sample_id){ 0 },
			   &(struct comm_record){ (uint32_t)pid, (uint32_t)pid, name, false });
}

void existing_thread_record(const struct host *host, const struct perf_event_attr *attr,
			    uint32_t pid, uint32_t tid, struct buffer *records)
{
	struct task_name name = tasks_name(host, tid);

	if (*name.text)
		record_encode_comm(records, attr, &(struct sample_id){ 0 },
				   &(struct comm_record){ pid, tid, name.text, false });
}

void existing_mapping_records(const struct host *host, const struct perf_event_attr *attr,
			      uint32_t pid, uint32_t tid, struct buffer *records)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct mmap_record mmap;

	if (!host_read(host, &text, "/proc/%u/task/%u/maps", pid, tid))
		return;
	for (char *rest = (char *)text.data; tasks_next_mapping(&rest, &mmap);) {
		mmap.pid = pid;
		mmap.tid = tid;
		if (mmap.executable || attr->mmap_data)
			record_encode_mmap(records, attr, &(struct sample_id){ 0 }, &mmap);
	}
}

struct error *existing_kernel_records(const struct host *host, const struct perf_event_attr *attr,
				      uint64_t text_address, struct buffer *records)
{
	CLEANUP(arena_deinit) struct arena names = { 0 };
	AUTO_VECTOR kernel_module_vector modules = { 0 };
	const struct sample_id id = { 0 };
	struct mmap_record mmap = {
		.pid = NO_ID,
		.start = text_address,
		.size = KERNEL_SIZE_BOUND,
		.offset = text_address, /* where the symbol named in the path is */
		.path = KERNEL_PATH "_text",
		.executable = true,
		.in_kernel = true,
	};

	TRY(running_kernel_modules(host, &names, &modules));
	vector_for_each (module, &modules)
		if (module->start > text_address)
			mmap.size = MIN(mmap.size, module->start - text_address);
	if (text_address)
		record_encode_mmap(records, attr, &id, &mmap);
	vector_for_each (module, &modules) {
		mmap.start = module->start;
		mmap.size = module->size;
		mmap.offset = 0;
		TRY_ALLOC(mmap.path = arena_printf(&names, "[%s]", module->name));
		record_encode_mmap(records, attr, &id, &mmap);
	}
	TRY_ALLOC(!records->failed);
	return NULL;
}
