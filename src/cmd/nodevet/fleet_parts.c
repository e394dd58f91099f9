/* `nodevet fleet parts` runs on a diskless node, and takes the counts of its last boot's parts. */
#include "nodevet/report/parcel.h"
#include "nodevet/report/reply.h"
#include "nodevet/runner/runner.h"
#include "nodevet/state/part_counts.h"
#include "nodevet/state/paths.h"
#include "override.h"

static int check_and_reply(struct error *error)
{
	struct result_file last;
	struct result result = {0};
	struct buffer line = {0};

	result_file_read_own(&last, NULL);

	int status =
		runner_run_again((struct run_request){.all = true}, &last.header, &result, error);

	/* The head node tells the scheduler too. */
	if (status == 0 && cli_sync(&result.published.header, error) < 0)
		cli_complain(error->text);
	if (status == 0) {
		reply_write(&result, &line);
		puts(line.data);
	}
	buffer_free(&line);
	result_free(&result);
	return status;
}

static int run(const struct invocation *call, struct error *error)
{
	struct buffer text = {0};
	struct pairs counts = {0};
	int status = paths_are_personal()
			     ? error_set(error, "only root can change the node's state")
			     : parcel_receive(call->arguments.items[0], &text, error);

	part_counts_add(&counts, text.data);
	if (status > 0 && (status = part_counts_restore(&counts, error)) == 0)
		status = check_and_reply(error);
	pairs_free(&counts);
	buffer_free(&text);
	return status;
}

const struct command fleet_parts_command = {
	.name = "fleet parts",
	.arguments = "PARCEL",
	.help = "learn from a head node which parts this node had before its reboot, and check "
		"again",
	.min_arguments = 1,
	.max_arguments = 1,
	.run = run,
};
