/*
 * Finds a failed Prolog or Epilog in slurmd's log.  Slurm drains a node for one, unless the node is
 * draining already.  Then only the log shows that nodevet must not release the node.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/util/file.h"
#include "slurm.h"

/* The log is read at every sync of a drained node, so only its end is new. */
#define TAIL_BYTES ((off_t)1 << 20)

/* How long a site's script may go on after the gate has failed in it. */
#define SCRIPT_MS MINUTE_MS

#define ZONE_STEP_MS (15 * MINUTE_MS)

/* Reads "[2027-01-02T13:00:00.123", in milliseconds on the log's own clock.  0 for other text. */
static int64_t parse_stamp(const char *line)
{
	static const char separators[] = "[--T::.";
	long part[] = {0, 0, 0, 0, 0, 0, 999};
	size_t count = 0;

	for (char *end; separators[count] && *line == separators[count]; line = end)
		if ((part[count++] = strtol(line + 1, &end, 10)) < 0 || end - line > 5)
			return 0;
	if (count < 6)
		return 0;

	/* Years start in March here, which puts the leap day last.  719469 is 1970-01-01. */
	int64_t year = part[0] - (part[1] < 3);
	int64_t days = 365 * year + year / 4 - year / 100 + year / 400 +
		       (153 * ((part[1] + 9) % 12) + 2) / 5 + part[2] - 719469;
	return days * DAY_MS + part[3] * HOUR_MS + part[4] * MINUTE_MS + part[5] * SECOND_MS +
	       part[6];
}

/* What follows the job's id in "[TIME] error: [job 7] TEXT", or "JobId=7" from 25.11, or "JobId=7
 * SLUID=s7JD" from 26.05. */
static const char *after_job(const char *line)
{
	const char *text = text_after(line + strcspn(line, " "), " error: ");

	if (text && text_after(text, "[job "))
		return strchr(text + strlen("[job "), ' ');
	text = text && text_after(text, "JobId=") ? strchr(text, ' ') : NULL;
	return text && text_after(text, " SLUID=") ? strchr(text + 1, ' ') : text;
}

int64_t slurmd_log_last_error_ms(const char *log, int64_t modified_ms, const char *words)
{
	int64_t found_ms = 0;
	int64_t last_ms = 0;

	for (const char *line = log; *line; line = strchrnul(line, '\n'), line += *line != '\0') {
		int64_t stamp_ms = parse_stamp(line);
		const char *text = stamp_ms ? after_job(line) : NULL;

		last_ms = stamp_ms ? stamp_ms : last_ms;
		if (text && text_after(text + 1, words))
			found_ms = stamp_ms;
	}

	/* The last line was written when the file was modified, which tells slurmd's time zone. */
	int64_t ahead_ms = last_ms - modified_ms + DAY_MS + ZONE_STEP_MS / 2;
	return found_ms ? found_ms - (ahead_ms - ahead_ms % ZONE_STEP_MS - DAY_MS) : 0;
}

static const char *find_failure(const char *log, int64_t modified_ms, int64_t since_ms)
{
	static const struct {
		char words[24];
		char flag[16];
		char reason[16];
	} scripts[] = {
		{"epilog failed status=", FAILED_EPILOG, EPILOG_ERROR},
		{"prolog failed status=", FAILED_PROLOG, PROLOG_ERROR},
	};

	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		if (slurmd_log_last_error_ms(log, modified_ms, scripts[i].words) >=
		    MAX(since_ms, sync_flag_time_ms(scripts[i].flag) + SCRIPT_MS))
			return scripts[i].reason;
	return NULL;
}

static const char *search_file(const char *path, int64_t since_ms)
{
	struct buffer tail = {0};
	const char *reason = NULL;
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_mtime < since_ms / SECOND_MS)
		return NULL;

	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (lseek(fd, MAX(status.st_size - TAIL_BYTES, 0), SEEK_SET) >= 0) {
		file_read_fd(fd, 2 * TAIL_BYTES, &tail);
		reason = find_failure(buffer_text(&tail), status.st_mtime * SECOND_MS, since_ms);
	}
	buffer_free(&tail);
	close(fd);
	return reason;
}

/* The log is whichever file slurmd has open to append to.  Asking Slurm would cost a call. */
const char *slurmd_find_ignored_drain(const char *node, int64_t since_ms)
{
	pid_t slurmd = process_find(slurmd_serves, node);
	struct strings fds = {0};
	const char *reason = NULL;

	/* The flags that tell the gate's own failures are gone after a reboot. */
	since_ms = MAX(since_ms, clock_wall_ms() - clock_now_ms());
	if (slurmd > 0)
		file_list(&fds, "/proc/%d/fd", slurmd);
	for (size_t i = 0; i < fds.count && !reason; i++) {
		const char *path = TEXT("/proc/%d/fd/%s", slurmd, fds.items[i]);
		const char *flags =
			strstr(SYSFS("/proc/%d/fdinfo/%s", slurmd, fds.items[i]), "flags:");

		if (flags && strtol(flags + strlen("flags:"), NULL, 8) & O_APPEND)
			reason = search_file(path, since_ms);
	}
	strings_free(&fds);
	return reason;
}
