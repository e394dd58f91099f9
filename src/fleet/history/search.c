/* Finds the events that a query asks for.  It keeps only their ids, since there can be millions. */
#include "search.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/runner/runner.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/hostlist.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define HOSTLIST_SHOWN_LIMIT 200

static bool is_wanted_node(const struct history_query *query, const char *name)
{
	FOR_EACH_STRING(hostlist, &query->hostlists)
		if (hostlist_contains(hostlist, name))
			return true;
	return !query->hostlists.count;
}

static bool has_a_node(const struct search *search, const char *hostlist)
{
	FOR_EACH_STRING(name, &search->nodes)
		if (hostlist_contains(hostlist, name))
			return true;
	return false;
}

static int choose_nodes(struct search *search, struct error *error)
{
	FOR_EACH_STRING(hostlist, &search->query->hostlists)
		if (hostlist_validate(hostlist, error) < 0)
			return error_prefix(error, "--nodes");
	SQL_FOR_EACH_ROW(row, search->database, "SELECT name FROM nodes", NULL) {
		if (!is_wanted_node(search->query, sql_text(row, 0)))
			continue;

		char *name = strings_keep(&search->nodes, sql_text(row, 0));
		index_add(&search->nodes_by_name, name, name);
		search->history->node_width = MAX(search->history->node_width, (int)strlen(name));
	}
	FOR_EACH_STRING(hostlist, &search->query->hostlists)
		if (!has_a_node(search, hostlist))
			return error_set(error, "the record has no node called %s", hostlist);
	return 0;
}

/* The answer is kept for each id, since a pattern is slow. */
static bool is_wanted_check(struct search *search, const char *id)
{
	static bool answers[] = {false, true};
	bool *answer = index_find(&search->matches, id);

	if (!answer) {
		answer = &answers[*id && check_id_matches(search->query->check, id)];
		index_add(&search->matches, strings_keep(&search->checks, id), answer);
	}
	return *answer;
}

void search_offer(struct search *search, sqlite3_stmt *row, enum event_timing timing)
{
	const struct history_query *query = search->query;
	struct fleet_history *history = search->history;
	int64_t time_ms = sqlite3_column_int64(row, COLUMN_TIME);

	if (time_ms < query->since_ms ||
	    (query->hostlists.count &&
	     !index_find(&search->nodes_by_name, sql_text(row, COLUMN_NODE))) ||
	    (query->check && !is_wanted_check(search, sql_text(row, COLUMN_CHECK))))
		return;
	*ARRAY_APPEND(history->events, history->count) =
		(struct found_event){sqlite3_column_int64(row, COLUMN_ID), time_ms, timing};
}

/* Names the nodes between two parts of a note, and frees them.  For none it adds no note. */
static void note_nodes(struct search *search, const char *before, struct strings *nodes,
		       const char *after)
{
	char *hostlist = hostlist_fold(nodes);

	if (nodes->count)
		strings_add_format(&search->history->notes, "%s %s%s", before,
				   strlen(hostlist) > HOSTLIST_SHOWN_LIMIT
					   ? TEXT("%zu nodes", nodes->count)
					   : hostlist,
				   after);
	free(hostlist);
	strings_free(nodes);
}

void search_note_silent_nodes(struct search *search, const struct index *nodes, int64_t from_ms,
			      int64_t to_ms)
{
	struct strings silent = {0};
	struct strings rebooted = {0};

	SQL_FOR_EACH_ROW(row, search->database,
			 "SELECT DISTINCT node FROM reboot_gaps WHERE ended > ? AND began < ?",
			 SQL_VALUES(SQL_NUMBER(from_ms), SQL_NUMBER(to_ms)))
		if (index_find(nodes, sql_text(row, 0)))
			strings_add(&rebooted, sql_text(row, 0));
	note_nodes(search, "Events from just before a reboot of", &rebooted, " may be missing.");
	SQL_FOR_EACH_ROW(row, search->database,
			 "SELECT node FROM cursors CROSS JOIN nodes ON name = node"
			 " WHERE behind_since BETWEEN 1 AND ? AND NOT removed",
			 SQL_VALUES(SQL_NUMBER(to_ms)))
		if (index_find(nodes, sql_text(row, 0)))
			strings_add(&silent, sql_text(row, 0));
	note_nodes(search, "The last sync did not hear from", &silent,
		   ", so events may be missing.");
}

static void search_nodes(struct search *search)
{
	const struct history_query *query = search->query;

	if (query->hostlists.count) {
		FOR_EACH_STRING(node, &search->nodes)
			SQL_FOR_EACH_ROW(row, search->database,
					 SELECT_EVENTS "node_events WHERE node = ? AND time >= ?",
					 SQL_VALUES(SQL_TEXT(node), SQL_NUMBER(query->since_ms)))
				search_offer(search, row, TIMING_DURING);
	} else {
		SQL_FOR_EACH_ROW(row, search->database, SELECT_EVENTS "events WHERE time >= ?",
				 SQL_VALUES(SQL_NUMBER(query->since_ms)))
			search_offer(search, row, TIMING_DURING);
	}
	coverage_add_notes(search->database, &search->coverage,
			   query->since_ms ? query->since_ms : search->coverage.began_ms,
			   search->now_ms, &search->history->notes);
	search_note_silent_nodes(search, &search->nodes_by_name, query->since_ms, search->now_ms);
}

static int compare_events(const void *left_event, const void *right_event)
{
	const struct found_event *left = left_event;
	const struct found_event *right = right_event;

	if (left->time_ms != right->time_ms)
		return COMPARE(left->time_ms, right->time_ms);
	return left->id != right->id ? COMPARE(left->id, right->id)
				     : COMPARE(left->timing, right->timing);
}

/* Several runs of a job can find the same event. */
static void sort_and_drop_repeats(struct fleet_history *history)
{
	size_t kept = 0;

	if (history->count)
		qsort(history->events, history->count, sizeof(*history->events), compare_events);
	for (size_t i = 0; i < history->count; i++)
		if (!kept || history->events[i].id != history->events[kept - 1].id)
			history->events[kept++] = history->events[i];
	history->count = kept;
}

int fleet_history_find(struct fleet_history *history, struct database *database,
		       const struct history_query *query, struct error *error)
{
	struct search search = {database, query, history, .now_ms = clock_wall_ms()};

	sql_run(database, "BEGIN", NULL);
	search.coverage = coverage_read(database, search.now_ms);

	int status = choose_nodes(&search, error);
	if (status == 0 && query->job)
		search_job(&search);
	else if (status == 0)
		search_nodes(&search);
	if (database_commit(database) < 0)
		status = error_set(error, "%s", database->error.text);
	sort_and_drop_repeats(history);
	index_free(&search.nodes_by_name);
	index_free(&search.matches);
	strings_free(&search.nodes);
	strings_free(&search.checks);
	return status;
}

void fleet_history_free(struct fleet_history *history)
{
	free(history->events);
	strings_free(&history->notes);
}
