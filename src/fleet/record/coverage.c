/* Keeps a row for each stretch of time in which syncs ran, and tells of the gaps between them. */
#include "nodevet/fleet/record/coverage.h"

#include "nodevet/util/calendar.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/long_text.h"

/* A longer pause is a gap.  A site that syncs once an hour has none. */
#define PAUSE_LIMIT_MS (90 * MINUTE_MS)

/* Time that a sync with a wrong clock has claimed is taken back by the next. */
void coverage_extend(struct database *database, int64_t sync_ms)
{
	const struct sql_value *now = SQL_VALUES(SQL_NUMBER(sync_ms));
	int64_t last = sql_number(
		database, "SELECT max(rowid) FROM coverage WHERE ?1 BETWEEN began AND ended + ?2",
		SQL_VALUES(SQL_NUMBER(sync_ms), SQL_NUMBER(PAUSE_LIMIT_MS)));

	if (!last) {
		sql_run(database, "INSERT INTO coverage VALUES (?1, ?1)", now);
		return;
	}
	sql_run(database, "DELETE FROM coverage WHERE rowid > ? AND began = ended",
		SQL_VALUES(SQL_NUMBER(last)));
	sql_run(database, "UPDATE coverage SET ended = max(ended, ?) WHERE rowid = ?",
		SQL_VALUES(SQL_NUMBER(sync_ms), SQL_NUMBER(last)));
}

/* The longest stretch is taken to be the one with the right clock. */
bool coverage_agrees_with(struct database *database, int64_t sync_ms)
{
	return sync_ms >=
	       sql_number(database,
			  "SELECT ended FROM coverage ORDER BY ended - began DESC, rowid LIMIT 1",
			  NULL);
}

int64_t coverage_safe_time(struct database *database, int64_t sync_ms)
{
	int64_t day_old_sync_ms =
		sql_number(database, "SELECT max(min(ended, ?1)) FROM coverage WHERE began <= ?1",
			   SQL_VALUES(SQL_NUMBER(sync_ms - DAY_MS)));

	return day_old_sync_ms ? day_old_sync_ms + DAY_MS : sync_ms;
}

void coverage_expire(struct database *database, int64_t before_ms)
{
	const struct sql_value *before = SQL_VALUES(SQL_NUMBER(before_ms));

	sql_run(database, "DELETE FROM coverage WHERE ended < ?", before);
	sql_run(database, "DELETE FROM reboot_gaps WHERE ended < ?", before);
	sql_run(database, "UPDATE coverage SET began = ?1 WHERE began < ?1", before);
}

struct coverage coverage_read(struct database *database, int64_t now_ms)
{
	int64_t last_sync_ms = sql_number(database, "SELECT time FROM last_sync", NULL);

	return (struct coverage){
		sql_number(database, "SELECT min(began) FROM coverage", NULL),
		last_sync_ms,
		now_ms - last_sync_ms > PAUSE_LIMIT_MS ? last_sync_ms : now_ms,
	};
}

static void add_gaps(struct database *database, int64_t from_ms, int64_t to_ms,
		     struct strings *notes)
{
	int64_t covered_ms = 0;
	int64_t longest_from_ms = 0;
	int64_t longest_ms = 0;
	size_t count = 0;

	SQL_FOR_EACH_ROW(row, database, "SELECT began, ended FROM coverage ORDER BY began", NULL) {
		int64_t began_ms = sqlite3_column_int64(row, 0);
		int64_t ended_ms = sqlite3_column_int64(row, 1);
		bool is_gap = covered_ms && covered_ms < began_ms && covered_ms < to_ms &&
			      began_ms > from_ms;

		count += is_gap;
		if (is_gap && began_ms - covered_ms > longest_ms) {
			longest_from_ms = covered_ms;
			longest_ms = began_ms - covered_ms;
		}
		if (ended_ms > covered_ms)
			covered_ms = ended_ms;
	}
	if (count)
		strings_add_format(
			notes, "No sync ran for %s from %s%s, so events may be missing or late.",
			units_duration(longest_ms).text, calendar_text(longest_from_ms).text,
			count > 1 ? TEXT(", the longest of %zu gaps", count) : "");
}

void coverage_add_notes(struct database *database, const struct coverage *coverage, int64_t from_ms,
			int64_t to_ms, struct strings *notes)
{
	if (from_ms < coverage->began_ms)
		strings_add_format(notes, "The record does not cover the time before %s.",
				   calendar_text(coverage->began_ms).text);
	add_gaps(database, from_ms, to_ms, notes);
	if (to_ms > coverage->ended_ms)
		strings_add_format(notes,
				   "The record does not cover the time since the last sync, at %s.",
				   calendar_text(coverage->last_sync_ms).text);
}
