#include "format/archive_recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "format/folder_form.h"

bool archive_recording_is_stream(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode));
}

static struct error *store_file(struct archive_writer *writer, const char *name, int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return error_system(errno, "cannot read the recording");
	archive_writer_store(writer, name,
			     (struct archive_input){ .fd = fd, .size = (uint64_t)status.st_size });
	return NULL;
}

static struct error *store_folder(struct archive_writer *writer, const char *folder)
{
	AUTO_CLOSE int header = -1;
	size_t count = 0;

	TRY(folder_open_main(folder, &header));
	TRY(store_file(writer, ARCHIVE_RECORDING "/data", header));
	TRY(folder_count_parts(folder, &count));
	for (size_t i = 0; i < count; i++) {
		AUTO_CLOSE int fd = -1;
		char name[TAR_NAME_SIZE];

		snprintf(name, sizeof(name), ARCHIVE_PART "%zu", i);
		/* The reader has told of any that is missing. */
		if (succeeded(folder_open_member(folder, path_basename(name), &fd)))
			TRY(store_file(writer, name, fd));
	}
	return NULL;
}

struct error *archive_recording_store(struct archive_writer *writer, const char *path,
				      const struct archive *archive)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (archive) {
		vector_for_each (member, &archive->members)
			if (member == archive_recording(archive) || archive_is_part(member))
				archive_writer_store(writer, member->name,
						     (struct archive_input){ archive->fd, NULL,
									     member->offset,
									     member->size });
		return NULL;
	}
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return store_folder(writer, path);
	TRY(file_open_regular(path, &fd));
	return store_file(writer, ARCHIVE_RECORDING, fd);
}

struct error *archive_recording_store_stream(struct archive_writer *writer, const char *path)
{
	AUTO_CLOSE int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
					      : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return error_system(errno, "cannot open %s", path);
	if (isatty(fd))
		return error_new("standard input is a terminal; pipe a recording into it");
	archive_writer_store(writer, ARCHIVE_RECORDING,
			     (struct archive_input){ .fd = fd, .size = ARCHIVE_STREAM });
	return archive_writer_finish(writer);
}
