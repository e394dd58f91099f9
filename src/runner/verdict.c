/* Makes the node's verdict and its reason from the states of its checks. */
#include <stdlib.h>
#include <string.h>

#include "nodevet/runner/judge.h"
#include "nodevet/scheduler/scheduler.h"
#include "nodevet/state/hardware.h"
#include "nodevet/state/part_counts.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define COUNTS_IN_REASON 80 /* bytes */

static bool is_muted(const struct check_record *record)
{
	return record->history.warn_only || record->silenced;
}

static enum status shown_status(const struct check_record *record)
{
	if (record->history.failing)
		return is_muted(record) ? STATUS_WARN : STATUS_FAIL;
	return record->finding.status == STATUS_FAIL ? STATUS_WARN : record->finding.status;
}

bool judge_keeps_node_out(const struct check_record *record)
{
	return record->finding.status >= STATUS_UNKNOWN && !is_muted(record);
}

char *reason_printable(const char *text)
{
	char *line = text_printable(text, CHARSET_ASCII);

	for (char *comma = line; (comma = strchr(comma, ','));)
		*comma = ';';
	return line;
}

static const char *keep_as_reason(struct result *result, const char *text, const char *suffix)
{
	char *line = reason_printable(text);

	/* Text from outside, such as a process's name, must not pass for PART_COUNTS_START. */
	for (char *at = line; (at = strchr(at, '(')); at++)
		if (text_after(at, "(+had") || text_after(at, "(&had")) /* PBS makes & into + */
			at[1] = '_';

	size_t room = REASON_LIMIT - strlen(suffix);
	bool cut = strlen(line) > room;
	const char *kept =
		result_keep(result, TEXT("%.*s%s%s", (int)(cut ? room - strlen("...") : room),
					 text_trim(line), cut ? "..." : "", suffix));
	free(line);
	return kept;
}

/* A hold's words may end with counts of parts, which stay whole however long the words are. */
static const char *keep_hold(struct result *result, const char *prefix, const char *hold)
{
	const char *counts = part_counts_find(hold);

	if (!counts || counts[strcspn(counts, ")") + 1] || strlen(counts) > REASON_LIMIT / 2)
		return keep_as_reason(result, TEXT("%s%s", prefix, hold), "");

	char *suffix = reason_printable(counts);
	const char *kept =
		keep_as_reason(result, TEXT("%s%.*s", prefix, (int)(counts - hold), hold),
			       TEXT(" %.*s", REASON_LIMIT / 2, suffix));
	free(suffix);
	return kept;
}

/* After a diskless reboot, only the reason shows that the node must pass its tests. */
static bool hides_tests(const struct result *result, const struct check_record *named)
{
	if (named->status != STATUS_FAIL || named->history.is_test ||
	    check_is_about_hardware(named->id) || strcmp(named->id, TESTS_RECORD) == 0)
		return false;
	FOR_EACH_IN(record, result->records, result->count)
		if (record->history.is_test && !record->silenced &&
		    (record->history.due_ms || record->status == STATUS_FAIL))
			return true;
	return false;
}

/* Whether the check fails, or still waits for parts that the node had in its last boot. */
static bool may_lack_parts(const struct check_record *record)
{
	const struct pairs *memory = &record->finding.memory;
	struct pairs had = {0};

	part_counts_add(&had, pairs_get(memory, PARTS_HAD));

	bool is_short = part_counts_fall_short(pairs_get(memory, PARTS_SEEN), &had);
	pairs_free(&had);
	return record->status == STATUS_FAIL || (is_short && !is_muted(record));
}

