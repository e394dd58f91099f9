/*
 * HTCondor asks the gate, and its START expression keeps jobs off the node.  nodevet never calls
 * condor_drain, which evicts running jobs.
 */
#include "htcondor.h"

const struct scheduler htcondor_scheduler = {
	.name = "htcondor",
	.title = "HTCondor",
	.conf_variable = "CONDOR_CONFIG",
#ifdef GATE
	.gate = &htcondor_gate,
#endif
#ifdef WHOLE_DRIVER
	.list = htcondor_list_nodes,
	.omits_dead_nodes = true,
	.read_held = htcondor_read_held,
	.write_held = htcondor_write_held,
	.doctor = &htcondor_doctor,
	.software =
		&(const struct node_software){
			.daemons = {"condor_startd"},
			.shepherd = "condor_starter",
			.cgroup_prefix = "/htcondor/",
			.container_client = "docker",
			.submit_daemon = "condor_schedd",
		},
#endif
};
