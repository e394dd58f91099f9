/* Examines the gate as Prolog and Epilog, and what Slurm does with a job that it refuses. */
#include <glob.h>
#include <string.h>

#include "doctor.h"

/* What the lines of one setting, Prolog or Epilog, come to. */
struct scripts {
	const char *kind;
	bool calls_gate;
	bool names_gate;
	bool has_others;        /* the site's own, which may call the gate too */
	const char *unseen;     /* a line that names nothing on this host */
	struct path after_gate; /* the last program, if it runs after the gate */
};

/* Programs are added in the order in which slurmd runs them. */
static void add_program(struct scripts *scripts, const char *path, bool calls_gate)
{
	text_copy(scripts->after_gate.text, sizeof(scripts->after_gate.text),
		  scripts->calls_gate && !calls_gate ? path : "");
	scripts->calls_gate |= calls_gate;
}

/*
 * A line may be a glob, whose matches run in reverse order.  From 23.11 it may be relative to the
 * folder of slurm.conf.
 */
static struct scripts read_scripts(const struct doctor *doctor, const struct pairs *config,
				   const char *kind)
{
	const char *conf = slurm_find_conf(&doctor->settings, config, NULL);
	struct scripts scripts = {kind};
	glob_t found;

	FOR_EACH(line, config) {
		if (!slurm_is_script_line(line, kind))
			continue;
		scripts.names_gate |= slurm_names_gate(line->value);
		scripts.has_others |= !slurm_names_gate(line->value);
		if (doctor->is_head && slurm_names_gate(line->value)) {
			add_program(&scripts, line->value, true);
		} else if (glob(slurm_beside_conf(conf, line->value).text, 0, NULL, &found) == 0) {
			for (size_t i = found.gl_pathc; i-- > 0;)
				add_program(&scripts, found.gl_pathv[i],
					    program_calls_gate(found.gl_pathv[i], "--report"));
			globfree(&found);
		} else {
			scripts.unseen = line->value;
		}
	}
	return scripts;
}

/* Before 24.05, a second line would replace the site's own. */
static void advise_wiring(struct doctor *doctor, const struct pairs *config,
			  const struct scripts *scripts)
{
	bool is_prolog = strcmp(scripts->kind, "Prolog") == 0;

	if (scripts->has_others && !slurm_is_at_least(config, "24.05"))
		doctor_advise(doctor,
			      is_prolog ? "start your Prolog with the line %s || exit"
					: "end your Epilog with the line exec %s",
			      doctor->gate.text);
	else
		doctor_advise(doctor, "add the line %s=%s%s" IN_SLURM_CONF, scripts->kind,
			      doctor->gate.text,
			      !scripts->has_others ? ""
			      : is_prolog          ? " before your own"
						   : " after your own");
}

/* Adds a finding, and returns false, unless the gate is called.  `harm` is what follows if not. */
static bool examine_wiring(struct doctor *doctor, const struct pairs *config,
			   const struct scripts *scripts, const char *harm)
{
	const char *id = TEXT("slurm:%s", scripts->kind);

	if (scripts->unseen && slurm_names_gate(scripts->unseen)) {
		doctor_note(doctor, id, STATUS_FAIL, "%s is not on this node", scripts->unseen);
		doctor_advise(doctor, "set %s=%s" IN_SLURM_CONF, scripts->kind, doctor->gate.text);
	} else if (scripts->calls_gate) {
		return true;
	} else if (scripts->unseen && doctor->is_head) {
		doctor_note(doctor, id, STATUS_SKIP, "%s is not on this host", scripts->unseen);
		doctor_advise(doctor, "nodevet doctor on a compute node examines it");
	} else {
		doctor_note(doctor, id, STATUS_WARN, "does not call the gate, so %s", harm);
		advise_wiring(doctor, config, scripts);
	}
	return false;
}

/* Judges as the node's reply does.  It only remarks, since the script may well be right. */
static void examine_exit_status(struct doctor *doctor, const struct pairs *config,
				const struct scripts *scripts, enum job_script script)
{
	const struct scheduler_settings *settings = &doctor->settings;

	if (doctor->is_head || scripts->names_gate ||
	    slurm_read_node_wiring(settings, doctor->path_is_shared).site_scripts & script)
		return;
	doctor_note(doctor, TEXT("slurm:%s:status", scripts->kind), STATUS_SKIP,
		    "may succeed when the gate fails, so fleet sync asks this node each time");

	const char *conf = slurm_find_conf(settings, config, NULL);
	if (strcmp(conf, slurm_find_conf(settings, &(struct pairs){0}, NULL)) != 0)
		doctor_advise(doctor, "set conf = %s in the scheduler section", conf);
	else
		doctor_advise(doctor,
			      "keep it on a local disk, with the line %s || exit outside any "
			      "block, and before any exit 0",
			      doctor->gate.text);
}

/* From 25.05 each has a setting of its own, which is shown only if the two differ. */
static void examine_timeout(struct doctor *doctor, const struct pairs *config, const char *kind)
{
	const char *own = TEXT("%sTimeout", kind);
	const char *name = pairs_get(config, own) ? own : "PrologEpilogTimeout";
	const char *id = TEXT("slurm:%s", own);
	long timeout_s = slurm_setting_number(config, name);

	if (timeout_s >= GATE_NEEDS_S)
		return;
	doctor_note(
		doctor, id, STATUS_WARN,
		"%ld sec, but the gate may wait 2 s, and Slurm drains a node whose %s times out",
		timeout_s, kind);
	doctor_advise(doctor, "set %s=10 or more" IN_SLURM_CONF, name);
}

