/* Bringing the scheduler in line with this node's result, and knowing when there is no need. */
#ifndef NODEVET_SYNC_H
#define NODEVET_SYNC_H

#include "nodevet/scheduler.h"

struct sync_request {
	const struct scheduler *scheduler;
	const char *node;
	bool dry_run;
	bool drain_only;
	bool at_daemon_start;
};

/* The name that the scheduler is asked about when it has not told us one. */
const char *sync_node_name(const struct head *head);

/* One change at a time for a node: a descriptor to close afterwards, or -1. */
int sync_lock(const char *node, int64_t wait_ms, struct error *error);

/* Reads, decides, acts and logs, with the lock held.  Says in `outcome` what it did. */
int sync_node(const struct sync_request *request, const struct head *head, struct buffer *outcome,
	      struct error *error);

/* False for a healthy node that, within its hour, was seen not to be drained by us. */
bool sync_is_needed(const struct head *head, const char *node);

/* Forgets that, since the node may be drained from now on. */
void sync_unsettle(void);

/* What the scheduler's state cannot tell us.  Each lasts until a sync has dealt with it. */
#define SYNC_CAUSED_PROLOG_ERROR "caused-prolog-error"
#define SYNC_HOLD_RELEASED "hold-released"

/* For `fleet sync`, which cannot clear a flag: lasts until the next hold or reboot. */
#define SYNC_HOLD_ENDED "hold-ended"

/* The PBS hook sets this when the server is silent, and clears it at the next job's start. */
#define SYNC_OFFLINED_WITHOUT_COMMENT "offlined-without-comment"

int sync_set_flag(const char *flag, bool set, struct error *error);
bool sync_has_flag(const char *flag);

#endif
