/* Torque.  It has no reservations: Moab and Maui keep their own. */
#include <string.h>

#include "torque.h"

#ifdef WHOLE_DRIVER
static void list_spool(struct strings *scripts)
{
	mom_list_spool("/var/spool/torque", scripts);
}

/* The spool spells the array job 12[3].server as 12-3.server. */
static char *respell_id(const char *id)
{
	int number = (int)strspn(id, "0123456789");

	if (!number || id[number] != '-')
		return NULL;

	const char *task = id + number + 1;
	int length = (int)strspn(task, "0123456789");
	return xformat("%.*s[%.*s]%s", number, id, length, task, task + length);
}
#endif

const struct scheduler torque_scheduler = {
	.name = "torque",
	.title = "Torque",
	.needs_drain = true,
	.is_down_on_error = true,
#ifdef GATE
	.gate = &torque_gate,
#else
	.read = torque_read_node,
	.change = torque_change_node,
#endif
#ifdef WHOLE_DRIVER
	.list = torque_list_nodes,
	.list_jobs = qstat_list_jobs,
	.find_job = qstat_find_job,
	.read_wiring = torque_read_wiring,
	.labels = &torque_labels,
	.doctor = &torque_doctor,
	.software =
		&(const struct node_software){
			.daemons = {"pbs_mom"},
			.version_flag = "--version",
			.library = "libtorque.",
			.cgroup_prefix = "/torque/",
			.list_spool = list_spool,
			.respell_id = respell_id,
		},
#endif
};
