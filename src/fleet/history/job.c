/*
 * Finds what happened on a job's nodes while it ran.  The scheduler says where and when that was.
 * Where it cannot, the ids of the jobs that a node stores with each change of a check must do.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/util/calendar.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"
#include "search.h"

/* A fault that kills a job is seen only by the next run of the checks, or the next sync. */
#define AFTERMATH_MS (10 * MINUTE_MS)

/* Returns the first id of a list, as job_id_plain() spells it. */
static struct long_text plain_id(const char *ids)
{
	char *plain = job_id_plain(TEXT("%.*s", (int)strcspn(ids, " "), ids));
	struct long_text id = long_text("%s", plain);

	free(plain);
	return id;
}

/* Whether the event's jobs include this one, or a task of it if it is an array such as 7[]. */
static bool names_job(sqlite3_stmt *row, const char *id)
{
	struct long_text wanted = plain_id(id);
	bool is_array = text_ends_with(wanted.text, "[]");

	for (const char *at = sql_text(row, COLUMN_JOBS); *at; at += strspn(at, " ")) {
		struct long_text stored = plain_id(at);

		if (is_array ? strncmp(stored.text, wanted.text, strlen(wanted.text) - 1) == 0
			     : strcmp(stored.text, wanted.text) == 0)
			return true;
		at += strcspn(at, " ");
	}
	return false;
}

static void search_stored_ids(struct search *search, const char *id)
{
	struct long_text number = plain_id(id);

	number.text[strspn(number.text, "0123456789")] = '\0';
	SQL_FOR_EACH_ROW(row, search->database, SELECT_EVENTS "events WHERE instr(jobs, ?)",
			 SQL_VALUES(SQL_TEXT(number.text)))
		if (names_job(row, id))
			search_offer(search, row, TIMING_DURING);
}

/* Finds the last change of each check between the node's boot and the run, if it was a fault. */
static void search_standing_faults(struct search *search, const struct job_run *run,
				   const char *node)
{
	SQL_FOR_EACH_ROW(
		row, search->database,
		"SELECT id, max(time), node, check_id, jobs, event FROM node_events"
		" WHERE node = ?1 AND time < ?2 AND time >= coalesce((SELECT max(time) FROM "
		"node_events"
		"  WHERE node = ?1 AND time < ?2 AND event = 'rebooted'), 0)"
		" AND event IN ('failed', 'warned', 'unknown', 'recovered') GROUP BY check_id",
		SQL_VALUES(SQL_TEXT(node), SQL_NUMBER(run->began_ms)))
		if (strcmp(sql_text(row, COLUMN_JOBS + 1), "recovered") != 0)
			search_offer(search, row, TIMING_BEFORE);
}

/* The scheduler's times are whole seconds. */
static int64_t end_of(const struct search *search, const struct job_run *run)
{
	return run->ended_ms ? run->ended_ms + SECOND_MS - 1 : search->now_ms;
}

/* After a run that ended well, only what the check at its end has found is its business. */
static void search_run(struct search *search, const struct job_run *run, const char *node)
{
	int64_t ended_ms = end_of(search, run);

	search_standing_faults(search, run, node);
	SQL_FOR_EACH_ROW(row, search->database,
			 SELECT_EVENTS "node_events WHERE node = ? AND time BETWEEN ? AND ?",
			 SQL_VALUES(SQL_TEXT(node), SQL_NUMBER(run->began_ms),
				    SQL_NUMBER(ended_ms + AFTERMATH_MS))) {
		if (sqlite3_column_int64(row, COLUMN_TIME) <= ended_ms)
			search_offer(search, row, TIMING_DURING);
		else if (run->has_failed || names_job(row, run->node_id))
			search_offer(search, row, TIMING_AFTER);
	}
}

/* Returns the record's name for a node, which may lack the domain that PBS gives; or NULL. */
static char *find_node(const struct search *search, const char *name)
{
	char *found = index_find(&search->nodes_by_name, name);

	return found ? found
		     : index_find(&search->nodes_by_name,
				  TEXT("%.*s", (int)strcspn(name, "."), name));
}

static void search_runs(struct search *search)
{
	const struct history_query *query = search->query;
	struct strings *notes = &search->history->notes;
	struct coverage coverage = search->coverage;
	struct index nodes = {0};
	const char *stranger = NULL;
	int64_t ended_ms = 0;

	FOR_EACH(run, &query->runs) {
		ended_ms = MAX(ended_ms, end_of(search, run));
		FOR_EACH_STRING(name, &run->nodes) {
			char *node = find_node(search, name);

			if (!node) {
				stranger = name;
				continue;
			}
			index_add(&nodes, node, node);
			search_run(search, run, node);
		}
	}

	/* Here even the last minute matters, since people ask as soon as their job has died. */
	coverage.ended_ms = coverage.last_sync_ms;
	coverage_add_notes(search->database, &coverage, query->runs.items[0].began_ms, ended_ms,
			   notes);
	search_note_silent_nodes(search, &nodes, query->runs.items[0].began_ms, ended_ms);
	if (stranger && !query->hostlists.count)
		strings_add_format(notes, "The record has no node called %s.", stranger);
	index_free(&nodes);
}

void search_job(struct search *search)
{
	const struct history_query *query = search->query;
	const struct job_runs *runs = &query->runs;
	struct strings *notes = &search->history->notes;

	if (runs->count)
		search_runs(search);
	if (runs->is_known && !runs->lacks_runs && !query->job_error)
		return;
	search_stored_ids(search, query->job);
	if (query->job_error)
		strings_add_format(notes, "The scheduler could not be asked: %s", query->job_error);
	else if (runs->is_known)
		strings_add(notes,
			    "The scheduler may have forgotten some runs or tasks of the job.");
	else
		strings_add_format(notes,
				   "The scheduler does not know job %s, or has forgotten it.",
				   query->job);
	strings_add_format(notes,
			   "For %s, only the checks that changed while the job was on a node are "
			   "known, from %s on.",
			   runs->count ? "other runs" : "such a job",
			   calendar_text(search->coverage.began_ms).text);
}
