/* Looks for the daemon of each scheduler among the processes. */
#include "nodevet/runner/running_scheduler.h"

#include "nodevet/system/jobs.h"
#include "nodevet/system/processes.h"

static bool daemon_runs(const struct node_software *software)
{
	FOR_EACH_PROCESS(process)
		if (software->daemon_prefix ? jobs_is_prefixed_daemon(process, software)
					    : process_is_daemon(process, *software->daemons))
			return true;
	return false;
}

const struct scheduler *scheduler_find_running(void)
{
	const struct scheduler *found = NULL;

	FOR_EACH_SCHEDULER(scheduler)
		if ((!found || scheduler->needs_drain) && daemon_runs(scheduler->software))
			found = scheduler;
	return found;
}
