/*
 * The uptimes of the last two calls are the time stamps of an empty file.  So a healthy node's gate
 * needs only two system calls to note one.
 */
#include "nodevet/scheduler/gate_calls.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nodevet/scheduler/scheduler.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/step_failure.h"
#include "nodevet/util/clock.h"

#define CALLS_FILE "gate-calls"

/* The hook of PBS makes this file too, if it was installed for nodes that have the rights. */
#define BACKUP_FILE "hook-with-rights"

/* If only these calls tell the scheduler, they must come about as often as a head node's syncs. */
#define ONLY_CALLS_LIMIT_MS (150 * SECOND_MS)

/* If each of cron's runs tells it, the calls are needed only when cron has died. */
#define BACKUP_CALLS_LIMIT_MS (11 * MINUTE_MS)

/* Creates the file, with that uptime as its last call.  0 is none. */
static void create(const char *path, time_t last_call_s)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0)
		return;
	futimens(fd, (const struct timespec[]){{0}, {last_call_s}});
	close(fd);
}

void gate_calls_note(void)
{
	const struct timespec now = {clock_now_ms() / SECOND_MS};
	struct path path;
	struct stat status;

	if (stat(path_in_state(&path, CALLS_FILE), &status) == 0)
		utimensat(AT_FDCWD, path.text, (const struct timespec[]){status.st_mtim, now}, 0);
	else
		create(path.text, now.tv_sec);
}

void gate_calls_note_backup(void)
{
	struct path path;

	create(path_in_state(&path, BACKUP_FILE), 0);
}

bool gate_calls_are_wanted(void)
{
	return state_has_file(CALLS_FILE);
}

/* Whether the last two calls were no further apart than this, and the next is not overdue. */
static bool calls_come_within(int64_t limit_ms)
{
	int64_t now_s = clock_now_ms() / SECOND_MS;
	struct path path;
	struct stat status;

	if (stat(path_in_state(&path, CALLS_FILE), &status) < 0) {
		create(path.text, 0);
		return false;
	}

	int64_t earlier_s = status.st_atim.tv_sec;
	int64_t last_s = status.st_mtim.tv_sec;
	return 0 < earlier_s && earlier_s <= last_s && last_s <= now_s &&
	       MAX(last_s - earlier_s, now_s - last_s) <= limit_ms / SECOND_MS;
}

bool node_tells_scheduler(const struct result_header *header, bool has_labels)
{
	bool runs_tell = scheduler_find(header->scheduler.type);
	struct buffer failure = {0};

	/* A node whose result releases nothing has never tried to reach the scheduler. */
	if (paths_are_personal() || !header->releases || (has_labels && !runs_tell))
		return false;

	bool has_failed = step_failure_read(RUN_STEP_SYNC, &failure) ||
			  step_failure_read(RUN_STEP_LABELS, &failure);
	buffer_free(&failure);
	if (has_failed)
		return false;

	return calls_come_within(runs_tell ? BACKUP_CALLS_LIMIT_MS : ONLY_CALLS_LIMIT_MS) ||
	       (runs_tell && state_has_file(BACKUP_FILE));
}
