/* For the files that examine Slurm's settings.  `config` is from `scontrol show config`. */
#pragma once

#include "nodevet/util/long_text.h"
#include "slurm.h"

#define IN_SLURM_CONF " in slurm.conf, then scontrol reconfigure"

/* The gate waits 2 s at most, and Slurm's time-outs are whole seconds. */
#define GATE_NEEDS_S 3

void slurm_examine_health_check(struct doctor *doctor, const struct pairs *config);
void slurm_examine_job_scripts(struct doctor *doctor, const struct pairs *config);
void slurm_examine_power(struct doctor *doctor, const struct pairs *config);

/* Whether the setting is a list with commas that has this word. */
bool slurm_setting_has(const struct pairs *config, const char *name, const char *word);

/* Returns the number that starts the setting, or INT32_MAX for INFINITE or an absent setting. */
long slurm_setting_number(const struct pairs *config, const char *name);

/* Whether the controller runs this release, such as "24.05", or a later one. */
bool slurm_is_at_least(const struct pairs *config, const char *release);

/* Returns the path of this host's slurm.conf.  If `is_skipped`, a path counts as existing. */
const char *slurm_find_conf(const struct scheduler_settings *settings, const struct pairs *config,
			    path_test *is_skipped);

/* Returns the path that a name in slurm.conf stands for, which may be relative to its folder. */
struct long_text slurm_beside_conf(const char *conf, const char *name);

/*
 * Appends the first setting of each line, also of included files.  Returns false if it has left a
 * file out because of `is_skipped`, which may be NULL.
 */
bool slurm_read_conf(const char *conf, path_test *is_skipped, struct pairs *lines);

/* Returns a setting of this host's slurm.conf, or of a file that it includes; or "". */
struct long_text slurm_conf_value(const struct doctor *doctor, const struct pairs *config,
				  const char *name);

/* Whether the path is the gate's.  A head node need not have the nodes' programs. */
bool slurm_names_gate(const char *path);

/* Whether the setting names a script of that kind: "Prolog" or "Epilog". */
bool slurm_is_script_line(const struct pair *setting, const char *kind);

/* Whether slurmd runs a Prolog and an Epilog at all. */
bool slurm_runs_job_scripts(const struct pairs *config);
