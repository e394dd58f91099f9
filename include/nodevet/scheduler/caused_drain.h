/*
 * Remembers the reasons under which a scheduler drains this node because the gate has failed a
 * job's script.  Such a drain counts as ours.  Each reason names its job, so no later drain has it.
 */
#pragma once

#include "nodevet/scheduler/scheduler.h"

/* Call it before the script fails.  It lasts for this boot, or until a later failure's call. */
void caused_drain_add(const char *reason);

/* Returns a list of them for caused_drain_is_listed() and a reply, to be freed; NULL for none. */
char *caused_drain_list(void);

/* The list may be NULL. */
bool caused_drain_is_listed(const char *list, const char *reason);

/*
 * For a scheduler whose reason names no job: whether the node's drain is that of an epilog which
 * the gate failed at that wall-clock time.  Only the time tells it from that of a site's epilog.
 */
bool caused_drain_is_epilogs(const struct scheduler *scheduler, const struct node_state *state,
			     int64_t failed_ms);
