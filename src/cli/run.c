/* nodevet run */
#include <sys/param.h>

#include "cli.h"
#include "nodevet/clock.h"
#include "nodevet/judge.h"
#include "nodevet/runner.h"

#define BOOT_RETRY_MS (2 * SECOND_MS)

/* With a broken config there is nothing to wait for. */
static int64_t boot_wait_ms(const struct config_request *request)
{
	struct config *config;
	struct error ignored;

	config_in_force(request, false, &config, &ignored);
	int64_t wait_ms = config ? section_duration(config->top, "boot_wait") : 0;
	config_destroy(config);
	return wait_ms;
}

/* A hold does not end by waiting, so only the checks count. */
static bool checks_pass(const struct result *result)
{
	for (size_t i = 0; i < result->count; i++)
		if (judge_keeps_node_out(&result->records[i]))
			return false;
	return true;
}

static int run(const struct invocation *call, struct error *error)
{
	const struct run_request request = {
		.config = call->config,
		.all = pairs_get(&call->flags, "all"),
		.booting = pairs_get(&call->flags, "boot"),
		.rescue = pairs_get(&call->flags, "rescue"),
	};
	int64_t give_up_ms = request.booting ? clock_now_ms() + boot_wait_ms(&call->config) : 0;
	struct result result = {0};
	struct buffer said = {0};
	struct error already_logged;
	int status;

	while ((status = runner_run(&request, &result, error)) == 0 && !checks_pass(&result) &&
	       clock_now_ms() < give_up_ms) {
		result_free(&result);
		clock_sleep_ms(MIN(BOOT_RETRY_MS, MAX(give_up_ms - clock_now_ms(), 0)));
	}

	/* The gate that started a rescue holds the scheduler's lock, and acts by itself. */
	if (status == 0 && !request.rescue)
		runner_sync(&result.published.head, &said, &already_logged);
	buffer_free(&said);
	result_free(&result);
	return status;
}

const struct command run_command = {
	.name = "run",
	.help = "run the checks that are due and publish the result, as cron does",
	.flags =
		(const struct flag[]){
			{"all", NULL, "also run the checks that are not due"},
			{"boot", NULL, "repeat until the node passes or boot_wait ends"},
			{"rescue", NULL, "used by the gate when cron has published nothing"},
			{0},
		},
	.run = run,
};
