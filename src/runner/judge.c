/* From findings over time to a check's state. */
#include "nodevet/judge.h"

#include <inttypes.h>
#include <sys/param.h>

#include "nodevet/clock.h"

/* A check that fails again within this time of recovering is flapping. */
#define STEADY_MS HOUR_MS
#define FAILURES_BEFORE_FLAPPING 2

static int64_t fingerprint(const struct check *check)
{
	return (int64_t)section_fingerprint(check->options);
}

bool judge_is_due(const struct record *record, const struct check *check, const char *node,
		  int64_t now_ms)
{
	const struct track *track = &record->track;

	return !check->every_ms || !track->ran_ms || record->finding.excused ||
	       track->fingerprint != fingerprint(check) ||
	       clock_period(now_ms, check->every_ms, node) !=
		       clock_period(track->ran_ms, check->every_ms, node);
}

/* A run that saw nothing has forgotten nothing. */
static void inherit_memory(const struct finding *old, struct finding *new)
{
	if (new->status != STATUS_UNKNOWN &&new->status != STATUS_SKIP && !new->timed_out)
		return;

	bool empty = !new->memory.count;
	for (size_t i = 0; i < old->memory.count; i++) {
		const struct pair *pair = &old->memory.items[i];

		if (empty || !pairs_get(&new->memory, pair->name))
			pairs_add(&new->memory, pair->name, pair->value);
	}
}

/* The new finding's readings stand, under the old one's words. */
static void keep_words(struct finding *old, struct finding *new)
{
	SWAP(struct buffer, old->summary, new->summary);
	SWAP(struct buffer, old->detail, new->detail);
	SWAP(struct buffer, old->quote, new->quote);
	new->status = old->status;
	new->latch = old->latch;
}

static void replace_finding(struct record *record, struct finding *finding)
{
	finding_free(&record->finding);
	record->finding = *finding;
	record->finding.cured = false;
	*finding = (struct finding){0};
}

static void begin_failing(struct track *track, int64_t now_ms)
{
	if (track->failing)
		return;
	if (now_ms - track->recovered_ms > STEADY_MS)
		track->failures = track->repairs = 0;
	track->failures++;
	track->failing = true;
}

static void on_bad_run(struct record *record, const struct check *check,
		       const struct finding *finding, int64_t now_ms)
{
	struct track *track = &record->track;
	int64_t needed = check->fail_after + finding->timed_out;

	track->good_runs = track->unknown_runs = 0;
	if (++track->bad_runs >= needed || finding->latch)
		begin_failing(track, now_ms);
	if (!track->failing)
		buffer_format(&record->note, "bad run %" PRId64 " of %" PRId64, track->bad_runs,
			      needed);
}

static void on_unknown_run(struct record *record, const struct check *check,
			   struct finding *finding, int64_t now_ms)
{
	struct track *track = &record->track;

	/* With no earlier state to hold, holding would be passing by accident. */
	if (!track->ran_ms && !finding->excused)
		track->unknown_runs = UNKNOWN_RUNS_LIMIT - check->kind->reads_drivers;
	track->good_runs = 0;
	if (!finding->excused && ++track->unknown_runs > UNKNOWN_RUNS_LIMIT) {
		begin_failing(track, now_ms);
	} else if (track->failing) {
		buffer_format(&record->note, "now cannot tell: %s", buffer_text(&finding->summary));
		keep_words(&record->finding, finding);
	}
}

