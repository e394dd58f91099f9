/* Finds out whether the health check is run on every node, and can drain. */
#include <stdlib.h>

#include "doctor.h"

/* With HealthCheckNodeState=IDLE, a node's calls stop as soon as it gets a job. */
bool slurm_heeds_every_gate(const struct scheduler_settings *settings)
{
	struct pairs config = {0};
	struct error ignored;
	char *text = SLURM_ASK(settings, SCHEDULER_LIST_MS, &ignored, "scontrol", "show", "config");

	settings_parse(text, "\n", &config);

	bool calls = *setting_value(&config, "HealthCheckProgram") &&
		     slurm_setting_number(&config, "HealthCheckInterval") > 0 &&
		     slurm_setting_has(&config, "HealthCheckNodeState", "ANY");
	pairs_free(&config);
	free(text);
	return calls;
}

/* A healthy node runs only sinfo, so a broken scontrol would not show until the node is sick. */
bool slurm_lacks_scontrol(const struct scheduler_settings *settings)
{
	struct error ignored;
	char *text = SLURM_ASK(settings, SCHEDULER_READ_MS, &ignored, "scontrol", "--version");
	bool has_run = text;

	free(text);

	/* With no type in the config, this node may belong to another scheduler. */
	return !has_run && (scheduler_find(settings->type) || slurmd_find());
}
