/*
 * A sync drains or releases this node to match its result.  A healthy node that nodevet has not
 * drained is "settled" for up to an hour, and needs no sync in that time.
 */
#pragma once

#include "nodevet/scheduler/change.h"

struct sync_request {
	const struct scheduler *scheduler;
	const char *node;
	bool dry_run;
	bool drain_only;
	bool at_daemon_start;

	/* Optional: receives the text of a hold that the node has lost and must restore. */
	struct buffer *lost_hold;
};

/* Returns the node's name in the scheduler, for when the scheduler has not passed one. */
const char *sync_node_name(const struct result_header *header);

/* Takes the node's lock.  Returns a descriptor to close afterwards, or -1. */
int sync_lock(const char *node, int64_t wait_ms, struct error *error);

/* Reads the node's state, decides and acts.  Hold the lock.  Appends what it did to `outcome`. */
int sync_node(const struct sync_request *request, const struct result_header *header,
	      struct buffer *outcome, struct error *error);

/* Records a failed sync, so that `status` shows it and it is tried again.  NULL clears it. */
void sync_note_failure(const struct error *error);

bool sync_is_settled(const struct result_header *header, const char *node);

/* False for a healthy node that is settled, or whose result could release nothing. */
bool sync_is_needed(const struct result_header *header, const char *node);

/* Marks the node as settled, or clears that for all nodes. */
void sync_settle(const struct result_header *header, const char *node);
void sync_require_next(void);

/*
 * Takes the scheduler's own word on a healthy node.  One that is in service stays settled for the
 * next hour too.  One that has just left service syncs at once, since the drain may be ours.
 */
void sync_note_in_service(const struct result_header *header, const char *node, bool is_in_service);

/* True until a sync of this boot has seen that the scheduler keeps no hold for the node. */
bool sync_may_find_lost_hold(const char *node);
void sync_note_lost_hold(const char *node, bool is_possible);

/* Flags record what the scheduler cannot tell.  These three last until a sync has used them. */
#define SYNC_CAUSED_PROLOG_ERROR "caused-prolog-error"
#define SYNC_CAUSED_EPILOG_ERROR "caused-epilog-error"
#define SYNC_HOLD_RELEASED "hold-released"

/* For `fleet sync`, which cannot clear a flag: lasts until the next hold or reboot. */
#define SYNC_HOLD_ENDED "hold-ended"

/* Set while a registration may replace our reason, or has.  The node must then keep looking. */
#define SYNC_WATCHES_REASON "watches-reason"

/* Set when the node's drain calls for tests that have not run.  The next result takes it. */
#define SYNC_WANTS_TESTS "wants-tests"

/* The PBS hook sets this when the server is silent, and clears it at the next job's start. */
#define SYNC_OFFLINED_WITHOUT_COMMENT "offlined-without-comment"

int sync_set_flag(const char *flag, bool set, struct error *error);
bool sync_has_flag(const char *flag);

/* Returns when the flag was last set, on the wall clock, or 0. */
int64_t sync_flag_time_ms(const char *flag);
