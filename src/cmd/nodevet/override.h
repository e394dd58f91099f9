/* Shared by hold, release, silence and clear, with which an admin overrides the checks. */
#pragma once

#include "cmd/cli.h"
#include "cmd/orders.h"

/* Warns an admin who has forgotten sudo. */
void cli_note_if_personal(void);

/* Tells the scheduler about a changed result, and prints what was done. */
int cli_sync(const struct result_header *header, struct error *error);

/*
 * Changes a hold or a silence under the runner's lock, publishes, and tells the scheduler.
 * `change` returns what the functions in runner/overrides.h return.
 */
int cli_override(int (*change)(void *context, struct error *error), void *context,
		 struct error *error);

/*
 * Call it after a hold or a silence has begun.  A diskless node loses either at a reboot, unless
 * the head node has fetched it.  So a spared one signals now, and fails if it cannot.
 */
int cli_signal_head_node(struct error *error);

/* For a `change`: begins a hold, or ends it if `text` is NULL. */
int cli_change_hold(const char *text, struct error *error);

/* For a `change`: notes who gave the order, and adds it to the history. */
void cli_note_order(const struct order *order);

/* Fails if there is a result, and no check in it matches the id. */
int cli_require_check(const char *id, struct error *error);

/* The same, and fails for what no silence may cover. */
int cli_require_silenceable(const char *id, struct error *error);
