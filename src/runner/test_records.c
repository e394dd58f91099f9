/*
 * A test becomes due only while the node is known to be out, so no node in service is drained for
 * a test that has not run.  It stays due until a run that began later has given an answer.
 */
#include "test_records.h"

#include <stdlib.h>
#include <string.h>

#include "boot_tests.h"
#include "nodevet/runner/judge.h"
#include "nodevet/scheduler/sync.h"
#include "nodevet/state/hardware.h"
#include "nodevet/state/history.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/long_text.h"

#define STORE_NAME "tests"

#define MUST_PASS "must pass before it returns from "
#define BOOT_REASON TESTS_RECORD ": " MUST_PASS TESTS_AFTER_BOOT
#define AWAITS_SCHEDULER "; they wait for a scheduler's daemon or a scheduler section"

/* So many void runs in a row change the reason, since an admin then has something to fix. */
#define VOID_RUNS_LIMIT 3

/* After so many, the other processes are taken to be part of the node. */
#define ALWAYS_VOID_RUNS 10

/* Keeps the header and a reply short. */
#define UNTESTED_LIMIT 160

/* What a node returns from.  The numbers are stored. */
enum cause {
	CAUSE_NONE,
	CAUSE_DRAIN,
	CAUSE_HOLD,
	CAUSE_HARDWARE,
	CAUSE_ROLLOUT,
	CAUSE_REPEAT,
	CAUSE_SCREEN,
	CAUSE_BOOT,
};

static const char *cause_text(int64_t cause)
{
	static const char *const texts[] = {
		[CAUSE_HOLD] = "a hold",       [CAUSE_HARDWARE] = "a hardware fault",
		[CAUSE_ROLLOUT] = "a rollout", [CAUSE_REPEAT] = "repeated faults",
		[CAUSE_SCREEN] = "a screen",   [CAUSE_BOOT] = TESTS_AFTER_BOOT};

	return cause >= CAUSE_HOLD && cause <= CAUSE_BOOT ? texts[cause] : "its drain";
}

bool result_has_tests(const struct result *result)
{
	FOR_EACH_IN(record, result->records, result->count)
		if (record->history.is_test)
			return true;
	return false;
}

static void set_text(struct check_record *record, enum status status, const char *summary)
{
	finding_free(&record->finding);
	buffer_free(&record->note);
	record->finding.status = status;
	buffer_add_text(&record->finding.summary, summary);
}

/* The first cause stays, so that the reason does.  Only a screen leaves the node as it was. */
static void make_due(struct check_history *history, int64_t cause)
{
	if (!history->due_ms)
		history->due_cause = cause;
	history->due_ms = clock_now_ms();
	history->figures_are_old |= cause != CAUSE_SCREEN;
	history->unknown_runs = history->skipped_runs = 0;
}

/* An admin has let the node return without the test. */
static void waive(struct check_record *record)
{
	struct check_history *history = &record->history;

	if (record->finding.status == STATUS_UNKNOWN) {
		record->finding.status = STATUS_WARN;
		history->failing = false;
	}
	history->due_ms = history->due_cause = history->unknown_runs = 0;
	history->tested_ms = clock_now_ms();
}

static bool is_untested(const struct check_history *history)
{
	return history->is_test && !history->tested_ms && !history->due_ms && !history->failing;
}

/* If the store cannot be read, the scheduler's reason still keeps the node out. */
static void restore(struct check_record *record)
{
	struct records stored = {0};

	store_read_cached(STORE_NAME, &stored, &(struct error){0});

	const struct pairs *fields = records_find(&stored, "check", record->id);
	if (record_number(fields, "due"))
		make_due(&record->history, record_number(fields, "due"));
	if (*record_text(fields, "failed")) {
		set_text(record, STATUS_FAIL, record_text(fields, "failed"));
		buffer_add_text(&record->note, "from before the reboot; see nodevet test");
		record->history.failing = true;
	}
	records_free(&stored);
}

void test_carry_over(const struct run *run, const struct check *test, struct check_record *record,
		     bool cleared)
{
	struct check_history *history = &record->history;
	const char *clear = run->request->clear;
	int64_t fingerprint = (int64_t)section_fingerprint(test->options);

	if (!history->is_test) {
		*history = (struct check_history){.is_test = true, .warn_only = test->warn_only};
		set_text(record, STATUS_SKIP, "a test that has not run");
	}
	history->figures_are_old |= history->fingerprint != fingerprint;
	history->fingerprint = fingerprint;
	if (is_untested(history))
		restore(record);

	/* To clear a hardware fault, even with all other checks, is no way around the tests. */
	if (cleared && history->failing) {
		set_text(record, STATUS_SKIP, "cleared, and has not run since");
		history->failing = false;
		waive(record);
	} else if (clear && history->due_ms && check_id_names(clear, TESTS_RECORD)) {
		waive(record);
	}
	record->finding.permanent = history->failing;
}