static void examine_hold(struct doctor *doctor, const struct pairs *config)
{
	static const char id[] = "slurm:Prolog";

	if (slurm_setting_has(config, "SchedulerParameters", "nohold_on_prolog_fail")) {
		doctor_note(doctor, id, STATUS_OK, "calls the gate, and a refused job is not held");
		return;
	}
	doctor_note(doctor, id, STATUS_WARN,
		    "calls the gate, so a job that meets a sick node is held until an admin acts");
	doctor_advise(doctor, "add nohold_on_prolog_fail to SchedulerParameters" IN_SLURM_CONF);
}

/* Every other flag but Serial implies Alloc, and the controller then shows it. */
static void examine_alloc(struct doctor *doctor, const struct pairs *config)
{
	if (slurm_setting_has(config, "PrologFlags", "Alloc"))
		return;
	doctor_note(doctor, "slurm:PrologFlags", STATUS_SKIP,
		    "lacks Alloc, so a batch job is refused only by its first node");
	doctor_advise(doctor, "add Alloc to PrologFlags" IN_SLURM_CONF);
}

/* MaxBatchRequeue and ForceRequeueOnFail are new in 23.02.  A job's first launch counts too. */
static void examine_requeue(struct doctor *doctor, const struct pairs *config)
{
	long most = slurm_setting_number(config, "MaxBatchRequeue");

	if (most < 2) {
		doctor_note(doctor, "slurm:MaxBatchRequeue", STATUS_WARN,
			    "%ld, so a job is held the first time that the gate refuses it", most);
		doctor_advise(doctor, "set MaxBatchRequeue=5 or more" IN_SLURM_CONF);
	}
	if (slurm_setting_number(config, "JobRequeue") ||
	    slurm_setting_has(config, "PrologFlags", "ForceRequeueOnFail"))
		return;
	doctor_note(doctor, "slurm:JobRequeue", STATUS_WARN,
		    "0, so a batch job that the gate refuses is cancelled");
	doctor_advise(doctor, "%s" IN_SLURM_CONF,
		      slurm_is_at_least(config, "23.02") ? "add ForceRequeueOnFail to PrologFlags"
							 : "set JobRequeue=1");
}

/* Slurm ignores a failed script on a draining node, and the gate learns of it from this log. */
static void examine_log(struct doctor *doctor, const struct pairs *config)
{
	static const char harm[] =
		"so an Epilog that fails on a draining node does not keep it out";
	static const struct {
		const char *name;
		const char *bad[3];
		const char *good;
	} rows[] = {
		{"SlurmdLogFile", {""}, ""},
		{"SlurmdDebug", {"quiet", "fatal"}, "=info"},
		{"LogTimeFormat", {"clock", "short", "thread_id"}, "=iso8601_ms"},
	};

	FOR_EACH_IN(row, rows, COUNT_OF(rows)) {
		const char *value = setting_value(config, row->name);

		FOR_EACH_IN(bad, row->bad, COUNT_OF(row->bad)) {
			if (!*bad || !slurm_setting_has(config, row->name, *bad))
				continue;
			doctor_note(doctor, TEXT("slurm:%s", row->name), STATUS_WARN, "%s, %s",
				    *value ? value : "unset", harm);
			doctor_advise(doctor, "set %s%s" IN_SLURM_CONF, row->name, row->good);
		}
	}
}

static void examine_epilog_order(struct doctor *doctor, const struct scripts *epilog)
{
	static const char id[] = "slurm:Epilog";

	if (!*epilog->after_gate.text) {
		doctor_note(doctor, id, STATUS_OK,
			    "calls the gate, which checks the node as each job ends");
		return;
	}
	doctor_note(doctor, id, STATUS_WARN,
		    "%s runs after the gate, which may drain the node for what that is about to "
		    "clean up",
		    epilog->after_gate.text);
	doctor_advise(doctor,
		      "make the gate the last Epilog; Slurm runs the lines in order, and the "
		      "matches of a glob from z to a");
}

/* Adds a finding, and returns false, unless the scripts are run. */
static bool examine_plugins(struct doctor *doctor, const struct pairs *config)
{
	if (slurm_runs_job_scripts(config))
		return true;
	doctor_note(doctor, "slurm:PrEpPlugins", STATUS_WARN,
		    "lacks prep/script, so no Prolog or Epilog is run");
	doctor_advise(doctor, "add prep/script to PrEpPlugins in slurm.conf, and restart slurmd");
	return false;
}

void slurm_examine_job_scripts(struct doctor *doctor, const struct pairs *config)
{
	const struct scripts prolog = read_scripts(doctor, config, "Prolog");
	const struct scripts epilog = read_scripts(doctor, config, "Epilog");

	if (!examine_plugins(doctor, config))
		return;
	if (examine_wiring(doctor, config, &prolog,
			   "a job can start on a sick node before the node is drained")) {
		examine_hold(doctor, config);
		examine_exit_status(doctor, config, &prolog, JOB_PROLOG);
		examine_alloc(doctor, config);
		examine_requeue(doctor, config);
		examine_timeout(doctor, config, "Prolog");
	}
	if (examine_wiring(doctor, config, &epilog,
			   "a node that a job has broken takes more jobs until the next check")) {
		examine_epilog_order(doctor, &epilog);
		examine_exit_status(doctor, config, &epilog, JOB_EPILOG);
		examine_timeout(doctor, config, "Epilog");
	}
	if (epilog.has_others)
		examine_log(doctor, config);
}
