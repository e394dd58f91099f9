/*
 * The site's own commands, `repair` and `on_change`.  They run detached and under a deadline, and
 * what nodevet found reaches them in variables, never as shell text.
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/journal.h"
#include "nodevet/judge.h"
#include "nodevet/paths.h"
#include "nodevet/store.h"
#include "private.h"

#define ON_CHANGE_MS MINUTE_MS

static void add_variable(struct strings *environment, const char *name, const char *value)
{
	char *entry = xformat("NODEVET_%s=%s", name, value ? value : "");

	for (char *at = entry; at < entry + strlen("NODEVET_") + strlen(name); at++)
		*at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
	strings_add(environment, entry);
	free(entry);
}

/* Frees the environment.  The detached process calls `on_failure`, if given, with `context`. */
static int start(const char *label, const char *command, int64_t timeout_ms,
		 struct strings *environment, void (*on_failure)(const struct head *context),
		 const struct head *context)
{
	*ARRAY_APPEND(environment->items, environment->count) = NULL;

	const struct child_request request = {
		.argv = (const char *[]){"/bin/sh", "-c", command, NULL},
		.environment = (const char *const *)environment->items,
		.timeout_ms = timeout_ms,
		.spare_descendants = true,
	};
	struct child_result answer;
	struct error error;
	pid_t pid = child_fork_detached(-1);

	if (pid < 0)
		journal_event(LOG_WARNING, "%s failed: cannot fork: %m", label);
	if (pid == 0) {
		if (child_run_checked(&request, &answer, &error) == 0) {
			journal_event(LOG_NOTICE, "%s ran", label);
			_exit(0);
		}
		if (on_failure)
			on_failure(context);
		journal_event_quoting(LOG_WARNING, error.text, "%s failed", label);
		_exit(0);
	}
	strings_free(environment);
	return pid < 0 ? -1 : 0;
}

static void add_facts(struct strings *environment, const struct pairs *facts)
{
	for (size_t i = 0; i < facts->count; i++)
		add_variable(environment, facts->items[i].name, facts->items[i].value);
}

void repair_start(const struct check *check, const struct record *record, const char *node)
{
	const struct finding *finding = &record->finding;
	struct strings environment = {0};
	char *label = xformat("%s: repair", check->id);

	add_facts(&environment, &finding->facts);
	add_facts(&environment, &finding->private_facts);
	add_variable(&environment, "node", node);
	add_variable(&environment, "check", check->id);
	add_variable(&environment, "title", check->title);
	add_variable(&environment, "summary", finding->summary.data);
	start(label, section_text(check->options, "repair"),
	      section_duration(check->options, "repair_timeout"), &environment, NULL, NULL);
	free(label);
}

static const char *noted(const struct pairs *announced, const char *name, const char *absent)
{
	const char *value = pairs_get(announced, name);

	return value ? value : absent;
}

static void note_number(struct pairs *announced, const char *name, int64_t number)
{
	char *text = xformat("%" PRId64, number);

	pairs_set(announced, name, text);
	free(text);
}

/* A node that has announced nothing is taken to have been well. */
static bool is_announced(const struct head *head, const struct pairs *announced)
{
	return strcmp(verdict_name(head->verdict), noted(announced, "verdict", "ok")) == 0 &&
	       strcmp(head->reason ? head->reason : "", noted(announced, "reason", "")) == 0;
}

/* After 2, 4, 8... minutes, up to an hour; or at once after a reboot. */
static bool is_retry_due(const struct pairs *announced)
{
	int64_t failed_ms = strtoll(noted(announced, "failed_ms", "0"), NULL, 10);
	int64_t failures = strtoll(noted(announced, "failures", "0"), NULL, 10);
	int64_t waited_ms = clock_now_ms() - failed_ms;

	return failed_ms && (waited_ms < 0 || waited_ms >= judge_pause_ms(failures));
}

/* What was announced outlives a reboot, so that a node that a reboot has cured says so. */
static void change_announced(bool (*change)(const struct head *head, const char *command,
					    struct pairs *announced),
			     const struct head *head, const char *command, int64_t wait_ms)
{
	struct pairs announced = {0};
	struct error error;
	struct path path;
	int lock = file_lock(path_in_state(&path, "announce.lock"), wait_ms);

	if (lock < 0)
		return;
	if (store_read_cached("announced", &announced, &error) < 0)
		journal_log(LOG_WARNING, "%s", error.text);
	if (change(head, command, &announced) && store_write("announced", &announced, &error) < 0)
		journal_log(LOG_WARNING, "%s", error.text);
	pairs_free(&announced);
	close(lock);
}

static bool count_failure(const struct head *head, const char *command, struct pairs *announced)
{
	(void)command;
	if (!is_announced(head, announced))
		return false;
	note_number(announced, "failures",
		    strtoll(noted(announced, "failures", "0"), NULL, 10) + 1);
	note_number(announced, "failed_ms", clock_now_ms());
	return true;
}

static void note_failed_announcement(const struct head *head)
{
	change_announced(count_failure, head, NULL, ON_CHANGE_MS);
}

static bool announce(const struct head *head, const char *command, struct pairs *announced)
{
	struct strings environment = {0};

	if (!is_announced(head, announced)) {
		pairs_set(announced, "previous_verdict", noted(announced, "verdict", "ok"));
		pairs_set(announced, "verdict", verdict_name(head->verdict));
		pairs_set(announced, "reason", head->reason ? head->reason : "");
		note_number(announced, "failures", 0);
	} else if (!is_retry_due(announced)) {
		return false;
	}
	note_number(announced, "failed_ms", 0);
	add_variable(&environment, "node", head->node);
	add_variable(&environment, "verdict", verdict_name(head->verdict));
	add_variable(&environment, "reason", head->reason);
	add_variable(&environment, "previous_verdict", pairs_get(announced, "previous_verdict"));
	return start("on_change", command, ON_CHANGE_MS, &environment, note_failed_announcement,
		     head) == 0;
}

void runner_announce(const struct head *head, const char *command)
{
	change_announced(announce, head, command, 0);
}