/* A test that cannot run keeps out a node that waits for it, and is tried again later. */
static void judge_unknown(struct check_record *record, struct finding *finding)
{
	struct check_history *history = &record->history;

	if (history->failing && record->finding.status == STATUS_FAIL) {
		buffer_format(&record->note, "now cannot tell: %s", buffer_text(&finding->summary));
	} else {
		SWAP(struct finding, record->finding, *finding);
		history->failing |= history->due_ms && !history->warn_only;

		/* An unknown check would stop the release after any later fault. */
		if (!history->failing)
			record->finding.status = STATUS_WARN;
	}
	history->unknown_runs++;
}

void test_judge(struct check_record *record, struct finding *finding, int64_t started_ms)
{
	struct check_history *history = &record->history;
	bool is_unknown = finding->status == STATUS_UNKNOWN;

	buffer_free(&record->note);
	history->ran_ms = clock_now_ms();
	history->skipped_runs = 0;
	finding->excused = false;
	if (is_unknown) {
		judge_unknown(record, finding);
	} else if (finding->status != STATUS_SKIP || record->finding.status != STATUS_FAIL) {
		/* After a failure, somebody has probably repaired the node. */
		if (!history->figures_are_old && !history->failing)
			finding_keep_earlier(finding, &record->finding);
		history->figures_are_old = started_ms < history->due_ms;
		SWAP(struct finding, record->finding, *finding);
		record->finding.latch = false;
		history->failing = record->finding.status == STATUS_FAIL;
		if (history->failing)
			buffer_add_text(&record->note, "stays until nodevet test or nodevet clear");
	}
	if (history->failing)
		history->faulted_ms = history->ran_ms;
	if (!is_unknown || history->due_ms)
		history->tested_ms = started_ms;
	if (started_ms >= history->due_ms && (!is_unknown || history->warn_only))
		history->due_ms = history->due_cause = history->unknown_runs = 0;
	finding_free(finding);
}

void test_note_void(struct check_record *record, const struct finding *finding)
{
	buffer_free(&record->note);
	buffer_format(&record->note, "last run %s", buffer_text(&finding->summary));
	if (finding->detail.length)
		buffer_format(&record->note, "; %s", finding->detail.data);
	record->history.skipped_runs++;
}

bool test_is_always_void(const struct check_record *record)
{
	const struct check_history *history = &record->history;

	/* An unknown outcome resets the count, but the node has waited long enough by then. */
	return history->due_ms &&
	       (history->skipped_runs >= ALWAYS_VOID_RUNS || history->unknown_runs);
}

bool test_is_due(const struct check_record *record)
{
	const struct check_history *history = &record->history;

	return history->due_ms &&
	       (!history->unknown_runs ||
		clock_now_ms() - history->ran_ms >= judge_pause_ms(history->unknown_runs - 1));
}

static bool is_other_fault(const struct check_record *record)
{
	return record->history.failing && !record->history.is_test && !record->history.warn_only &&
	       !record->silenced;
}

static bool take_flag(const char *flag)
{
	return sync_has_flag(flag) && sync_set_flag(flag, false, NULL) == 0;
}

/* What is still starting during `run --boot` is no fault. */
static enum cause find_cause(const struct result *result, const char *hold, bool booting)
{
	bool is_screened = take_flag(SCREEN_WANTS_TESTS);

	if (take_flag(ROLLOUT_WANTS_TESTS))
		return CAUSE_ROLLOUT;
	if (take_flag(REPEAT_WANTS_TESTS))
		return CAUSE_REPEAT;
	if (hold)
		return CAUSE_HOLD;
	FOR_EACH_IN(record, result->records, result->count)
		if (!booting && is_other_fault(record) && check_is_about_hardware(record->id))
			return CAUSE_HARDWARE;
	return is_screened ? CAUSE_SCREEN : CAUSE_NONE;
}

static bool has_untested(const struct result *result)
{
	FOR_EACH_IN(record, result->records, result->count)
		if (is_untested(&record->history))
			return true;
	return false;
}

