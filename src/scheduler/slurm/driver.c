/* Slurm, through its commands: the ABI of libslurm changes in the very upgrades that we check. */
#include "slurm.h"

const struct scheduler slurm_scheduler = {
	.name = "slurm",
	.title = "Slurm",
	.needs_drain = true,
	.conf_variable = "SLURM_CONF",
	.takes_hostlists = true,
	.saves_power = true,
#ifdef GATE
	.gate = &slurm_gate,
#else
	.failed_prolog_reason = PROLOG_ERROR,
	.failed_epilog_reason = EPILOG_ERROR,
	.read = slurm_read_node,
	.change = slurm_change_node,
	.set_comment = slurm_set_comment,
	.clear_reason = slurm_clear_reason,
	.is_registration_reason = slurm_is_registration_reason,
	.has_crashed = slurm_has_crashed,
	.awaits_daemon = slurmd_is_awaited,
	.awaits_registration = slurmd_awaits_registration,
	.find_ignored_drain = slurmd_find_ignored_drain,
#endif
#ifdef WHOLE_DRIVER
	.list = slurm_list_nodes,
	.read_many = slurm_read_nodes,
	.list_jobs = slurm_list_jobs,
	.find_job = slurm_find_job,
	.read_wiring = slurm_read_wiring,
	.read_node_wiring = slurm_read_node_wiring,
	.list_boots = slurm_list_boots,
	.lacks_drain_command = slurm_lacks_scontrol,
	.usual_conf = "/etc/slurm/slurm.conf",
	.reboot = slurm_reboot,
	.labels = &slurm_labels,
	.reservations = &slurm_reservations,
	.doctor = &slurm_doctor,
	.software =
		&(const struct node_software){
			.daemons = {"slurmd", "slurmd-wlm"},
			.daemon_dir = "/opt/slurm/sbin",
			.version_flag = "-V",
			.library = "libslurm",
			.shepherd = "slurmstepd",
			.title_prefix = "slurmstepd: [",
			.id_terminators = ".:]",       /* as in [7.batch] and [7:namespace] */
			.idle_title_end = " infinity", /* that one keeps the cgroup alive */
			.epilog_variable = "SLURM_SCRIPT_CONTEXT=epilog_slurmd",
			.prolog_variable = "SLURM_SCRIPT_CONTEXT=prolog_slurmd",
			.has_steps = true,
			.cgroup_prefix = "/job_",
			.cgroup_parent = "slurmstepd.scope/",
		},
#endif
};
