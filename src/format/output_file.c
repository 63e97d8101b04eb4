#include "format/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"

static struct error *create_beside(struct output_file *file)
{
	int folder_length = (int)(path_basename(file->path) - file->path);
	char *name;

	TRY_ALLOC(asprintf(&name, "%.*s.sonde-XXXXXX", folder_length, file->path) >= 0);
	file->fd = mkostemp(name, O_CLOEXEC);
	if (file->fd >= 0) {
		file->temporary_path = name;
		return NULL;
	}
	int number = errno;

	free(name);
	return error_new("cannot create %s: %s; choose another place with -o", file->path,
			 strerror(number));
}

struct error *output_file_open(struct output_file *file, const char *path)
{
	struct stat status;

	*file = (struct output_file){ .fd = -1,
				      .path = strdup(strcmp(path, "-") ? path : "stdout") };
	TRY_ALLOC(file->path);
	if (!*path)
		return error_new("the name of the output file is empty");
	if (!strcmp(path, "-")) {
		file->is_pipe = true;
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		return file->fd < 0 ? error_system(errno, "cannot write to stdout") : NULL;
	}
	if (stat(path, &status)) {
		if (errno == ENAMETOOLONG)
			return error_system(errno, "cannot create %s", path);
		if (!lstat(path, &status))
			return error_new("%s is a link that leads nowhere; name a file with -o",
					 path);
		return create_beside(file);
	}
	if (S_ISREG(status.st_mode)) {
		/* A link is written through, unless another user could have planted it. */
		if (!lstat(path, &status) && S_ISLNK(status.st_mode) &&
		    (!status.st_uid || status.st_uid == geteuid())) {
			free(file->path);
			if (!(file->path = realpath(path, NULL)))
				return error_system(errno, "cannot follow the link %s", path);
		}
		return create_beside(file);
	}
	/* A FIFO or a device, such as /dev/null, is written in place. */
	file->is_pipe = S_ISFIFO(status.st_mode);
	file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return file->fd < 0 ? error_system(errno, "cannot write %s", path) : NULL;
}

struct error *output_file_publish(struct output_file *file)
{
	AUTO_FREE char *old_path = NULL;
	struct stat status;

	if (!file->temporary_path)
		return NULL;
	if (asprintf(&old_path, "%s.old", file->path) < 0) {
		old_path = NULL;
		return error_no_memory();
	}
	if (!stat(file->path, &status) && status.st_size && rename(file->path, old_path))
		return error_system(errno, "cannot keep the earlier recording as %s", old_path);
	if (rename(file->temporary_path, file->path))
		return error_system(errno, "cannot create %s", file->path);
	free(TAKE(file->temporary_path));
	return NULL;
}

struct error *output_file_rename(struct output_file *file, const char *path)
{
	if (rename(file->temporary_path ?: file->path, path))
		return error_system(errno, "cannot create %s", path);
	free(TAKE(file->temporary_path));
	return NULL;
}

struct error *output_file_close(struct output_file *file)
{
	struct error *error = NULL;

	if (file->temporary_path)
		unlink(file->temporary_path);
	if (file->fd >= 0 && close(take_fd(&file->fd)))
		error = error_system(errno, "cannot write %s", file->path);
	free(TAKE(file->temporary_path));
	free(TAKE(file->path));
	return error;
}
