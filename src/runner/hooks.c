/*
 * The site's own commands, `repair` and `on_change`.  They run detached and under a deadline, and
 * what nodevet found reaches them in variables, never as shell text.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/journal.h"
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

/* Frees the environment. */
static void start(const char *label, const char *command, int64_t timeout_ms,
		  struct strings *environment)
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
		if (child_run_checked(&request, &answer, &error) == 0)
			journal_event(LOG_NOTICE, "%s ran", label);
		else
			journal_event_quoting(LOG_WARNING, error.text, "%s failed", label);
		_exit(0);
	}
	strings_free(environment);
}

void repair_start(const struct check *check, const struct record *record, const char *node)
{
	const struct finding *finding = &record->finding;
	struct strings environment = {0};
	char *label = xformat("%s: repair", check->id);

	for (size_t i = 0; i < finding->facts.count; i++)
		add_variable(&environment, finding->facts.items[i].name,
			     finding->facts.items[i].value);
	add_variable(&environment, "node", node);
	add_variable(&environment, "check", check->id);
	add_variable(&environment, "title", check->title);
	add_variable(&environment, "summary", finding->summary.data);
	start(label, section_text(check->options, "repair"),
	      section_duration(check->options, "repair_timeout"), &environment);
	free(label);
}

static void announce(const struct head *head, const char *command, struct pairs *announced)
{
	const char *verdict = verdict_name(head->verdict);
	const char *reason = head->reason ? head->reason : "";
	const char *old_verdict = pairs_get(announced, "verdict");
	const char *old_reason = pairs_get(announced, "reason");
	struct strings environment = {0};
	struct error error;

	/* A node that has announced nothing is taken to have been well. */
	old_verdict = old_verdict ? old_verdict : verdict_name(VERDICT_OK);
	if (strcmp(verdict, old_verdict) == 0 && strcmp(reason, old_reason ? old_reason : "") == 0)
		return;
	add_variable(&environment, "node", head->node);
	add_variable(&environment, "verdict", verdict);
	add_variable(&environment, "reason", reason);
	add_variable(&environment, "previous_verdict", old_verdict);
	start("on_change", command, ON_CHANGE_MS, &environment);

	pairs_set(announced, "verdict", verdict);
	pairs_set(announced, "reason", reason);
	if (store_write("announced", announced, &error) < 0)
		journal_log(LOG_WARNING, "%s", error.text);
}

/* What was announced outlives a reboot, so that a node that a reboot has cured says so. */
void runner_announce(const struct head *head, const char *command)
{
	struct pairs announced = {0};
	struct error error;
	struct path path;
	int lock = file_lock(path_in_state(&path, "announce.lock"), 0);

	if (lock < 0)
		return;
	if (store_read("announced", &announced, &error) < 0)
		journal_log(LOG_WARNING, "%s", error.text);
	announce(head, command, &announced);
	pairs_free(&announced);
	close(lock);
}
