/* LSF.  nodevet keeps no labels and books no reservations there. */
#include <string.h>

#include "lsf.h"
#include "nodevet/util/text.h"

#ifndef GATE
/*
 * IBM's LSF keeps bin, etc and lib in a folder such as linux3.10-glibc2.17-x86_64, and only
 * profile.lsf says so.  Without LSF_SERVERDIR, badmin cannot run eauth.  This goes by the name
 * alone, because that folder is mostly on NFS, where a look at it could hang.
 */
static SLOW_PATH void add_environment(const struct scheduler_settings *settings,
				      struct strings *variables)
{
	const char *bin = settings->bin_dir ? settings->bin_dir : "";

	for (const char *name = bin; (name = strstr(name, "/linux")); name++) {
		const char *end = strchrnul(name + 1, '/');
		int length = (int)(end - bin);

		if (strcmp(end, "/bin") != 0 && strcmp(end, "/bin/") != 0)
			continue;
		strings_add_format(variables, "LSF_BINDIR=%.*s/bin", length, bin);
		strings_add_format(variables, "LSF_SERVERDIR=%.*s/etc", length, bin);
		strings_add_format(variables, "LSF_LIBDIR=%.*s/lib", length, bin);
	}
}
#endif

const struct scheduler lsf_scheduler = {
	.name = "lsf",
	.title = "LSF",
	.conf_variable = "LSF_ENVDIR",
#ifdef GATE
	.gate = &lsf_gate,
#else
	.add_environment = add_environment,
	.read = lsf_read_node,
	.change = lsf_change_node,
#endif
#ifdef WHOLE_DRIVER
	.list = lsf_list_nodes,
	.list_jobs = lsf_list_jobs,
	.find_job = lsf_find_job,
	.doctor = &lsf_doctor,
	.software =
		&(const struct node_software){
			.daemons = {"sbatchd"},
			.task_daemon = "res",
		},
#endif
};
