/* Doctor for Slurm: asks the controller for the settings in force, and has them examined. */
#include "doctor.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/util/version.h"

bool slurm_setting_has(const struct pairs *config, const char *name, const char *word)
{
	char *padded_list = xformat(",%s,", setting_value(config, name));
	bool has = strcasestr(padded_list, TEXT(",%s,", word));

	free(padded_list);
	return has;
}

long slurm_setting_number(const struct pairs *config, const char *name)
{
	const char *value = setting_value(config, name);
	long number = isdigit((unsigned char)*value) ? strtol(value, NULL, 10) : INT32_MAX;

	return MIN(number, INT32_MAX);
}

bool slurm_is_at_least(const struct pairs *config, const char *release)
{
	return version_compare(setting_value(config, "SLURM_VERSION"), release) >= 0;
}

bool slurm_names_gate(const char *path)
{
	return strcmp(basename(path), "nodevet-gate") == 0;
}

/* From 24.05 there may be several lines, which are shown as Prolog[N]. */
bool slurm_is_script_line(const struct pair *setting, const char *kind)
{
	const char *rest = text_after(setting->name, kind);

	return rest && (!*rest || *rest == '[') && *setting->value &&
	       strcmp(setting->value, "(null)") != 0;
}

bool slurm_runs_job_scripts(const struct pairs *config)
{
	const char *plugins = pairs_get(config, "PrEpPlugins");

	return !plugins || strstr(plugins, "script");
}

static bool uses_auth_slurm(const struct doctor *doctor)
{
	return strstr(slurm_conf_value(doctor, &(struct pairs){0}, "AuthType").text, "auth/slurm");
}

/* Tells a missing slurm.conf from a silent controller: `show aliases` needs only the file. */
static void note_no_answer(struct doctor *doctor, const struct error *failure)
{
	const char *conf = doctor->settings.conf;
	const char *local_daemon = doctor->is_head ? "sackd" : "slurmd";
	const char *argv[] = {"scontrol", "show", "aliases", NULL};
	struct error ignored;
	char *aliases = conf && access(conf, R_OK) < 0 ? NULL : doctor_ask(doctor, argv, &ignored);

	if (!aliases) {
		doctor_note(doctor, "scheduler:conf", STATUS_FAIL,
			    "%s will find no usable slurm.conf: %s", doctor_caller(doctor),
			    failure->text);
		if (!conf && !doctor->daemon)
			doctor_advise(doctor, "start %s if the cluster is configless; otherwise ",
				      local_daemon);
		doctor_advise(doctor, "set conf to its path in the config's scheduler section");
	} else {
		doctor_note(doctor, "slurm:controller", STATUS_UNKNOWN, "%s", failure->text);
		doctor_advise(doctor,
			      "fix slurmctld and %s: no node is drained or released until scontrol "
			      "ping answers",
			      uses_auth_slurm(doctor)
				      ? TEXT("%s, which auth/slurm needs", local_daemon)
				      : "munged");
	}
	free(aliases);
}

/* The setting is NAME(UID). */
static bool may_change_nodes(const struct pairs *config, uint64_t uid)
{
	return !uid || uid == text_number_after(setting_value(config, "SlurmUser"), "(", 0);
}

static void examine_slurmd_user(struct doctor *doctor, const struct pairs *config)
{
	const char *user = setting_value(config, "SlurmdUser");

	if (may_change_nodes(config, text_number_after(user, "(", 0)))
		return;
	doctor_note(doctor, "slurm:SlurmdUser", STATUS_WARN,
		    "%s runs the gate, and is neither root nor SlurmUser, who may drain a node",
		    user);
	doctor_advise(doctor, "set SlurmdUser=root in slurm.conf, and restart slurmd");
}

static void examine_node_name(struct doctor *doctor)
{
	struct node_state state;
	struct error error;
	int known = slurm_read_node(&doctor->settings, doctor->node, &state, &error);

	doctor_note_node_name(doctor, known == 0 ? NULL : &error);
}

static void examine_head_rights(struct doctor *doctor, const struct pairs *config)
{
	static const char id[] = "scheduler:operators";

	if (may_change_nodes(config, geteuid())) {
		doctor_note(doctor, id, STATUS_OK, "you may change the state of nodes");
		return;
	}
	doctor_note(doctor, id, STATUS_WARN,
		    "you are neither root nor SlurmUser, so you may change nodes only with "
		    "AdminLevel=Administrator");
	doctor_advise(doctor, "run nodevet doctor as the user who runs fleet sync and rollouts");
}

static void examine_reboot_program(struct doctor *doctor, const struct pairs *config)
{
	if (!doctor->rollout_reboots || *setting_value(config, "RebootProgram"))
		return;
	doctor_note(doctor, "slurm:RebootProgram", STATUS_FAIL,
		    "unset, so a rollout or remedy with action = reboot cannot reboot a node");
	doctor_advise(doctor, "set RebootProgram=/sbin/reboot" IN_SLURM_CONF);
}

static void examine_features(struct doctor *doctor, const struct pairs *config)
{
	if (!doctor->publishes_versions ||
	    !strstr(setting_value(config, "NodeFeaturesPlugins"), "helpers"))
		return;
	doctor_note(doctor, "slurm:NodeFeaturesPlugins", STATUS_WARN,
		    "node_features/helpers keeps the feature of an old version active");
	doctor_advise(doctor, "remove publish from the config's version sections");
}

static void examine_settings(struct doctor *doctor, const struct pairs *config)
{
	if (doctor->is_head)
		examine_head_rights(doctor, config);
	else
		examine_node_name(doctor);
	examine_slurmd_user(doctor, config);
	slurm_examine_health_check(doctor, config);
	slurm_examine_job_scripts(doctor, config);
	slurm_examine_power(doctor, config);
	examine_reboot_program(doctor, config);
	examine_features(doctor, config);
}

static void examine(struct doctor *doctor)
{
	const char *argv[] = {"scontrol", "show", "config", NULL};
	bool needs_commands = !doctor->is_head || doctor->syncs;
	struct pairs config = {0};
	struct error error;

	if (!doctor_locate(doctor, "scontrol", needs_commands) ||
	    !doctor_locate(doctor, "sinfo", needs_commands))
		return;

	char *text = doctor_reach(doctor, argv, &error);
	settings_parse(text, "\n", &config);
	if (text)
		examine_settings(doctor, &config);
	else
		note_no_answer(doctor, &error);
	pairs_free(&config);
	free(text);
}

/* It runs as SlurmUser.  Debian's is called slurmctld-wlm after a reconfigure. */
static bool is_slurmctld(const struct process *process, const char *unused)
{
	(void)unused;
	return process->state != 'Z' && (strcmp(process->name, "slurmctld") == 0 ||
					 strcmp(process->name, "slurmctld-wlm") == 0);
}

/* Every head node can read the controller's settings, so nothing is examined only here. */
static bool examine_server(struct doctor *doctor)
{
	(void)doctor;
	return process_find(is_slurmctld, NULL) > 0;
}

const struct doctor_ops slurm_doctor = {examine, .examine_server = examine_server,
					.examine_head = examine};
