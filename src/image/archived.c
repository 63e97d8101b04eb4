#include "image/archived.h"

#include <stdio.h>

struct archive_key archived_key(const char *format, ...)
{
	struct archive_key key;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(key.text, sizeof(key.text), format, arguments);
	va_end(arguments);
	return key;
}

/* A recording may have cut or padded the id, so keys always do. */
struct archive_key archived_key_of_build(const char *folder, const struct build_id *id)
{
	struct build_id padded = build_id_from((struct bytes){ id->bytes, BUILD_ID_RECORDED_SIZE });

	return archived_key("%s/%s/", folder, build_id_format(&padded).text);
}

struct elf_file *archived_open(struct archives archives, struct archive_key key, const char *path)
{
	const struct tar_member *member = archive_find(archives.source, key);
	AUTO_BUFFER struct buffer contents = { 0 };
	struct elf_file *file = NULL;

	if (member && archive_unpack(archives.source, member, &contents) &&
	    !succeeded(elf_file_from_memory(TAKE(contents.data), contents.size,
					    path ?: member->name, &file)))
		damage_add(archives.source->damage,
			   "%s of the archive is left out: it is not an ELF file", member->name);
	return file;
}

void archived_keep(struct archives archives, struct archive_key key, const char *path,
		   const struct elf_file *file)
{
	if (archives.target && file)
		archive_writer_pack(
			&archives.target->writer, key, path,
			(struct archive_input){ file->fd, file->memory, 0, file->size });
}
