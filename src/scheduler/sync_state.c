/* What one sync leaves in the state folder for the next: markers and flags. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nodevet/scheduler/news_signal.h"
#include "nodevet/scheduler/sync.h"
#include "nodevet/state/marker.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/settled.h"
#include "nodevet/state/step_failure.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

#define NO_LOST_HOLD_FOLDER "no-lost-hold"

#define SETTLED_SIZE 112

/* When these settings change, a drain may become ours to release, so the node must sync again. */
static uint64_t hash_policy(const struct scheduler_settings *settings)
{
	const char *resume_down = settings->resume_down ? settings->resume_down : "";
	uint64_t hash = text_hash(resume_down, strlen(resume_down));

	for (size_t i = 0; i < settings->adopt_count; i++)
		hash += text_hash(settings->adopt[i], strlen(settings->adopt[i]));
	return hash;
}

/* printf would cost the gate's healthy call several more pages. */
static char *append_number(char *end, const char *label, uint64_t number)
{
	for (end = stpcpy(end, label); number; number /= 10)
		*end++ = (char)('0' + number % 10);
	*end = '\0';
	return end;
}

/* A node is settled for one boot, one hour and one policy. */
static const char *settled_value(char value[SETTLED_SIZE], const struct result_header *header,
				 const char *node, int64_t ahead_ms)
{
	int64_t hour = clock_period(clock_now_ms() + ahead_ms, HOUR_MS, node);
	char *end = append_number(stpcpy(value, clock_boot_id()), ",hour=", (uint64_t)hour);

	append_number(end, ",policy=", hash_policy(&header->scheduler));
	return value;
}

bool sync_is_settled(const struct result_header *header, const char *node)
{
	char value[SETTLED_SIZE];

	settled_value(value, header, node, 0);
	return marker_is(SETTLED_FOLDER, node, value) ||
	       marker_is(SETTLED_AHEAD_FOLDER, node, value);
}

bool sync_may_find_lost_hold(const char *node)
{
	return !*clock_boot_id() || !marker_is(NO_LOST_HOLD_FOLDER, node, clock_boot_id());
}

void sync_note_lost_hold(const char *node, bool is_possible)
{
	if (is_possible != sync_may_find_lost_hold(node))
		marker_set(NO_LOST_HOLD_FOLDER, node, is_possible ? NULL : clock_boot_id());
}

static bool has_trouble(void)
{
	struct buffer cause = {0};
	bool has = step_failure_read(RUN_STEP_SYNC, &cause);

	buffer_free(&cause);
	return has;
}

bool sync_is_needed(const struct result_header *header, const char *node)
{
	if (!verdict_is_healthy(header->verdict))
		return true;
	if (!header->releases)
		return sync_has_flag(header->built_in ? SYNC_HOLD_RELEASED : SIGNAL_IS_DUE) ||
		       sync_has_flag(SYNC_WATCHES_REASON) || has_trouble();
	return !sync_is_settled(header, node);
}

void sync_settle(const struct result_header *header, const char *node)
{
	char value[SETTLED_SIZE];

	marker_set(SETTLED_FOLDER, node, settled_value(value, header, node, 0));
}

void sync_require_next(void)
{
	settled_clear();
}

void sync_note_in_service(const struct result_header *header, const char *node, bool is_in_service)
{
	char next_hour[SETTLED_SIZE];

	settled_value(next_hour, header, node, HOUR_MS);
	if (!is_in_service) {
		char *was_in_service = marker_read(SETTLED_AHEAD_FOLDER, node);

		if (was_in_service)
			sync_require_next();
		free(was_in_service);
	} else if (!marker_is(SETTLED_AHEAD_FOLDER, node, next_hour) &&
		   sync_is_settled(header, node) && !sync_has_flag(SIGNAL_IS_SENT)) {
		/* Only a sync takes a signal back, so a node with one keeps its hourly sync. */
		sync_settle(header, node);
		marker_set(SETTLED_AHEAD_FOLDER, node, next_hour);
	}
}

int sync_set_flag(const char *flag, bool set, struct error *error)
{
	struct path path;

	path_in_state(&path, flag);
	if (!set)
		return unlink(path.text) == 0 || errno == ENOENT
			       ? 0
			       : error_set(error, "cannot remove %s: %m", path.text);
	if (paths_prepare_state(error) < 0)
		return -1;
	int fd = open(path.text, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (fd < 0)
		return error_set(error, "cannot write %s: %m", path.text);
	futimens(fd, NULL);
	close(fd);
	sync_require_next();
	return 0;
}

bool sync_has_flag(const char *flag)
{
	return state_has_file(flag);
}

int64_t sync_flag_time_ms(const char *flag)
{
	struct path path;
	struct stat status;

	if (lstat(path_in_state(&path, flag), &status) < 0)
		return 0;
	return status.st_mtim.tv_sec * SECOND_MS + status.st_mtim.tv_nsec / 1000000;
}

void sync_note_failure(const struct error *error)
{
	step_failure_set(RUN_STEP_SYNC, error ? error->text : NULL);
	if (error)
		sync_require_next();
}
