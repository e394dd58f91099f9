/* What the subcommands that overrule the checks share: their change takes effect at once. */
#include <unistd.h>

#include "cli.h"
#include "nodevet/paths.h"
#include "nodevet/runner.h"

void cli_note_if_personal(void)
{
	if (paths_are_personal())
		cli_complain(
			"this holds only for your own runs; to change the node's state, be root");
}

int cli_sync(const struct head *head, struct error *error)
{
	struct buffer said = {0};
	int status = runner_sync(head, &said, error);

	fputs(buffer_text(&said), stdout);
	buffer_free(&said);
	return status < 0 ? error_prefix(error, "done, but the scheduler has not been told yet")
			  : 0;
}

int cli_override(int (*change)(const struct invocation *call, struct error *error),
		 const struct invocation *call, struct error *error)
{
	struct result result = {0};
	int lock = runner_lock(error);

	if (lock < 0)
		return -1;
	cli_note_if_personal();
	int status = change(call, error);
	if (status == 0)
		status = runner_republish(error);
	close(lock);

	/* A stale result would drain the node for having no verdict, which is not what was asked.
	 */
	result_load(&result);
	if (status == 0 && result.published.head.verdict != VERDICT_NONE)
		status = cli_sync(&result.published.head, error);
	else if (status == 0)
		puts("there is no fresh result, so this takes effect at the next run");
	result_free(&result);
	return status;
}

int cli_require_check(const char *id, struct error *error)
{
	struct result result = {0};
	bool found = !result_load_own(&result);

	for (size_t i = 0; i < result.count && !found; i++)
		found = check_id_matches(id, result.records[i].id);
	result_free(&result);
	return found ? 0
		     : error_set(error, "no check is called \"%s\"; nodevet status lists them", id);
}
