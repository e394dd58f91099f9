/* Finds out whether a sick node can be relied on to take itself out of service. */
#include <stdlib.h>
#include <sys/param.h>

#include "doctor.h"

/* With HealthCheckNodeState=IDLE, a node's calls stop as soon as it gets a job. */
static bool checks_every_node(const struct pairs *config)
{
	return *setting_value(config, "HealthCheckProgram") &&
	       slurm_setting_number(config, "HealthCheckInterval") > 0 &&
	       slurm_setting_has(config, "HealthCheckNodeState", "ANY");
}

static enum gate_wiring script_wiring(const struct pairs *config, const char *kind)
{
	enum gate_wiring best = WIRING_INCOMPLETE;

	FOR_EACH(line, config)
		if (slurm_is_script_line(line, kind))
			best = MAX(best, slurm_names_gate(line->value) ? WIRING_COMPLETE
								       : WIRING_IN_SITE_SCRIPTS);
	return best;
}

/*
 * Slurm ignores the health check's answer.  So if a node's scontrol breaks, only a failed Prolog
 * drains it; or a failed Epilog, after a job that the Prolog could not tell from a running one.
 */
enum gate_wiring slurm_read_wiring(const struct scheduler_settings *settings)
{
	struct pairs config = {0};
	struct error ignored;
	char *text = SLURM_ASK(settings, SCHEDULER_LIST_MS, &ignored, "scontrol", "show", "config");

	settings_parse(text, "\n", &config);

	enum gate_wiring prolog = script_wiring(&config, "Prolog");
	enum gate_wiring epilog = script_wiring(&config, "Epilog");
	bool are_run = checks_every_node(&config) && slurm_runs_job_scripts(&config);
	pairs_free(&config);
	free(text);
	return are_run ? MIN(prolog, epilog) : WIRING_INCOMPLETE;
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
