/* Finds out whether anything remembers this node's hold and its tests through a reboot. */
#include "nodevet/runner/diskless.h"

#include <string.h>

#include "nodevet/scheduler/scheduler.h"
#include "nodevet/state/disk.h"
#include "nodevet/system/jobs.h"
#include "nodevet/system/processes.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"

#define EXAMINE_MS (2 * SECOND_MS)

static bool daemon_runs(const struct node_software *software)
{
	FOR_EACH_PROCESS(process)
		if (software->daemon_prefix ? jobs_is_prefixed_daemon(process, software)
					    : process_is_daemon(process, *software->daemons))
			return true;
	return false;
}

/* One that needs a drain comes first, since the others may only run beside it. */
static enum reboot_memory memory_by_daemon(void)
{
	enum reboot_memory memory = MEMORY_NO_SCHEDULER;

	FOR_EACH_SCHEDULER(scheduler) {
		if (!daemon_runs(scheduler->software))
			continue;
		if (scheduler->needs_drain)
			return MEMORY_KEPT;
		memory = MEMORY_LOST;
	}
	return memory;
}

static void examine(const void *named_scheduler, int fd)
{
	struct diskless_state state = {MEMORY_KEPT};

	processes_forget();
	if (node_is_diskless())
		state.memory = named_scheduler ? MEMORY_LOST : memory_by_daemon();

	/* A test that an admin has started is no job. */
	jobs_set_testing(true);
	state.has_job = state.memory == MEMORY_LOST && jobs_running();
	file_write_all(fd, &state, sizeof(state));
}

struct diskless_state diskless_examine(const struct scheduler_settings *settings)
{
	struct diskless_state state = {MEMORY_UNKNOWN};
	struct buffer answer = {0};
	int fd;

	if (scheduler_find(settings->type))
		return (struct diskless_state){MEMORY_KEPT};

	/* If the disk hangs, each call would leave one more child stuck. */
	pid_t pid =
		disk_is_in_use() ? -1 : child_start(examine, scheduler_named(settings->type), &fd);
	if (pid > 0 && child_collect(pid, fd, EXAMINE_MS, &answer) &&
	    answer.length == sizeof(state))
		memcpy(&state, answer.data, sizeof(state));
	buffer_free(&answer);
	return state;
}
