/* What the runner's own files share. */
#ifndef NODEVET_RUNNER_PRIVATE_H
#define NODEVET_RUNNER_PRIVATE_H

#include "nodevet/runner.h"

/* Gives `result` a record for each of the checks, in order, moving over those of `previous`. */
void records_carry_over(struct result *result, const struct check *checks, size_t count,
			struct result *previous);

/* Moves over every check's record, so that no latch or cursor is lost while no config is usable. */
void records_keep_all(struct result *result, struct result *previous);

/* Adds one of the runner's own records. */
void records_add_own(struct result *result, struct result *previous, const char *id,
		     enum status status, const char *summary);

/* Adds the record of labels, if the config chooses any.  The first records are its checks. */
void labels_add_record(struct result *result, const struct config *config);

/* Applies the holds and silences, and judges the node. */
void publish_prepare(struct result *result);

/* Each record's shown status, for the caller to free. */
enum status *publish_snapshot(const struct result *result);

/* Publishes, and then logs each status that differs from the snapshot. */
int publish_and_log(struct result *result, const enum status *before, struct error *error);

/* Starts the check's repair in a detached process. */
void repair_start(const struct check *check, const struct record *record, const char *node);

#endif
