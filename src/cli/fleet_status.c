/* nodevet fleet status */
#include <unistd.h>

#include "fleet.h"
#include "nodevet/digest.h"

static int show(const struct invocation *call, const struct config *config, struct census *census,
		struct error *error)
{
	const struct fleet_settings settings = fleet_settings(config);
	struct digest digest;

	/* Nodes that are named can still be asked while the scheduler is down. */
	if (census_list(census, config, error) < 0) {
		if (!pairs_get(&call->flags, "nodes"))
			return -1;
		cli_complain(error->text);
	}
	if (cli_fleet_choose(call, census, error) < 0 ||
	    cli_fleet_ask(&settings, census, error) < 0)
		return -1;

	digest_make(&digest, census);
	if (call->format == FORMAT_JSON) {
		digest_print_json(stdout, &digest);
	} else {
		if (isatty(STDOUT_FILENO))
			digest_print_map(stdout, &digest, cli_columns(STDOUT_FILENO));
		digest_print_table(stdout, &digest);
	}
	int status = (int)digest.verdict;
	digest_free(&digest);
	return status;
}

static int run(const struct invocation *call, struct error *error)
{
	return cli_fleet_run(show, call, error);
}

const struct command fleet_status_command = {
	.name = "fleet status",
	.help = "show many nodes at once, grouped by fault",
	.flags = (const struct flag[]){NODES_FLAG, {0}},
	.takes = TAKES_CONFIG | TAKES_FORMAT,
	.run = run,
};
