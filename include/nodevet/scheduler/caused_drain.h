/*
 * Remembers the reasons under which a scheduler drains this node because the gate has failed a
 * job's script.  Such a drain counts as ours.  Each reason names its job, so no later drain has it.
 */
#pragma once

#include "nodevet/scheduler/decision.h"

/* Call it before the script fails.  It lasts for this boot, or until a later failure's call. */
void caused_drain_add(const char *reason);

/* Returns a list of them for caused_drain_is_listed() and a reply, to be freed; NULL for none. */
char *caused_drain_list(void);

/* The list may be NULL. */
bool caused_drain_is_listed(const char *list, const char *reason);

/*
 * For a scheduler whose reasons name no job.  Returns the node's reason if the gate has caused that
 * drain by failing a prolog or an epilog, or NULL.  Only the time tells it from a site's failure.
 */
const char *caused_drain_find_by_time(const struct scheduler *scheduler,
				      const struct node_state *state, const struct health *health);
