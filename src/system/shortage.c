/* Follows a shortage from run to run, until no job explains it. */
#include "nodevet/system/shortage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/system/epilog.h"
#include "nodevet/system/jobs.h"
#include "nodevet/system/processes.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

/* Long enough to see that a clean-up is freeing something. */
#define PAUSE_MS 250

/* How long a total shortage may outlast its jobs, while their files are removed. */
#define CLEAN_UP_MS (5 * MINUTE_MS)

#define COUNTS "counts"

/* What is remembered of a shortage that does not count yet. */
struct shortage_history {
	int64_t began_ms;
	int64_t suspect_seen_ms; /* when one of the suspects was last here */
	struct buffer suspects;  /* the jobs that were here when nothing was left */
};

/* Adds a short hash for each job here, which stays the same while that job runs. */
static void list_jobs(struct strings *words)
{
	struct strings names = {0};

	jobs_list_spooled(&names);
	FOR_EACH_PROCESS(process) {
		char *id = jobs_step_id(process);

		if (id)
			strings_add(&names, id);
		else if (jobs_is_shepherd(process))
			strings_add_format(&names, "pid %d", process->pid);
		free(id);
	}
	FOR_EACH_STRING(name, &names)
		strings_add_format(words, " %08" PRIx32, (uint32_t)text_hash(name, strlen(name)));
	strings_free(&names);
}

static bool has_outlasted_its_jobs(struct shortage_history *history)
{
	bool is_new = !history->suspects.length;
	struct strings jobs = {0};

	list_jobs(&jobs);
	FOR_EACH_STRING(job, &jobs) {
		if (is_new)
			buffer_add_text(&history->suspects, job);
		if (strstr(history->suspects.data, job))
			history->suspect_seen_ms = clock_now_ms();
	}
	strings_free(&jobs);
	return history->suspects.length && clock_now_ms() - history->suspect_seen_ms >= CLEAN_UP_MS;
}

/* Measures again, since the job may have just ended.  A worker pauses only the first time. */
static enum shortage_trend look_again(const struct shortage *shortage)
{
	static bool has_paused;

	if (!has_paused)
		clock_sleep_ms(PAUSE_MS);
	has_paused = true;
	return shortage->measure_again(shortage->context);
}

static bool judge(struct shortage *shortage, struct shortage_history *history)
{
	if (jobs_running_now()) {
		if (shortage->is_total && has_outlasted_its_jobs(history))
			return true;
		shortage->excuse = "a job is running";
		return false;
	}
	if (shortage->is_due_to_pods && shortage->is_due_to_pods(shortage->context)) {
		shortage->excuse = "pods are using it";
		return false;
	}
	enum shortage_trend trend = epilog_may_clean_up() ? SHORTAGE_EASING : look_again(shortage);

	/* Jobs often end together, so another's epilog may have begun during the pause. */
	processes_forget();
	if (trend == SHORTAGE_SAME && epilog_may_clean_up())
		trend = SHORTAGE_EASING;
	if (trend == SHORTAGE_EASING)
		shortage->excuse = "a clean-up is under way";
	return trend == SHORTAGE_SAME;
}

bool shortage_counted(const struct probe *probe, const char *key)
{
	const char *recalled = probe_recall_unless_cleared(probe, key);

	return recalled && strcmp(recalled, COUNTS) == 0;
}

bool shortage_counts(struct probe *probe, struct shortage *shortage)
{
	const char *recalled = probe_recall_unless_cleared(probe, shortage->key);
	struct shortage_history history = {.began_ms = clock_now_ms()};
	bool counts = shortage_counted(probe, shortage->key);

	shortage->excuse = NULL;
	if (section_is(probe->options, "judge_use", "always"))
		return true;
	if (recalled && !counts) {
		char *rest;

		history.began_ms = strtoll(recalled, &rest, 10);
		history.suspect_seen_ms = strtoll(rest, &rest, 10);
		if (shortage->is_total)
			buffer_add_text(&history.suspects, rest);
	}
	shortage->lasted_ms = clock_now_ms() - history.began_ms;
	counts = counts || judge(shortage, &history);
	if (counts)
		probe_remember(probe, shortage->key, COUNTS);
	else if (shortage->excuse)
		probe_remember(probe, shortage->key, "%" PRId64 " %" PRId64 "%s", history.began_ms,
			       history.suspect_seen_ms, buffer_text(&history.suspects));
	buffer_free(&history.suspects);
	return counts;
}
