/* nodevet check */
#include <stdlib.h>

#include "cli.h"
#include "nodevet/runner.h"

static bool names_a_check(const struct config *config, const char *id)
{
	for (size_t i = 0; i < config->check_count; i++)
		if (check_id_matches(id, config->checks[i].id))
			return true;
	return false;
}

/* Makes one id of a kind and a title, as in `nodevet check mount /home`. */
static void join_titles(const struct config *config, const struct strings *words,
			struct strings *ids)
{
	for (size_t i = 0; i < words->count; i++) {
		char *joined = i + 1 < words->count && check_kind_find(words->items[i])
				       ? xformat("%s %s", words->items[i], words->items[i + 1])
				       : NULL;
		bool is_pair = joined && !check_kind_find(words->items[i + 1]) &&
			       names_a_check(config, joined);

		strings_add(ids, is_pair ? joined : words->items[i]);
		i += is_pair;
		free(joined);
	}
}

static int run(const struct invocation *call, struct error *error)
{
	struct result result = {0};
	struct strings ids = {0};
	struct config_fault fault;
	struct config *config;
	int status = -1;

	/* An admin who checks has the files in mind, so their fault is not papered over. */
	if (config_in_force(&call->config, CONFIG_TO_LOOK, &config, &fault) != CONFIG_CURRENT) {
		*error = fault.error;
	} else {
		join_titles(config, &call->arguments, &ids);
		status = runner_inspect(config, &ids, &result, error);
	}
	if (status == 0) {
		report_print(stdout, call->format, &result, true);
		status = (int)result.published.head.verdict;
	}
	strings_free(&ids);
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
	.takes = TAKES_CONFIG | TAKES_NODE | TAKES_FORMAT,
	.run = run,
};
