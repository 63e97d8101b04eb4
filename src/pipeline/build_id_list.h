/* The builds that a recording names, each once, in the order in which it names them. */
#pragma once

#include "pipeline/replay.h"

/* All zeros is an empty one. */
struct build_id_list {
	VECTOR(struct file_build_id) files;
	struct interner seen; /* also holds the paths */
};

void build_id_list_deinit(struct build_id_list *list);
/* Those of the header section and of MMAP2 records. Uses up the replay. */
MUST_CHECK struct error *build_id_list_read(struct build_id_list *list, struct replay *replay);
/* Only those in which a sample fell. Uses up the replay. */
MUST_CHECK struct error *build_id_list_read_hit(struct build_id_list *list, struct replay *replay);
