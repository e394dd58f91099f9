/* Decides a check's state from its findings over several runs. */
#include "nodevet/runner/judge.h"

#include <inttypes.h>
#include <sys/param.h>

#include "nodevet/state/part_counts.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

/* A check that fails again within this time of recovering is flapping. */
#define STEADY_MS HOUR_MS
#define FAILURES_BEFORE_FLAPPING 2

#define QUICK_US 1000000

static int64_t fingerprint(const struct check *check)
{
	return (int64_t)section_fingerprint(check->options);
}

bool judge_is_due(const struct check_record *record, const struct check *check, const char *node,
		  int64_t now_ms)
{
	const struct check_history *history = &record->history;

	return !check->every_ms || !history->ran_ms || record->finding.excused ||
	       history->fingerprint != fingerprint(check) ||
	       clock_period(now_ms, check->every_ms, node) !=
		       clock_period(history->ran_ms, check->every_ms, node);
}

/*
 * A run that could not look keeps the check's earlier memory.  One that failed before it could
 * count its parts, as at a fatal Xid, keeps the counts.
 */
static void inherit_memory(const struct finding *old, struct finding *new)
{
	static const char *const count_keys[] = {PARTS_HAD, PARTS_OPEN, PARTS_SEEN};
	bool lacks_counts = new->status == STATUS_FAIL && !pairs_get(&new->memory, PARTS_HAD);

	if (new->status == STATUS_UNKNOWN || new->status == STATUS_SKIP || new->timed_out)
		pairs_add_missing(&new->memory, &old->memory);
	for (size_t i = 0; i < COUNT_OF(count_keys) && lacks_counts; i++)
		if (pairs_get(&old->memory, count_keys[i]))
			pairs_set(&new->memory, count_keys[i],
				  pairs_get(&old->memory, count_keys[i]));
}

/* Gives the new finding the old one's status and text.  Its measurements stay. */
static void keep_old_text(struct finding *old, struct finding *new)
{
	SWAP(struct buffer, old->summary, new->summary);
	SWAP(struct buffer, old->detail, new->detail);
	SWAP(struct buffer, old->quote, new->quote);
	new->status = old->status;
	new->latch = old->latch;
}

static void replace_finding(struct check_record *record, struct finding *finding)
{
	finding_free(&record->finding);
	record->finding = *finding;
	record->finding.recovered = false;
	*finding = (struct finding){0};
}

static void begin_failing(struct check_history *history, int64_t now_ms)
{
	if (history->failing)
		return;
	if (now_ms - history->recovered_ms > STEADY_MS)
		history->failures = history->repairs = 0;
	history->failures++;
	history->failing = true;
}

static void on_bad_run(struct check_record *record, const struct check *check,
		       const struct finding *finding, int64_t now_ms)
{
	struct check_history *history = &record->history;
	int64_t needed = check->fail_after + finding->timed_out;

	history->good_runs = history->unknown_runs = 0;
	if (++history->bad_runs >= needed || finding->latch)
		begin_failing(history, now_ms);
	if (!history->failing && history->bad_runs)
		buffer_format(&record->note, "bad run %" PRId64 " of %" PRId64, history->bad_runs,
			      needed);
}

static void on_unknown_run(struct check_record *record, const struct check *check,
			   struct finding *finding, int64_t now_ms)
{
	struct check_history *history = &record->history;

	/* With no earlier state to keep, waiting for more runs would pass the check by accident. */
	if (!history->ran_ms && !finding->excused)
		history->unknown_runs = UNKNOWN_RUNS_LIMIT - check->kind->reads_kernel_drivers;
	history->good_runs = 0;
	if (!finding->excused && ++history->unknown_runs > UNKNOWN_RUNS_LIMIT) {
		begin_failing(history, now_ms);
	} else if (history->failing) {
		buffer_format(&record->note, "now cannot tell: %s", buffer_text(&finding->summary));
		keep_old_text(&record->finding, finding);
	}
}

static void on_good_run(struct check_record *record, const struct check *check,
			struct finding *finding, int64_t now_ms)
{
	struct check_history *history = &record->history;

	history->bad_runs = history->unknown_runs = 0;
	if (!history->failing)
		return;
	if (++history->good_runs == 1)
		history->good_since_ms = now_ms;

	/*
	 * Each relapse doubles the good runs that are needed, but an hour of them is always enough.
	 */
	int64_t relapses = MIN(MAX(history->failures - FAILURES_BEFORE_FLAPPING, 0), 16);
	int64_t needed = MIN(check->recover_after, INT32_MAX) << relapses;
	if (finding->recovered && !relapses && !check->sets_recover_after &&
	    !record->finding.timed_out)
		needed = 1;
	if (history->good_runs >= needed || (history->good_runs >= check->recover_after &&
					     now_ms - history->good_since_ms >= STEADY_MS)) {
		history->failing = false;
		history->good_runs = 0;
		history->recovered_ms = now_ms;
		return;
	}
	buffer_format(&record->note, "%srecovering: good run %" PRId64 " of %" PRId64,
		      relapses ? "flapping; " : "", history->good_runs, needed);
	keep_old_text(&record->finding, finding);
}

static void keep_latch(struct check_record *record, struct finding *finding)
{
	if (record->finding.latch)
		keep_old_text(&record->finding, finding);
	if (finding->latch)
		buffer_add_text(&record->note, "stays until a reboot or nodevet clear");
}

