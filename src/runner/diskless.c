/* Finds out whether anything remembers this node's hold and its tests through a reboot. */
#include "nodevet/runner/diskless.h"

#include <string.h>

#include "nodevet/runner/running_scheduler.h"
#include "nodevet/state/disk.h"
#include "nodevet/system/jobs.h"
#include "nodevet/system/processes.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"

#define EXAMINE_MS (2 * SECOND_MS)

static struct diskless_state examine(const struct scheduler *named)
{
	if (!node_is_diskless())
		return (struct diskless_state){MEMORY_KEPT};

	const struct scheduler *scheduler = named ? named : scheduler_find_running();
	if (!scheduler || scheduler->needs_drain)
		return (struct diskless_state){scheduler ? MEMORY_KEPT : MEMORY_NO_SCHEDULER};

	/* A test that an admin has started is no job. */
	jobs_set_testing(true);
	return (struct diskless_state){MEMORY_LOST, !scheduler->copies_holds, jobs_running()};
}

static void write_state(const void *named_scheduler, int fd)
{
	processes_forget();

	struct diskless_state state = examine(named_scheduler);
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
	pid_t pid = disk_is_in_use()
			    ? -1
			    : child_start(write_state, scheduler_named(settings->type), &fd);
	if (pid > 0 && child_collect(pid, fd, EXAMINE_MS, &answer) &&
	    answer.length == sizeof(state))
		memcpy(&state, answer.data, sizeof(state));
	buffer_free(&answer);
	return state;
}
