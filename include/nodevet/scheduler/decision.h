/* Decides whether to drain or release a node, for every scheduler.  It has no side effects. */
#pragma once

#include "nodevet/scheduler/reason.h"
#include "nodevet/state/part_counts.h"

/* The start of the reason that replaces a hold's, if the node cannot return yet. */
#define HOLD_ENDED "its hold has ended"

/* What the node's result and flags say about it. */
struct health {
	enum verdict verdict;
	char reason[REASON_SIZE]; /* what a drain would say, with its prefix and its mark */
	bool may_release;
	bool before_registration;
	bool boot_is_unchecked;    /* it may have crashed while it was drained */
	bool hold_released;        /* `nodevet release` was run */
	bool built_in;             /* under the built-in config, only a hold is ever released */
	const char *untested;      /* as in the result's header, and borrowed from it */
	const char *parts_open;    /* the same */
	const char *caused_reason; /* the scheduler's own, for a script that the gate has failed */
	int64_t prolog_failed_ms;  /* when the gate failed a prolog, by the node's clock; or 0 */
	int64_t epilog_failed_ms;  /* the same for an epilog */
	const char *caused_drains; /* from caused_drain_list(), and borrowed */

	/* The last reason that this machine gave the node, or "".  Those of 0.1.0 have no mark. */
	char last_reason[REASON_SIZE];
};

/* Fills in all that the header can tell, and clears the rest. */
void health_from_header(struct health *health, const struct result_header *header);

/* Whether nodevet may replace or release this reason. */
bool health_owns(const struct health *health, const char *reason,
		 const struct scheduler_settings *settings);

/*
 * Whether the node's drain is one that it returns from only through its tests, and the node does
 * not know.  After a diskless reboot, the scheduler's reason is all that shows it.
 */
bool drain_calls_for_tests(const struct node_state *node, const struct health *health,
			   const struct scheduler_settings *settings);

/* Adds the counts of parts that nodevet has put in the node's drain, perhaps in an earlier boot. */
void drain_add_part_counts(const struct node_state *node, struct pairs *counts);

/* Whether `resume_down` lets a node with this reason return from DOWN, or after a crash. */
bool may_resume_down(const char *reason, const struct scheduler_settings *settings);

/* Whether power saving has taken a hold's drain off.  It leaves the reason. */
bool hold_was_erased(const struct node_state *node);

/* Whether a healthy node in service still has the reason of an earlier drain of nodevet's. */
bool has_stale_reason(const struct node_state *node, const struct health *health);

struct decision {
	enum action action;
	const char *why;
	bool keeps_reason; /* the drain has the node's own reason, not that of its health */
};

struct decision decide(const struct node_state *node, const struct health *health,
		       const struct scheduler_settings *settings);
