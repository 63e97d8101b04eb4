#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void check_ok(struct error *error, const char *file, int line)
{
	if (!error)
		return;
	print_error("unexpected error: %s\n", error->message);
	error_destroy(error);
	_fail(file, line);
}

void check_fails(struct error *error, const char *text, const char *file, int line)
{
	bool matches = error && strstr(error->message, text);

	if (!matches)
		print_error("expected '%s', got '%s'\n", text, error ? error->message : "success");
	error_destroy(error);
	if (!matches)
		_fail(file, line);
}

uint64_t random_next(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return *seed ^ (*seed >> 32);
}

void scratch_create(struct scratch *scratch)
{
	strcpy(scratch->root, "/tmp/sonde-test-XXXXXX");
	assert_non_null(mkdtemp(scratch->root));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

void scratch_remove(struct scratch *scratch)
{
	assert_int_equal(nftw(scratch->root, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

const char *scratch_path(struct scratch *scratch, const char *name)
{
	char path[sizeof(scratch->last_path)];

	snprintf(path, sizeof(path), "%s/%s", scratch->root, name);
	for (char *slash = path + strlen(scratch->root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return strcpy(scratch->last_path, path);
}

const char *scratch_write(struct scratch *scratch, const char *name, const void *data, size_t size)
{
	const char *path = scratch_path(scratch, name);
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	assert_int_equal(fwrite(data, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
	return path;
}

const char *scratch_write_text(struct scratch *scratch, const char *name, const char *text)
{
	return scratch_write(scratch, name, text, strlen(text));
}
