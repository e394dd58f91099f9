/* Looks for the daemon of each scheduler among the processes. */
#include "nodevet/runner/running_scheduler.h"

#include <string.h>

#include "nodevet/system/jobs.h"
#include "nodevet/system/owners.h"
#include "nodevet/system/processes.h"

/* In a container it may run under its own account, and not as root. */
static bool is_daemon(const struct process *process, const struct node_software *software)
{
	if (software->daemon_prefix)
		return jobs_is_prefixed_daemon(process, software);
	return strcmp(process->name, *software->daemons) == 0 && process->state != 'Z' &&
	       process_started_by_system(process);
}

bool scheduler_is_running(const struct scheduler *scheduler)
{
	FOR_EACH_PROCESS(process)
		if (is_daemon(process, scheduler->software))
			return true;
	return false;
}

const struct scheduler *scheduler_find_running(void)
{
	const struct scheduler *found = NULL;

	FOR_EACH_SCHEDULER(scheduler)
		if ((!found || scheduler->needs_drain) && scheduler_is_running(scheduler))
			found = scheduler;
	return found;
}
