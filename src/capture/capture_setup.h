/* The two steps of capture_init. */
#pragma once

#include "capture/capture.h"

/* Fills the samplers, the recorded events and the sideband's attr, by trying them on ourselves. */
MUST_CHECK struct error *capture_choose_events(struct capture *capture,
					       const struct event_list *list, struct notes *notes);
/* Maps the largest rings that we may, and fits the copied stacks to them. */
MUST_CHECK struct error *capture_map_rings(struct capture *capture, struct notes *notes);
void capture_unmap_rings(struct capture *capture);
