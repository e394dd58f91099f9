/* The table of schedulers, and how their commands are run. */
#include "nodevet/scheduler.h"

#include <stdlib.h>
#include <string.h>

/* A listing of the largest cluster fits many times over. */
#define OUTPUT_LIMIT ((size_t)512 << 20)

static const struct scheduler *const schedulers[] = {
	&slurm_scheduler,
};

const struct scheduler *scheduler_find(const char *type)
{
	for (size_t i = 0; type && i < COUNT_OF(schedulers); i++)
		if (strcmp(schedulers[i]->name, type) == 0)
			return schedulers[i];
	return NULL;
}

int scheduler_run(const struct scheduler_settings *settings, const char *const *argv,
		  int64_t timeout_ms, struct child_result *result, struct error *error)
{
	const char *conf = settings->conf ? settings->conf : getenv("SLURM_CONF");
	char *path = settings->bin_dir ? xformat("PATH=%s:" CHILD_PATH, settings->bin_dir)
				       : xstrdup("PATH=" CHILD_PATH);
	char *slurm_conf = conf ? xformat("SLURM_CONF=%s", conf) : NULL;
	const struct child_request request = {
		.argv = argv,
		.environment = (const char *[]){path, slurm_conf, NULL},
		.timeout_ms = timeout_ms,
		.output_limit = OUTPUT_LIMIT,
	};
	int status = child_run_checked(&request, result, error);

	free(path);
	free(slurm_conf);
	return status;
}