/* Joins one list of the checks' part counts.  Returns NULL if it is empty. */
static const char *join_counts(struct result *result, const char *key, bool for_reason)
{
	struct pairs counts = {0};
	struct pairs shown = {0};
	struct buffer text = {0};

	FOR_EACH_IN(record, result->records, result->count)
		if (!for_reason || may_lack_parts(record))
			part_counts_add(&counts, pairs_get(&record->finding.memory, key));
	FOR_EACH(count, &counts)
		if (strcmp(key, PARTS_OPEN) == 0 || part_counts_get(&counts, count->name))
			pairs_add(&shown, count->name, count->value);
	part_counts_format(&shown, for_reason ? COUNTS_IN_REASON : PART_COUNTS_LIMIT, &text);

	const char *kept = text.length ? result_keep(result, text.data) : NULL;
	buffer_free(&text);
	pairs_free(&shown);
	pairs_free(&counts);
	return kept;
}

/* Returns a reason that names this check and counts the others as bad.  The result owns it. */
static const char *make_reason(struct result *result, const struct check_record *record,
			       size_t others)
{
	char *text = TEXT("%s: %s", record->id, buffer_text(&record->finding.summary));
	const char *had = join_counts(result, PARTS_HAD, true);

	if (strchr(record->id, ':'))
		*strchr(text, ':') = ' ';
	return keep_as_reason(result, text,
			      TEXT("%s%s%s", had ? TEXT(" " PART_COUNTS_START "%s)", had) : "",
				   hides_tests(result, record) ? TESTS_DUE : "",
				   others ? TEXT(" (+%zu more)", others) : ""));
}

static enum verdict verdict_of(enum status status)
{
	if (status <= STATUS_OK)
		return VERDICT_OK;
	return status == STATUS_FAIL ? VERDICT_FAIL : VERDICT_WARN;
}

/* Returns the scheduler's daemon that a check is about, or NULL. */
static const char *daemon_of(const struct check_record *record)
{
	FOR_EACH_SCHEDULER(scheduler) {
		const char *daemon = scheduler->software->daemons[0];

		if (daemon && (strstr(record->id, daemon) ||
			       strstr(buffer_text(&record->finding.summary), daemon)))
			return daemon;
	}
	return NULL;
}

static const char *why_kept_out(struct result *result)
{
	FOR_EACH_IN(record, result->records, result->count)
		if (judge_keeps_node_out(record))
			return make_reason(result, record, 0);
	return NULL;
}

void judge_node(struct result *result, const char *hold)
{
	struct result_header *header = &result->published.header;
	const struct check_record *first = NULL;
	bool was_closed = result_why_closed(header);
	size_t others = 0;

	header->verdict = VERDICT_OK;
	header->releases = !header->built_in;
	FOR_EACH_IN(record, result->records, result->count) {
		enum verdict verdict = verdict_of(record->status = shown_status(record));

		header->releases &= !judge_keeps_node_out(record);
		others += verdict == header->verdict;
		if (verdict > header->verdict) {
			header->verdict = verdict;
			first = record;
			others = 0;
		}
	}
	header->reason = first ? make_reason(result, first, others) : NULL;

	header->missed_daemon = header->verdict == VERDICT_FAIL && !hold ? daemon_of(first) : NULL;
	header->hold = hold ? keep_hold(result, "", hold) : NULL;
	if (hold) {
		header->verdict = VERDICT_FAIL;
		header->releases = false;
		header->reason = keep_hold(result, "held: ", hold);
	}
	header->parts_had = join_counts(result, PARTS_HAD, false);
	header->parts_open = join_counts(result, PARTS_OPEN, false);
	header->kept_out =
		was_closed && verdict_is_healthy(header->verdict) ? why_kept_out(result) : NULL;
}

void judge_withhold_verdict(struct result *result)
{
	struct result_header *header = &result->published.header;

	for (size_t i = 0; i < result->count && verdict_is_healthy(header->verdict); i++) {
		struct check_record *record = &result->records[i];

		if (record->status == STATUS_UNKNOWN && !record->history.warn_only) {
			header->verdict = VERDICT_NONE;
			header->reason = make_reason(result, record, 0);
		}
	}
}
