/* Asks the servers in DEBUGINFOD_URLS for files. All zeros is a client that has not been used. */
#pragma once

#include "base/notes.h"
#include "image/elf/elf_file.h"

enum remote_kind { REMOTE_BINARY, REMOTE_DEBUG_FILE, REMOTE_KIND_COUNT };

struct debuginfod_client {
	bool started;
	void *library;
	void *connection; /* NULL if servers cannot be asked */
	int (*find[REMOTE_KIND_COUNT])(void *connection, const unsigned char *id, int id_size,
				       char **path);
	void (*end)(void *connection);
};

void debuginfod_client_deinit(struct debuginfod_client *client);
/* What a server gives for `id`, which the caller owns and must verify, or NULL. */
struct elf_file *debuginfod_client_fetch(struct debuginfod_client *client, enum remote_kind kind,
					 const struct build_id *id, struct notes *notes);
