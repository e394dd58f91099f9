/* nodevet check */
#include "cli.h"
#include "nodevet/runner.h"

static int run(const struct invocation *call, struct error *error)
{
	struct result result = {0};
	struct config *config;
	int status = -1;

	/* An admin who checks has the files in mind, so their fault is not papered over. */
	if (config_in_force(&call->config, false, &config, error) == CONFIG_CURRENT &&
	    runner_inspect(config, &call->arguments, &result, error) == 0) {
		report_print(stdout, call->format, &result, true);
		status = (int)result.published.head.verdict;
	}
	result_free(&result);
	config_destroy(config);
	return status;
}

const struct command check_command = {
	.name = "check",
	.arguments = "[ID...]",
	.help = "run the checks now and print them, changing nothing",
	.max_arguments = ANY_NUMBER,
	.prints_result = true,
	.run = run,
};
