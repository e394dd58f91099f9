/* Finds out whether a sick node can be relied on to take itself out of service. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "doctor.h"

static const struct {
	const char *setting;
	enum job_script script;
} job_scripts[] = {{"Prolog", JOB_PROLOG}, {"Epilog", JOB_EPILOG}};

/* With HealthCheckNodeState=IDLE, a node's calls stop as soon as it gets a job. */
static bool checks_every_node(const struct pairs *config)
{
	return *setting_value(config, "HealthCheckProgram") &&
	       slurm_setting_number(config, "HealthCheckInterval") > 0 &&
	       slurm_setting_has(config, "HealthCheckNodeState", "ANY");
}

/*
 * Slurm ignores the health check's answer.  So if a node's scontrol breaks, only a failed Prolog
 * drains it; or a failed Epilog, after a job that the Prolog could not tell from a running one.
 */
struct cluster_wiring slurm_read_wiring(const struct scheduler_settings *settings)
{
	struct pairs config = {0};
	struct error ignored;
	char *text = SLURM_ASK(settings, SCHEDULER_LIST_MS, &ignored, "scontrol", "show", "config");

	settings_parse(text, "\n", &config);

	struct cluster_wiring wiring = {checks_every_node(&config) &&
					slurm_runs_job_scripts(&config)};
	FOR_EACH_IN(kind, job_scripts, COUNT_OF(job_scripts)) {
		bool is_set = false;
		bool is_gate = false;

		FOR_EACH(line, &config) {
			if (slurm_is_script_line(line, kind->setting)) {
				is_set = true;
				is_gate |= slurm_names_gate(line->value);
			}
		}
		wiring.is_complete &= is_set;
		wiring.site_scripts |= is_gate ? 0 : kind->script;
	}
	pairs_free(&config);
	free(text);
	return wiring;
}

/* A line may be a glob.  Slurm stops at the first of its programs that fails. */
static bool line_fails_with_gate(const char *pattern, path_test *is_shared)
{
	bool fails = false;
	glob_t found;

	/* A wildcard in a folder's name could lead onto a shared mount. */
	if (strchr(pattern + strcspn(pattern, "*?["), '/') || is_shared(pattern) ||
	    glob(pattern, 0, NULL, &found) != 0)
		return false;
	FOR_EACH_IN(path, found.gl_pathv, found.gl_pathc)
		fails = fails || (!is_shared(*path) && program_fails_with_gate(*path));
	globfree(&found);
	return fails;
}

/* Returns NULL if several lines have the setting, since before 24.05 only one of them counts. */
static const char *only_value(const struct pairs *lines, const char *setting)
{
	const char *value = NULL;

	FOR_EACH(line, lines) {
		if (strcasecmp(line->name, setting) != 0)
			continue;
		if (value)
			return NULL;
		value = line->value;
	}
	return value;
}

struct node_wiring slurm_read_node_wiring(const struct scheduler_settings *settings,
					  path_test *is_shared)
{
	const char *conf = slurm_find_conf(settings, &(struct pairs){0}, is_shared);
	struct pairs lines = {0};
	struct node_wiring wiring = {!slurm_read_conf(conf, is_shared, &lines)};

	FOR_EACH_IN(kind, job_scripts, COUNT_OF(job_scripts)) {
		const char *value = only_value(&lines, kind->setting);

		if (value && !slurm_names_gate(value) &&
		    line_fails_with_gate(slurm_beside_conf(conf, value).text, is_shared))
			wiring.site_scripts |= kind->script;
	}
	pairs_free(&lines);
	return wiring;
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