static void on_good_run(struct record *record, const struct check *check, struct finding *finding,
			int64_t now_ms)
{
	struct track *track = &record->track;

	track->bad_runs = track->unknown_runs = 0;
	if (!track->failing)
		return;
	if (++track->good_runs == 1)
		track->good_since_ms = now_ms;

	/* Each relapse doubles the good runs that it takes, until an hour of them is enough. */
	int64_t relapses = MIN(MAX(track->failures - FAILURES_BEFORE_FLAPPING, 0), 16);
	int64_t needed = MIN(check->recover_after, INT32_MAX) << relapses;
	if (finding->cured && !relapses && !check->sets_recover_after && !record->finding.timed_out)
		needed = 1;
	if (track->good_runs >= needed || (track->good_runs >= check->recover_after &&
					   now_ms - track->good_since_ms >= STEADY_MS)) {
		track->failing = track->good_runs = 0;
		track->recovered_ms = now_ms;
		return;
	}
	buffer_format(&record->note, "%srecovering: good run %" PRId64 " of %" PRId64,
		      relapses ? "flapping; " : "", track->good_runs, needed);
	keep_words(&record->finding, finding);
}

static void keep_latch(struct record *record, struct finding *finding)
{
	if (record->finding.latch)
		keep_words(&record->finding, finding);
	if (finding->latch)
		buffer_add_text(&record->note, "stays until a reboot or nodevet clear");
}

void judge_finding(struct record *record, const struct check *check, struct finding *finding,
		   int64_t now_ms)
{
	struct track *track = &record->track;

	inherit_memory(&record->finding, finding);
	if (finding->status == STATUS_SKIP && record->finding.status != STATUS_SKIP) {
		SWAP(struct pairs, record->finding.memory, finding->memory);
		finding_free(finding);
		return;
	}

	buffer_free(&record->note);
	keep_latch(record, finding);
	if (finding->status != STATUS_SKIP) {
		if (finding->status == STATUS_FAIL)
			on_bad_run(record, check, finding, now_ms);
		else if (finding->status == STATUS_UNKNOWN)
			on_unknown_run(record, check, finding, now_ms);
		else
			on_good_run(record, check, finding, now_ms);
		track->ran_ms = now_ms;
		track->fingerprint = fingerprint(check);
	}
	replace_finding(record, finding);
}

void judge_at_once(struct record *record, const struct check *check, struct finding *finding)
{
	buffer_free(&record->note);
	keep_latch(record, finding);
	record->track = (struct track){.failing = finding->status == STATUS_FAIL,
				       .warn_only = check->warn_only};
	replace_finding(record, finding);
}

void judge_forget(struct record *record)
{
	struct finding blank = {0};

	/* Its next run may be skipped or slow, and until then it has not been seen to pass. */
	if (record->track.failing) {
		blank.status = STATUS_UNKNOWN;
		buffer_add_text(&blank.summary, "cleared, and has not run since");
	}
	SWAP(struct pairs, record->finding.memory, blank.memory);
	replace_finding(record, &blank);
	buffer_free(&record->note);
	record->track = (struct track){.stuck_pid = record->track.stuck_pid,
				       .stuck_started_ms = record->track.stuck_started_ms};
}

void judge_require_new_pass(struct record *record, bool was_held)
{
	struct finding *finding = &record->finding;
	struct track *track = &record->track;

	track->fingerprint = 0;
	if (track->failing || track->warn_only)
		return;
	buffer_free(&finding->summary);
	buffer_free(&finding->detail);
	buffer_add_text(&finding->summary, "has not passed since the hold");
	finding->status = was_held ? STATUS_FAIL : STATUS_UNKNOWN;
	track->failing = was_held;

	/* It had no fault to recover from, so the next good run is enough. */
	track->good_runs = was_held ? INT64_MAX / 2 : 0;
}

int64_t judge_pause_ms(int64_t attempts)
{
	return MIN(MINUTE_MS << MIN(MAX(attempts, 0), 6), HOUR_MS);
}

bool judge_wants_repair(struct record *record, int64_t repair_timeout_ms, int64_t now_ms)
{
	struct track *track = &record->track;

	if (!track->failing || track->good_runs || record->silenced)
		return false;

	/* Never shorter than the repair may take, so that two are never under way. */
	if (track->repairs &&
	    now_ms - track->repaired_ms < MAX(judge_pause_ms(track->repairs), repair_timeout_ms))
		return false;
	track->repairs++;
	track->repaired_ms = now_ms;
	return true;
}
