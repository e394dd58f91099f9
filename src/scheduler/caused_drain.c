/* Keeps a marker for each drain that the gate has caused, named by a hash of the reason. */
#include "nodevet/scheduler/caused_drain.h"

#include <inttypes.h>
#include <string.h>

#include "nodevet/scheduler/sync.h"
#include "nodevet/state/marker.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define FOLDER "caused-drains"
#define KEY(reason) TEXT("%08" PRIx32, (uint32_t)text_hash(reason, strlen(reason)))

/* A new job has come, so the drains of failures this old have ended. */
#define KEEP_MS HOUR_MS

/* The scheduler's server may be slow to drain the node, and its clock may be ahead. */
#define DRAIN_LATE_MS (10 * MINUTE_MS)

/*
 * Its clock may also be behind.  A drained node starts no new prolog, so there is room for any
 * skew that munge accepts.  But its jobs go on ending, and one epilog may have failed before ours.
 */
#define PROLOG_DRAIN_EARLY_MS (10 * MINUTE_MS)
#define EPILOG_DRAIN_EARLY_MS (10 * SECOND_MS)

SLOW_PATH void caused_drain_add(const char *reason)
{
	struct strings keys = {0};
	struct path folder;

	file_list(&keys, "%s", path_in_state(&folder, FOLDER));
	FOR_EACH_STRING(key, &keys)
		if (clock_wall_ms() - sync_flag_time_ms(TEXT(FOLDER "/%s", key)) > KEEP_MS)
			marker_set(FOLDER, key, NULL);
	strings_free(&keys);
	if (paths_prepare_state(NULL) == 0)
		marker_set(FOLDER, KEY(reason), "");
	sync_require_next();
}

SLOW_PATH char *caused_drain_list(void)
{
	struct strings keys = {0};
	struct path folder;

	file_list(&keys, "%s", path_in_state(&folder, FOLDER));

	char *list = keys.count ? strings_join(&keys, ",") : NULL;
	strings_free(&keys);
	return list;
}

bool caused_drain_is_listed(const char *list, const char *reason)
{
	return list && strstr(list, KEY(reason));
}

static bool follows_failure(const struct node_state *state, const char *reason, int64_t failed_ms,
			    int64_t early_ms)
{
	return failed_ms > 0 && reason && reason_is(state->reason, reason) &&
	       failed_ms <= state->reason_wall_ms + early_ms &&
	       failed_ms >= state->reason_wall_ms - DRAIN_LATE_MS;
}

const char *caused_drain_find_by_time(const struct scheduler *scheduler,
				      const struct node_state *state, const struct health *health)
{
	if (follows_failure(state, scheduler->failed_prolog_reason, health->prolog_failed_ms,
			    PROLOG_DRAIN_EARLY_MS))
		return scheduler->failed_prolog_reason;
	if (follows_failure(state, scheduler->failed_epilog_reason, health->epilog_failed_ms,
			    EPILOG_DRAIN_EARLY_MS))
		return scheduler->failed_epilog_reason;
	return NULL;
}
