/* Makes an admin's change take effect at once, without waiting for the next run. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/runner/last_orders.h"
#include "nodevet/runner/overrides.h"
#include "nodevet/runner/runner.h"
#include "nodevet/scheduler/news_signal.h"
#include "nodevet/scheduler/sync.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/step_failure.h"
#include "override.h"

void cli_note_if_personal(void)
{
	if (paths_are_personal())
		cli_complain(
			"this holds only for your own runs; to change the node's state, be root");
}

int cli_sync(const struct result_header *header, struct error *error)
{
	struct buffer said = {0};
	int status = runner_sync(header, &said, error);

	fputs(buffer_text(&said), stdout);
	buffer_free(&said);
	return status < 0 ? error_prefix(error, "done, but the scheduler has not been told yet")
			  : 0;
}

/* After a hold, the checks run at once, with the config that cron gave the last run. */
static int check_again(struct error *error)
{
	struct result_file last;
	struct result result = {0};
	int status =
		result_file_read_own(&last, NULL)
			? runner_run_again((struct run_request){0}, &last.header, &result, error)
			: 0;

	result_free(&result);
	return status;
}

static int tell_scheduler(struct error *error)
{
	struct result result = {0};
	int status = 0;

	/* A stale result has no verdict, and would drain the node. */
	result_load(&result);
	if (result.published.header.verdict != VERDICT_NONE)
		status = cli_sync(&result.published.header, error);
	else
		puts("there is no fresh result, so this takes effect at the next run");
	result_free(&result);
	return status;
}

/* Acts even if no hold is stored: after a diskless reboot, only the scheduler knows of it. */
int cli_change_hold(const char *text, struct error *error)
{
	int status = text ? 0 : hold_end(error);

	if (status < 0 || sync_set_flag(SYNC_HOLD_RELEASED, !text, error) < 0 ||
	    sync_set_flag(SYNC_HOLD_ENDED, !text, error) < 0)
		return -1;
	return text ? hold_begin(text, error) : status;
}

void cli_note_order(const struct order *order)
{
	last_orders_note(order);
	order_log(order, NULL);
}

int cli_override(int (*change)(void *context, struct error *error), void *context,
		 struct error *error)
{
	int lock = runner_lock(error);

	if (lock < 0)
		return -1;
	cli_note_if_personal();

	int changed = change(context, error);
	struct error disk_error = changed == STORE_DISK_FAILED ? *error : (struct error){0};
	int status = changed < 0 ? -1 : runner_republish(error);
	close(lock);

	if (status == 0 && hold_has_just_ended())
		status = check_again(error);
	if (status == 0)
		status = tell_scheduler(error);
	if (status == 0 && changed == STORE_DISK_FAILED)
		status = error_set(error,
				   "%s; each run tries again, and until then a reboot may undo it",
				   disk_error.text);
	return status;
}

int cli_signal_head_node(struct error *error)
{
	struct result_file published;
	const struct result_header *header = &published.header;

	if (!spared_depends_on_signal() || !sync_has_flag(SIGNAL_IS_DUE))
		return 0;

	/* With a scheduler section, a sick node has just sent its drain, which is a signal too. */
	result_file_read(&published, NULL);
	if ((header->verdict == VERDICT_FAIL && scheduler_find(header->scheduler.type)) ||
	    news_signal_send(&header->scheduler, error) == 0)
		return 0;
	return error_prefix(error,
			    "done, but a reboot may undo it, since this node has no disk and "
			    "cannot signal the head node");
}

int cli_require_check(const char *id, struct error *error)
{
	struct result result = {0};
	bool found = !result_load_own(&result);

	for (enum run_step step = 0; step < RUN_STEP_COUNT && !found; step++)
		found = strcmp(id, step_failure_id(step)) == 0;
	FOR_EACH_IN(record, result.records, result.count)
		found |= check_id_matches(id, record->id) ||
			 (record->history.due_ms && check_id_matches(id, TESTS_RECORD));
	FOR_EACH_IN(record, result.dormant, result.dormant_count)
		found |= check_id_matches(id, record->id);
	result_free(&result);
	return found ? 0
		     : error_set(error, "no check is called \"%s\"; nodevet status lists them", id);
}

int cli_require_silenceable(const char *id, struct error *error)
{
	if (!check_can_be_silenced(id))
		return error_set(error, "%s cannot be silenced; fix what nodevet status shows", id);
	return cli_require_check(id, error);
}
