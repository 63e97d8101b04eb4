#include "image/debuginfod_client.h"

#include <dlfcn.h>
#include <errno.h>

#define LIBRARY "libdebuginfod.so.1"

/* Loaded late because it brings in libcurl and TLS, which most runs never need. */
static void start(struct debuginfod_client *client, struct notes *notes)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	void *(*begin)(void) = NULL;

	client->started = true;
	if (!urls || !*urls)
		return;
	/* Never unloaded: the libraries below it leave threads and exit handlers behind. */
	client->library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
	if (client->library) {
		begin = dlsym(client->library, "debuginfod_begin");
		client->end = dlsym(client->library, "debuginfod_end");
		client->find[REMOTE_BINARY] = dlsym(client->library, "debuginfod_find_executable");
		client->find[REMOTE_DEBUG_FILE] =
			dlsym(client->library, "debuginfod_find_debuginfo");
	}
	if (begin && client->end && client->find[REMOTE_BINARY] && client->find[REMOTE_DEBUG_FILE])
		client->connection = begin();
	if (!client->connection)
		notes_add(notes, "DEBUGINFOD_URLS is set, but " LIBRARY
				 " cannot be loaded, so no server is asked: install libdebuginfod");
}

void debuginfod_client_deinit(struct debuginfod_client *client)
{
	if (client->connection)
		client->end(client->connection);
	if (client->library)
		dlclose(client->library);
	*client = (struct debuginfod_client){ 0 };
}

struct elf_file *debuginfod_client_fetch(struct debuginfod_client *client, enum remote_kind kind,
					 const struct build_id *id, struct notes *notes)
{
	AUTO_FREE char *path = NULL;
	struct elf_file *file = NULL;

	if (!client->started)
		start(client, notes);
	if (!client->connection)
		return NULL;
	int fd = client->find[kind](client->connection, id->bytes, id->size, &path);

	if (fd == -ENOENT)
		return NULL;
	AUTO_DESTROY(error)
	struct error *error = fd < 0 ? error_system(-fd, "a request failed")
				     : elf_file_from_fd(fd, path ?: "a download", &file);

	if (error)
		notes_add(notes, "debuginfod: %s; check DEBUGINFOD_URLS", error->message);
	return file;
}
