/* `nodevet fleet reply` runs on a compute node, and answers the head node. */
#include <string.h>

#include "cmd/cli.h"
#include "nodevet/report/event_lines.h"
#include "nodevet/report/reply.h"
#include "nodevet/runner/runner.h"
#include "nodevet/runner/tests.h"
#include "nodevet/state/history.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/spared.h"

/* Runs the checks, as the gate does.  Otherwise a broken cron could drain every node. */
static void rescue(const struct invocation *call, const struct result_header *last)
{
	struct run_request request = {.config = call->config, .rescue = true};
	struct result result = {0};
	struct error error;

	if (runner_run_again(request, last, &result, &error) < 0)
		log_message(LOG_ERR, "no verdict, and %s", error.text);
	else
		tests_start_if_due(&result.published.header);
	result_free(&result);
}

/* Reads the reply as the head node will, and prepares for an hour without a login. */
static void expect_to_be_spared(const char *line, const struct scheduler_settings *settings)
{
	const struct scheduler *named = scheduler_find(settings->type);
	struct reply reply;
	struct error ignored;

	if (reply_parse(line, &reply, &ignored) == 0 && reply_is_quiet(&reply)) {
		spared_begin(!named || named->set_comment, !reply.diskless);

		/* An event may have come while the reply was being made. */
		if (strcmp(reply.history, event_lines_stamp().text) != 0)
			spared_note_event(true);
	}
	reply_free(&reply);
}

/* Exits 0 whatever the verdict, or the launcher would complain about every sick node. */
static int run(const struct invocation *call, struct error *error)
{
	struct result result = {0};
	struct buffer line = {0};

	if ((call->config.path || call->config.node) && !cli_flag(call, "rescue"))
		return error_set(error, "--config and --node go with --rescue");

	/* Only a sync passes --rescue.  An ordinary user's run cannot see all that root's does. */
	bool is_roots_sync = cli_flag(call, "rescue") && !paths_are_personal();
	if (is_roots_sync)
		spared_end();
	runner_load_status(&result);
	if (result.published.header.verdict == VERDICT_NONE && is_roots_sync) {
		rescue(call, &result.published.header);
		result_free(&result);
		result_load(&result);
	}
	reply_write(&result, &line);
	if (is_roots_sync)
		expect_to_be_spared(line.data, &result.published.header.scheduler);
	puts(line.data);
	buffer_free(&line);
	result_free(&result);
	return 0;
}

const struct command fleet_reply_command = {
	.name = "fleet reply",
	.help = "print this node's result as the one line that a head node asks for",
	.flags = FLAGS(
		{"rescue", NULL, "with no verdict, run the checks first; used by fleet sync"}),
	.takes = TAKES_CONFIG | TAKES_NODE,
	.run = run,
};
