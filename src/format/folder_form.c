#include "format/folder_form.h"

#include <dirent.h>
#include <errno.h>

#include "base/file.h"
#include "base/text.h"

enum { PART_LIMIT = 4096 };

/* Each file may have been compressed on its own. */
static const char *const endings[] = { "", ".gz", ".xz", ".zst" };

struct error *folder_open_member(const char *folder, const char *name, int *fd)
{
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		AUTO_BUFFER struct buffer path = { 0 };

		buffer_printf(&path, "%s/%s%s", folder, name, endings[i]);
		TRY_ALLOC(!path.failed);
		struct error *error = file_open_regular(buffer_string(&path), fd);

		if (!error || error->number != ENOENT)
			return error;
		error_destroy(error);
	}
	return error_new("the folder %s has no file '%s'", folder, name);
}

struct error *folder_open_main(const char *folder, int *fd)
{
	return folder_open_member(folder, "data", fd);
}

struct error *folder_count_parts(const char *folder, size_t *count)
{
	DIR *listing = opendir(folder);

	if (!listing)
		return error_system(errno, "cannot list it");
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (!text_starts_with(entry->d_name, "data."))
			continue;
		const char *digits = entry->d_name + strlen("data.");
		size_t length = strspn(digits, "0123456789");

		for (size_t i = 0; length && i < ARRAY_SIZE(endings); i++)
			if (!strcmp(digits + length, endings[i]))
				*count = MAX(*count, add_saturating(strtoul(digits, NULL, 10), 1));
	}
	closedir(listing);
	return *count > PART_LIMIT ? error_new("it has more than the limit of %d files", PART_LIMIT)
				   : NULL;
}

struct error *folder_open_parts(const char *folder, struct stream_context *context,
				stream_vector *streams)
{
	size_t count = 0;

	TRY(folder_count_parts(folder, &count));
	TRY_ALLOC(vector_reserve(streams, streams->count + count));
	for (size_t i = 0; i < count; i++) {
		AUTO_BUFFER struct buffer name = { 0 };
		AUTO_CLOSE int fd = -1;
		struct input *input;

		buffer_printf(&name, "data.%zu", i);
		AUTO_DESTROY(error)
		struct error *error = folder_open_member(folder, buffer_string(&name), &fd);

		if (error) {
			damage_add(&context->damage, "%s; its records are missing", error->message);
			continue;
		}
		TRY(input_create(fd, 0, INPUT_TO_END, &context->damage, &input));
		TRY(record_stream_create(context, input, buffer_string(&name),
					 &streams->items[streams->count]));
		streams->count++;
	}
	return NULL;
}

struct error *folder_open_archived_parts(const struct archive *archive,
					 struct stream_context *context, stream_vector *streams)
{
	vector_for_each (member, &archive->members) {
		struct input *input;

		if (!archive_is_part(member))
			continue;
		if (streams->count > PART_LIMIT)
			return error_new("it has more than the limit of %d files", PART_LIMIT);
		TRY_ALLOC(vector_reserve(streams, streams->count + 1));
		TRY(input_create(archive->fd, member->offset, member->size, &context->damage,
				 &input));
		TRY(record_stream_create(context, input, path_basename(member->name),
					 &streams->items[streams->count]));
		streams->count++;
	}
	return NULL;
}
