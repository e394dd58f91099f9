/* nodevet status */
#include "cli.h"
#include "nodevet/runner.h"
#include "nodevet/sync.h"

static int run(const struct invocation *call, struct error *error)
{
	struct result result = {0};
	struct head *head = &result.published.head;

	(void)error;
	runner_load_status(&result);
	if (!head->node)
		head->node = sync_node_name(head);
	report_print(stdout, call->format, &result, false);

	int status = (int)head->verdict;
	result_free(&result);
	return status;
}

const struct command status_command = {
	.name = "status",
	.help = "print the published result, with its age",
	.prints_result = true,
	.takes = TAKES_FORMAT,
	.run = run,
};
