/* The one decision to drain or release a node, for every scheduler.  Pure. */
#ifndef NODEVET_DECISION_H
#define NODEVET_DECISION_H

#include "nodevet/scheduler.h"

/* What the node knows of itself. */
struct health {
	enum verdict verdict;
	char reason[REASON_LIMIT + 32]; /* what a drain would say, prefix and all */
	bool may_release;
	bool before_registration;
	bool caused_prolog_error;
	bool hold_released; /* `nodevet release` was run */
};

/* Fills in the verdict, the reason and may_release, and clears the rest. */
void health_from_head(struct health *health, const struct head *head);

struct decision {
	enum action action;
	const char *why;
};

struct decision decide(const struct node_state *node, const struct health *health,
		       const struct scheduler_settings *settings);

/* Whether a scheduler's reason is one that we wrote for a fault, or one that we adopt. */
bool reason_is_ours(const char *reason, const struct scheduler_settings *settings);

/* Whether it is one that we wrote for `nodevet hold`. */
bool reason_is_hold(const char *reason);

/* Whether it is one that we wrote for a failed `version` check. */
bool reason_is_for_version(const char *reason);

#endif
