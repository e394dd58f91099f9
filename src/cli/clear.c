/* nodevet clear */
#include "cli.h"
#include "nodevet/journal.h"
#include "nodevet/runner.h"

static int run(const struct invocation *call, struct error *error)
{
	struct run_request request = {
		.config = call->config,
		.clear = call->arguments.count ? call->arguments.items[0] : "*",
	};
	struct published published;
	struct result result = {0};

	if (cli_require_check(request.clear, error) < 0)
		return -1;

	cli_note_if_personal();
	published_read_own(&published, NULL);
	int status = runner_run_again(request, &published.head, &result, error);
	if (status == 0) {
		journal_event(LOG_NOTICE, "%s: cleared",
			      call->arguments.count ? request.clear : "every check");
		report_print(stdout, call->format, &result, true);
		status = cli_sync(&result.published.head, error);
	}
	result_free(&result);
	return status;
}

const struct command clear_command = {
	.name = "clear",
	.arguments = "[ID]",
	.help = "forget a latched fault or a record of flapping, and check again",
	.max_arguments = 1,
	.run = run,
};