static bool has_other_fault(const struct result *result)
{
	FOR_EACH_IN(record, result->records, result->count)
		if (is_other_fault(record) && strcmp(record->id, TESTS_RECORD) != 0)
			return true;
	return false;
}

static bool are_all_silenced(const struct overrides *overrides)
{
	FOR_EACH_STRING(id, &overrides->silenced)
		if (check_id_matches(id, TESTS_RECORD))
			return true;
	return false;
}

/* Spells each id as a reason does. */
static const char *list_untested(struct result *result)
{
	struct buffer list = {0};

	FOR_EACH_IN(record, result->records, result->count) {
		if (!is_untested(&record->history))
			continue;

		char *id = reason_printable(record->id);
		if (strchr(id, ':'))
			*strchr(id, ':') = ' ';
		buffer_separate(&list, ",");
		buffer_add_text(&list, id);
		free(id);
	}

	const char *kept = result_keep(result, list.length > UNTESTED_LIMIT ? "*" : list.data);
	buffer_free(&list);
	return kept;
}

/* Returns the test that best explains the wait, or NULL if the node waits for none. */
static const struct check_record *find_awaited(struct result *result, bool all_silenced)
{
	const struct check_record *awaited = NULL;

	FOR_EACH_IN(record, result->records, result->count) {
		struct check_history *history = &record->history;

		/* The end of a silence must not drain a node that has returned meanwhile. */
		if (history->due_ms && (record->silenced || all_silenced))
			waive(record);
		result->published.header.tests_are_due |= test_is_due(record);
		if (history->due_ms && !history->unknown_runs &&
		    (!awaited || history->skipped_runs > awaited->history.skipped_runs))
			awaited = record;
	}
	return awaited;
}

const char *tests_keep_node_out(struct result *result, const struct result *previous,
				const struct overrides *overrides, bool booting)
{
	struct result_header *header = &result->published.header;
	const struct check_record *awaited = NULL;

	header->tests_are_due = 0;
	header->untested = NULL;
	if (!result_has_tests(result))
		return NULL;

	enum cause cause = find_cause(result, overrides->hold, booting);
	bool is_drained = take_flag(SYNC_WANTS_TESTS);
	enum boot_tests boot = cause || is_drained || !has_untested(result)
				       ? BOOT_TESTS_NONE
				       : boot_tests_find(result, previous);
	FOR_EACH_IN(record, result->records, result->count) {
		if (record->history.is_test && cause)
			make_due(&record->history, cause);
		else if (is_untested(&record->history) && (is_drained || boot == BOOT_TESTS_DUE))
			make_due(&record->history, is_drained ? CAUSE_DRAIN : CAUSE_BOOT);
	}
	if (!overrides->hold && !has_other_fault(result))
		awaited = find_awaited(result, are_all_silenced(overrides));
	header->untested = list_untested(result);
	if (!awaited) {
		result_remove(result, TESTS_RECORD);
		if (boot == BOOT_TESTS_AWAIT_SCHEDULER)
			return BOOT_REASON AWAITS_SCHEDULER;
		return boot == BOOT_TESTS_UNDECIDED ? BOOT_REASON : NULL;
	}

	const char *summary = TEXT(MUST_PASS "%s%s", cause_text(awaited->history.due_cause),
				   awaited->history.skipped_runs >= VOID_RUNS_LIMIT
					   ? "; they are void as long as other processes run"
					   : "");
	result_add_own(result, previous, TESTS_RECORD, STATUS_FAIL, summary)->finding.permanent =
		true;
	return NULL;
}

void tests_store(const struct result *result, const struct result *previous)
{
	struct records records = {0};
	struct records stored = {0};
	struct error error;

	if (result->published.header.trial_since_ms ||
	    !(result_has_tests(result) || result_has_tests(previous)))
		return;
	FOR_EACH_IN(record, result->records, result->count) {
		const struct check_history *history = &record->history;

		if (!history->is_test || !(history->due_ms || history->failing))
			continue;

		struct pairs *fields = records_add(&records, "check", record->id);
		if (history->due_ms)
			record_set_number(fields, "due", history->due_cause);
		if (record->finding.status == STATUS_FAIL)
			pairs_add(fields, "failed", buffer_text(&record->finding.summary));
	}
	store_read_cached(STORE_NAME, &stored, &error);
	if (!records_are_equal(&records, &stored) && store_write(STORE_NAME, &records, &error) < 0)
		log_message(LOG_WARNING, "%s", error.text);
	records_free(&records);
	records_free(&stored);
}
