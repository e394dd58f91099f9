/*
 * Remembers a drain of nodevet's, for a scheduler that loses facts about it.  Slurm replaces the
 * reason when the node registers with too little hardware, may erase it when the node powers up,
 * and from 23.11 no longer shows that a drained node has crashed.  A node keeps its own record, and
 * a head node one for each node.
 *
 * A replaced reason counts as ours only if we saw it shortly before.  The gate looks as slurmd
 * starts, which is just before it registers.  So an admin's drain is never taken for ours.
 */
#pragma once

#include "nodevet/scheduler/change.h"
#include "nodevet/state/record.h"

/* Start from {0}.  Times are on the wall clock. */
struct drain_record {
	char reason[NODE_REASON_SIZE]; /* "" unless nodevet has drained the node */
	int64_t seen_ms;
	bool was_starting; /* at that look, the node was about to register */
	bool was_waking;   /* at that look, it was about to leave the powered-off state */

	/* The scheduler's text that stands in for the reason, and its time stamp, or 0. */
	char replacement[NODE_REASON_SIZE];
	int64_t replaced_ms;

	char boot[48]; /* the id of the last boot that is known not to follow a crash */

	/* How often a head node has powered the node up to check it, and when it last did. */
	int64_t power_ups;
	int64_t powered_up_ms;

	/* These are not stored. */
	int64_t copied_ms; /* the time stamp in the comment's copy of this record, or 0 */
	enum {
		BOOT_UNCHECKED,
		BOOT_CHECK_FAILED,
		BOOT_AFTER_CRASH
	} boot_check;
};

/* What the caller knows at one look at a node. */
struct drain_look {
	const struct scheduler *scheduler;
	const struct scheduler_settings *settings;
	const char *boot;     /* the node's boot id; NULL if it gave no reply */
	int64_t booted_ms;    /* 0 if unknown */
	bool is_unregistered; /* it has just booted, and may not have registered */
	bool at_daemon_start;
};

/* Whether this scheduler needs such records.  If not, the functions below change nothing. */
bool drain_record_is_needed(const struct scheduler *scheduler);

/* Fills in the record from stored fields, which may be NULL. */
void drain_record_load(struct drain_record *record, const struct pairs *fields);

/* Appends the record, unless it is empty. */
void drain_record_store(const struct drain_record *record, const char *node,
			struct records *records);

/* Step 1: updates the record, and puts a replaced reason back into the state. */
void drain_record_observe(struct drain_record *record, const struct drain_look *look,
			  struct node_state *state);

/*
 * Step 2, before decide(): takes the drain of a failed epilog as ours, and adds a crash to the
 * state's reason.  Asks the scheduler about a reboot, once in each boot.
 */
void drain_record_review(struct drain_record *record, const struct drain_look *look,
			 struct node_state *state, struct health *health);

/* Step 3: records a change that was made to a node in that state. */
void drain_record_change(struct drain_record *record, const struct drain_look *look,
			 const struct node_state *state, const struct node_change *change);

/*
 * Copies the record of a replaced reason to the node's comment, where a diskless node finds it
 * after its next boot, or removes that copy.  Leaves a site's own comment alone.
 */
int drain_record_copy(const struct drain_record *record, const struct drain_look *look,
		      const struct health *health, struct node_state *state, struct error *error);
