/*
 * When a node tells the scheduler its labels.  The note of the last attempt outlives a reboot, so
 * that labels which the config no longer chooses are still removed.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "labels.h"
#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/journal.h"
#include "nodevet/paths.h"
#include "nodevet/store.h"
#include "nodevet/sync.h"
#include "nodevet/trouble.h"

#define NOTE_NAME "labels"

/* After a failure the pause doubles from a minute, this many times. */
#define DOUBLINGS 4

struct attempt {
	const struct head *head;
	const struct pairs *labels;
	const char *node;
	char *subject; /* all that calls for a new attempt when it changes */
	struct pairs note;
};

static int64_t noted_number(const struct attempt *attempt, const char *name)
{
	const char *text = pairs_get(&attempt->note, name);

	return text ? strtoll(text, NULL, 10) : 0;
}

static bool is_repeat(const struct attempt *attempt)
{
	const char *subject = pairs_get(&attempt->note, "subject");

	return subject && strcmp(subject, attempt->subject) == 0;
}

static bool is_due(const struct attempt *attempt)
{
	int64_t failures = noted_number(attempt, "failures");
	int64_t period_ms = failures > 0 ? MINUTE_MS << MIN(failures - 1, DOUBLINGS) : HOUR_MS;

	return !is_repeat(attempt) || failures == 1 ||
	       clock_period(clock_now_ms(), period_ms, attempt->node) !=
		       clock_period(noted_number(attempt, "at"), period_ms, attempt->node);
}

static void write_note(const struct attempt *attempt, int64_t failures)
{
	struct pairs note = {0};
	struct error error;
	char *count = xformat("%" PRId64, failures);
	char *now = xformat("%" PRId64, clock_now_ms());

	if (attempt->labels->count || failures) {
		pairs_add(&note, "subject", attempt->subject);
		pairs_add(&note, "at", now);
		pairs_add(&note, "failures", count);
	}
	if (store_write(NOTE_NAME, &note, &error) < 0)
		journal_log(LOG_WARNING, "%s", error.text);
	pairs_free(&note);
	free(now);
	free(count);
}

static void try_to_publish(const struct attempt *attempt, const char *text)
{
	int64_t failures = is_repeat(attempt) ? noted_number(attempt, "failures") : 0;
	struct error error;
	struct path path;
	int lock = file_lock(path_in_state(&path, "labels.lock"), 0);

	if (lock < 0)
		return;

	int changed = labels_set(&attempt->head->scheduler, attempt->node, attempt->labels, &error);
	if (changed > 0)
		journal_event(LOG_NOTICE, "labelled %s: %s", attempt->node, *text ? text : "none");
	if (changed < 0 && !failures)
		journal_event_quoting(LOG_WARNING, error.text, "cannot label %s", attempt->node);
	else if (changed < 0)
		journal_log(LOG_WARNING, "cannot label %s: %s", attempt->node, error.text);
	trouble_set(TROUBLE_LABELS, changed < 0 ? error.text : NULL);
	write_note(attempt, changed < 0 ? MIN(failures, DOUBLINGS) + 1 : 0);
	close(lock);
}

static const struct pairs *labels_of(const struct result *result)
{
	static const struct pairs none;

	for (size_t i = result->count; i-- > 0;)
		if (strcmp(result->records[i].id, PLACEMENT_RECORD) == 0)
			return &result->records[i].finding.facts;
	return &none;
}

void placement_publish(const struct result *result, bool force)
{
	const struct head *head = &result->published.head;
	struct attempt attempt = {head, labels_of(result), sync_node_name(head)};
	struct error ignored;

	if (!scheduler_find(head->scheduler.type))
		return;

	bool is_damaged = store_read_cached(NOTE_NAME, &attempt.note, &ignored) < 0;
	if (!attempt.labels->count && !attempt.note.count && !is_damaged)
		return;

	char *text = labels_describe(attempt.labels);
	attempt.subject =
		xformat("%s %s %s %s", head->boot, head->scheduler.type, attempt.node, text);
	if (force || is_due(&attempt))
		try_to_publish(&attempt, text);
	pairs_free(&attempt.note);
	free(attempt.subject);
	free(text);
}
