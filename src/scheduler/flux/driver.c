/* Flux, through the `flux` command.  It has no reservations, labels or reboot requests. */
#include <string.h>

#include "flux.h"
#include "nodevet/util/process.h"

#ifndef GATE
/* The caller's FLUX_URI is never passed on: in a job, it names the job's own instance. */
static void add_environment(const struct scheduler_settings *settings, struct strings *variables)
{
	if (settings->conf)
		strings_add_format(variables, "FLUX_URI=local://%s", settings->conf);
}

static bool is_broker(const struct process *process, const char *prefix)
{
	return text_after(process->name, prefix);
}

/* Every command goes through this node's broker.  Without one, the node gets no job either. */
SLOW_PATH static bool awaits_broker(const struct error *failure)
{
	return strstr(failure->text, "Unable to connect to Flux") &&
	       process_find(is_broker, BROKER_PREFIX) == 0;
}
#endif

#ifdef WHOLE_DRIVER
/* flux-run-system-scripts runs each script of a folder.  A site's single script replaces it. */
static bool may_be_epilog(const struct process *process, const struct process *parent)
{
	return strcmp(parent->name, "flux-run-system") == 0 ||
	       strcmp(process->name, "housekeeping") == 0 || strcmp(process->name, "epilog") == 0;
}
#endif

const struct scheduler flux_scheduler = {
	.name = "flux",
	.title = "Flux",
	.needs_drain = true,
	.takes_hostlists = true,
#ifdef GATE
	.gate = &flux_gate,
#else
	.add_environment = add_environment,
	.read = flux_read_node,
	.change = flux_change_node,
	.awaits_daemon = awaits_broker,
#endif
#ifdef WHOLE_DRIVER
	.list = flux_list_nodes,
	.read_many = flux_read_nodes,
	.list_jobs = flux_list_jobs,
	.find_job = flux_find_job,
	.doctor = &flux_doctor,
	.software =
		&(const struct node_software){
			.daemons = {"flux-broker"},
			.daemon_prefix = BROKER_PREFIX,
			.shepherd = "flux-shell",
			.shepherd_helper = "flux-imp",
			.title_prefix = "flux-shell ",
			.id_terminators = " ",
			.epilog_variable = "FLUX_JOB_USERID=",
			.may_be_epilog = may_be_epilog,
			.respell_id = flux_decimal_id,
		},
#endif
};
