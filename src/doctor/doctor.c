/* Runs the parts of the examination in order. */
#include "nodevet/checks/shared_path.h"
#include "nodevet/runner/judge.h"
#include "nodevet/util/host.h"
#include "private.h"

static void examine_node(struct doctor *doctor, const struct config_request *request,
			 const struct result *last)
{
	struct config *config = examine_config(doctor, *request, &last->published.header);

	examine_program(doctor, "gate", "nodevet-gate");
	examine_program(doctor, "gate:sync", "nodevet-sync");
	examine_permissions(doctor);
	examine_runs(doctor, config, last);
	examine_scheduler(doctor);
	examine_overrides(doctor, &last->published.header);
	doctor->node = result_keep(doctor->findings, doctor->node);
	config_destroy(config);
}

void doctor_examine(const struct config_request *request, struct result *findings)
{
	struct doctor doctor = {findings, host_short_name(), .find_daemon = daemon_find,
				.path_is_shared = path_is_shared,
				.examine_fleet_sync = examine_fleet_sync};
	struct result_header *header = &findings->published.header;
	struct result last = {0};

	result_load(&last);
	path_of_program(&doctor.gate, "nodevet-gate");
	if (!examine_head(&doctor, request))
		examine_node(&doctor, request, &last);

	header->node = doctor.node;
	judge_node(findings, NULL);
	judge_withhold_verdict(findings);
	header->releases = false;
	result_free(&last);
}
