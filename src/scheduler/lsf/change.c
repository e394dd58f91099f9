/*
 * Closes and opens LSF's hosts with badmin.  It says "done" even if nothing has changed, so the
 * host is read before and after each command.
 */
#include <stdlib.h>
#include <string.h>

#include "lsf.h"
#include "nodevet/scheduler/reason.h"
#include "nodevet/util/text.h"
#include "scheduler/comment.h"

#define RIGHTS_HINT "IBM's LSF obeys root only with LSF_ROOT_USER=Y in lsf.conf"

static SLOW_PATH int badmin(const struct scheduler_settings *settings, const char *command,
			    const char *node, const char *comment, struct error *error)
{
	const char *const *argv = *comment ? ARGV("badmin", command, "-C", comment, node)
					   : ARGV("badmin", command, node);

	if (scheduler_command(&lsf_scheduler, settings, argv, error) == 0)
		return 0;
	return strstr(error->text, "ermission denied") ? error_prefix(error, RIGHTS_HINT) : -1;
}

static SLOW_PATH int open_host(const struct scheduler_settings *settings,
			       const struct lsf_host *before, struct error *error)
{
	const char *node = before->state.name;
	struct node_state after;

	if (badmin(settings, "hopen", node, before->remark, error) < 0 ||
	    lsf_read_node(settings, node, &after, error) < 0)
		return -1;
	return after.flags & NODE_DRAIN ? error_set(error, "it is still closed after badmin hopen")
					: 0;
}

/*
 * volclava ignores a close of a closed host, so a new comment takes an open first.  That is done
 * only while a load threshold keeps jobs away, as the elim's does on a sick or held host.
 */
static SLOW_PATH int close_anew(const struct scheduler_settings *settings,
				const struct lsf_host *before, const char *comment,
				struct error *error)
{
	const char *node = before->state.name;

	if (!before->is_over_threshold)
		return error_set(error,
				 "it stays closed under its old comment until the elim reports 1");

	/* An open that failed may still have worked, so the close follows either way. */
	int status = badmin(settings, "hopen", node, before->remark, error);
	for (int tries = 0; tries < 2; tries++)
		if (badmin(settings, "hclose", node, comment, error) == 0)
			return status;
	return error_prefix(error, "it was opened for a new comment, and may still be open");
}

static SLOW_PATH bool shows(const struct node_state *state, const char *reason)
{
	return state->flags & NODE_DRAIN && reason_is(state->reason, reason) &&
	       reason_after_mark(state->reason);
}

static SLOW_PATH int close_host(const struct scheduler_settings *settings,
				const struct lsf_host *before, const char *reason,
				const char *comment, struct error *error)
{
	const char *node = before->state.name;
	struct lsf_host host;

	if (badmin(settings, "hclose", node, comment, error) < 0 ||
	    lsf_read_host(settings, node, &host, error) < 0)
		return -1;

	struct node_state after = host.state;
	bool was_ignored = (before->state.flags & after.flags & NODE_DRAIN) &&
			   !(after.flags & NODE_DRAIN_HIDDEN) && !shows(&after, reason) &&
			   strcmp(after.reason, before->state.reason) == 0;
	if (was_ignored && (close_anew(settings, &host, comment, error) < 0 ||
			    lsf_read_node(settings, node, &after, error) < 0))
		return -1;
	if (shows(&after, reason))
		return 0;
	if (!(after.flags & NODE_DRAIN))
		return error_set(error, "it is not closed after badmin hclose");
	return error_set(error,
			 "it is closed, but bhosts -l does not show nodevet's comment alone, "
			 "so an admin must open it");
}

/* A remark that does not fit is left out.  `badmin hhist` still has it. */
static SLOW_PATH char *comment_for(const char *reason, const char *remark)
{
	char *comment = comment_join(reason, remark);

	if (strlen(comment) <= LSF_COMMENT_LIMIT)
		return comment;
	free(comment);
	return comment_join(reason, "");
}

int lsf_change_node(const struct scheduler_settings *settings, const char *node, enum action action,
		    const char *reason, struct error *error)
{
	struct lsf_host before;

	if (lsf_read_host(settings, node, &before, error) < 0)
		return -1;
	if (before.state.flags & NODE_DRAIN_HIDDEN)
		return error_set(error, "LSF does not show now if it is closed");

	bool is_closed = before.state.flags & NODE_DRAIN;
	if (is_closed && !reason_is_nodevets(before.state.reason, settings))
		return error_set(error, "somebody else has closed it");
	if (is_closed && lsf_was_closed_again(settings, &before.state))
		return error_set(error, "somebody else has closed it too; see badmin hhist");
	if (action != ACTION_DRAIN)
		return is_closed ? open_host(settings, &before, error) : 0;

	char *comment = comment_for(reason, before.remark);
	int status = close_host(settings, &before, reason, comment, error);
	free(comment);
	return status;
}