/* Dates the newest fault, so that a clear that arrives late can leave it alone. */
static void date_fault(struct check_history *history, const struct finding *finding, int64_t now_ms)
{
	const struct buffer *texts[] = {&finding->summary, &finding->detail, &finding->quote};
	uint64_t hash = 0;

	for (size_t i = 0; finding->status == STATUS_FAIL && i < COUNT_OF(texts); i++)
		hash = 31 * hash + text_hash(buffer_text(texts[i]), texts[i]->length);
	hash >>= 1;
	if (hash && (int64_t)hash != history->fault_hash)
		history->faulted_ms = now_ms;
	history->fault_hash = (int64_t)hash;
}

bool judge_is_quick(const struct finding *finding)
{
	return finding->duration_us < QUICK_US && !finding->timed_out;
}

void judge_finding(struct check_record *record, const struct check *check, struct finding *finding,
		   int64_t now_ms)
{
	struct check_history *history = &record->history;

	history->skipped_runs = finding->status == STATUS_SKIP ? history->skipped_runs + 1 : 0;

	/* A job may have slowed this run, so only a job's end takes the mark away. */
	history->quick |= judge_is_quick(finding) &&
			  (finding->status != STATUS_SKIP || !record->finding.summary.data);
	inherit_memory(&record->finding, finding);
	if (finding->status == STATUS_SKIP && record->finding.status != STATUS_SKIP) {
		SWAP(struct pairs, record->finding.memory, finding->memory);
		finding_free(finding);
		return;
	}

	buffer_free(&record->note);
	date_fault(history, finding, now_ms);
	keep_latch(record, finding);
	if (finding->status != STATUS_SKIP) {
		if (finding->status == STATUS_FAIL)
			on_bad_run(record, check, finding, now_ms);
		else if (finding->status == STATUS_UNKNOWN)
			on_unknown_run(record, check, finding, now_ms);
		else
			on_good_run(record, check, finding, now_ms);
		history->ran_ms = now_ms;
		history->fingerprint = fingerprint(check);
	}
	replace_finding(record, finding);
}

/*
 * Counts the runs that cron skipped since a job's end last found the same, as if they had found it
 * too.  This run is not counted itself, so the check fails no sooner than on an idle node.
 */
static void count_skipped_runs(struct check_history *history, const struct check *check,
			       enum status last_status, enum status status)
{
	int64_t skipped = check->every_ms ? 1 : history->skipped_runs;
	int64_t *runs = status == STATUS_FAIL ? &history->bad_runs : &history->unknown_runs;

	/* judge_finding adds one. */
	*runs = (status == last_status ? *runs + skipped : 0) - 1;
}

bool judge_fails_at_once(const struct check *check, const struct finding *finding)
{
	return finding->status == STATUS_FAIL && !finding->timed_out &&
	       (finding->latch || check->fail_after == 1);
}

bool judge_at_job_end(struct check_record *record, const struct check *check,
		      struct finding *finding, int64_t now_ms)
{
	struct check_history *history = &record->history;
	bool fails_at_once = judge_fails_at_once(check, finding);

	if (finding->excused && check->only_when_idle &&
	    pairs_get(&finding->memory, PROBE_LOOK_AGAIN)) {
		pairs_set(&record->finding.memory, PROBE_LOOK_AGAIN, "1");
		return true;
	}
	if (history->failing || finding->timed_out || finding->excused ||
	    finding->status == STATUS_SKIP || (!fails_at_once && !history->skipped_runs))
		return false;
	if (!fails_at_once && finding->status >= STATUS_UNKNOWN) {
		count_skipped_runs(history, check, record->finding.status, finding->status);
		history->ran_ms = now_ms;
	}
	judge_finding(record, check, finding, now_ms);
	return true;
}

void judge_at_once(struct check_record *record, const struct check *check, struct finding *finding)
{
	buffer_free(&record->note);
	keep_latch(record, finding);
	record->history = (struct check_history){.failing = finding->status == STATUS_FAIL,
						 .warn_only = check->warn_only};
	replace_finding(record, finding);
}

void judge_forget(struct check_record *record)
{
	struct finding blank = {0};

	/* Its next run may be skipped or slow, and until then it has not been seen to pass. */
	if (record->history.failing) {
		blank.status = STATUS_UNKNOWN;
		buffer_add_text(&blank.summary, "cleared, and has not run since");
	}
	SWAP(struct pairs, record->finding.memory, blank.memory);
	replace_finding(record, &blank);
	buffer_free(&record->note);
	record->history =
		(struct check_history){.stuck_pid = record->history.stuck_pid,
				       .stuck_started_ms = record->history.stuck_started_ms};
}

void judge_require_new_pass(struct check_record *record, bool was_held)
{
	struct finding *finding = &record->finding;
	struct check_history *history = &record->history;

	history->fingerprint = 0;
	if (history->failing || history->warn_only)
		return;
	buffer_free(&finding->summary);
	buffer_free(&finding->detail);
	buffer_add_text(&finding->summary, "has not passed since the hold");
	finding->status = was_held ? STATUS_FAIL : STATUS_UNKNOWN;
	history->failing = was_held;

	/* It had no fault to recover from, so the next good run is enough. */
	history->good_runs = was_held ? INT64_MAX / 2 : 0;
}

int64_t judge_pause_ms(int64_t attempts)
{
	return MIN(MINUTE_MS << MIN(MAX(attempts, 0), 6), HOUR_MS);
}

bool judge_wants_repair(struct check_record *record, int64_t repair_timeout_ms, int64_t now_ms)
{
	struct check_history *history = &record->history;

	if (!history->failing || history->good_runs || record->silenced)
		return false;

	/* The pause is never shorter than the repair may take, so two never run at once. */
	if (history->repairs && now_ms - history->repaired_ms <
					MAX(judge_pause_ms(history->repairs), repair_timeout_ms))
		return false;
	history->repairs++;
	history->repaired_ms = now_ms;
	return true;
}
