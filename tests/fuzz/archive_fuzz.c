/*
 * An archive, through a whole replay. Mutations would hardly ever get past its checksums, so most
 * inputs are the members, and are packed here: each is a name, a NUL, a 32-bit size and contents.
 */
#include <fcntl.h>

#include "analysis.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "image/archived.h"

enum { MOST_MEMBERS = 8 };

static void pack_members(struct cursor members, const char *path)
{
	CLEANUP(archive_writer_deinit) struct archive_writer writer = { 0 };
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	archive_writer_init(&writer, fd, path, 0);
	for (size_t i = 0; i < MOST_MEMBERS && members.left; i++) {
		const char *name = cursor_string(&members);
		struct bytes contents = cursor_bytes(&members, cursor_u32(&members));
		struct archive_input input = { -1, contents.data, 0, contents.size };

		if (text_ends_with(name, ".zst"))
			archive_writer_pack(
				&writer,
				archived_key("%.*s", (int)(path_basename(name) - name), name), name,
				input);
		else
			archive_writer_store(&writer, name, input);
	}
	assert_ok(archive_writer_finish(&writer));
}

void fuzz_one(struct fake_host *fake, struct bytes input)
{
	bool is_packed = input.size && input.data[0] == ARCHIVE_MARKER[0];
	const char *path = sandbox_write(fake, "archive", is_packed ? input : (struct bytes){ 0 });

	if (!is_packed)
		pack_members(cursor_over(input, false), path);
	analyse_every_way(fake, path);
}
