#include "host/running_kernel.h"

#include <elf.h>
#include <sys/auxv.h>

#include "base/file.h"

struct build_id running_kernel_build_id(const struct host *host, const char *module)
{
	AUTO_BUFFER struct buffer notes = { 0 };
	struct host_path path =
		module ? host_path(host, "/sys/module/%s/notes/.note.gnu.build-id", module)
		       : host_path(host, "/sys/kernel/notes");

	if (!succeeded(file_read_all(path.text, MIB, &notes)))
		return (struct build_id){ 0 };
	return build_id_from_notes(buffer_bytes(&notes), false);
}

static int compare_modules(const void *left, const void *right)
{
	const struct kernel_module *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

struct error *running_kernel_modules(const struct host *host, struct arena *names,
				     kernel_module_vector *modules)
{
	enum { NAME, SIZE, USE_COUNT, USERS, STATE, ADDRESS, FIELD_COUNT };
	AUTO_BUFFER struct buffer text = { 0 };

	if (!host_read(host, &text, "/proc/modules"))
		return NULL;
	for (char *rest = (char *)text.data, *line; (line = strsep(&rest, "\n"));) {
		const char *fields[FIELD_COUNT];

		for (size_t i = 0; i < FIELD_COUNT; i++)
			fields[i] = strsep(&line, " ") ?: "";
		struct kernel_module module = { .name = arena_strdup(names, fields[NAME]),
						.start = strtoull(fields[ADDRESS], NULL, 16),
						.size = strtoull(fields[SIZE], NULL, 10) };

		TRY_ALLOC(module.name && (!module.start || vector_push(modules, module)));
	}
	vector_sort(modules, compare_modules);
	/* The size counts data too, which newer kernels keep apart from the code. */
	for (size_t i = 1; i < modules->count; i++) {
		struct kernel_module *before = &modules->items[i - 1];

		before->size = MIN(before->size, modules->items[i].start - before->start);
	}
	return NULL;
}

struct bytes running_kernel_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct bytes){ 0 };
	/* The section headers come last. */
	return (struct bytes){ (const uint8_t *)header,
			       header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}
