/*
 * OpenPBS and PBS Professional.  The hook, scripts/nodevet-pbs-hook.py, asks the gate and takes a
 * host offline.  This driver does the rest.
 */
#include <string.h>

#include "nodevet/util/file.h"
#include "pbs.h"

#ifdef WHOLE_DRIVER
#define PBS_CONF_LIMIT 65536

void pbs_read_conf(const char *path, struct pairs *conf)
{
	struct buffer text = {0};

	file_read(path ? path : "/etc/pbs.conf", PBS_CONF_LIMIT, &text);
	for (char *rest = text.data, *line; (line = text_next_line(&rest));) {
		const char *name = text_trim(strsep(&line, "="));

		if (line)
			pairs_set(conf, name, text_trim(line));
	}
	buffer_free(&text);
}

static void list_spool(struct strings *scripts)
{
	struct pairs conf = {0};

	pairs_add(&conf, "PBS_HOME", "/var/spool/pbs");
	pbs_read_conf(NULL, &conf);

	const char *mom_home = pairs_get(&conf, "PBS_MOM_HOME");
	mom_list_spool(mom_home ? mom_home : pairs_get(&conf, "PBS_HOME"), scripts);
	pairs_free(&conf);
}
#endif

const struct scheduler pbs_scheduler = {
	.name = "pbs",
	.title = "PBS",
	.needs_drain = true,
	.conf_variable = "PBS_CONF_FILE",
	.bin_dir = "/opt/pbs/bin",
	.forgets_at_restart = true,
	.resumes_only_in_service = true,
	.starts_jobs_late = true,
#ifdef GATE
	.gate = &pbs_gate,
#else
	.read = pbs_read_node,
	.change = pbs_change_node,
#endif
#ifdef WHOLE_DRIVER
	.list = pbs_list_nodes,
	.list_jobs = qstat_list_jobs,
	.find_job = pbs_find_job,
	.labels = &pbs_labels,
	.reservations = &pbs_reservations,
	.doctor = &pbs_doctor,
	.software =
		&(const struct node_software){
			.daemons = {"pbs_mom"},
			.daemon_dir = "/opt/pbs/sbin",
			.version_flag = "--version",
			.library = "libpbs.",
			.cgroup_prefix = "/jobid/",
			.list_spool = list_spool,
		},
#endif
};
