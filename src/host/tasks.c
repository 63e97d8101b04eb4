#include "host/tasks.h"

#include <dirent.h>
#include <stdio.h>

#include "base/text.h"

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static struct error *list_numbers(const char *path, u32_vector *numbers)
{
	DIR *folder = opendir(path);
	bool has_memory = true;
	uint64_t number;

	numbers->count = 0;
	if (!folder)
		return NULL;
	for (struct dirent *entry; has_memory && (entry = readdir(folder));)
		if (text_to_u64(entry->d_name, &number))
			has_memory = vector_push(numbers, (uint32_t)number);
	closedir(folder);
	vector_sort(numbers, compare_ids);
	return has_memory ? NULL : error_no_memory();
}

struct error *tasks_list_threads(const struct host *host, uint32_t pid, u32_vector *tids)
{
	return list_numbers(host_path(host, "/proc/%u/task", pid).text, tids);
}

struct task_name tasks_name(const struct host *host, uint32_t tid)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct task_name name;

	snprintf(name.text, sizeof(name.text), "%s",
		 host_read(host, &text, "/proc/%u/comm", tid) ?: "");
	return name;
}

bool tasks_thread_runs(const struct host *host, uint32_t tid)
{
	AUTO_BUFFER struct buffer text = { 0 };
	const char *status = host_read(host, &text, "/proc/%u/task/%u/stat", tid, tid);
	/* The state follows the name, which may hold anything. */
	const char *name_end = status ? strrchr(status, ')') : NULL;

	return name_end && name_end[1] && !strchr("ZX", name_end[2]);
}

bool tasks_process_runs(const struct host *host, uint32_t pid)
{
	AUTO_VECTOR u32_vector tids = { 0 };

	return tasks_thread_runs(host, pid) ||
	       (succeeded(tasks_list_threads(host, pid, &tids)) && tids.count > 1);
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_mapping(char *line, struct mmap_record *mmap)
{
	mmap->start = strtoull(line, &line, 16);
	if (*line++ != '-')
		return false;
	mmap->size = strtoull(line, &line, 16) - mmap->start;
	if (strnlen(line, 6) < 6)
		return false;
	mmap->executable = line[3] == 'x';
	mmap->offset = strtoull(line + 5, &line, 16);
	mmap->major = (uint32_t)strtoul(line, &line, 16);
	if (*line++ != ':')
		return false;
	mmap->minor = (uint32_t)strtoul(line, &line, 16);
	mmap->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	mmap->path = *line ? line : "//anon";
	return true;
}

bool tasks_next_mapping(char **text, struct mmap_record *mmap)
{
	for (char *line; (line = strsep(text, "\n"));) {
		*mmap = (struct mmap_record){ 0 };
		if (parse_mapping(line, mmap))
			return true;
	}
	return false;
}
