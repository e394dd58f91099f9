/* What the search for a job's events shares with the other searches. */
#pragma once

#include "nodevet/fleet/history.h"

/* Starts each query whose rows go to search_offer(). */
#define SELECT_EVENTS "SELECT id, time, node, check_id, jobs FROM "
enum {
	COLUMN_ID,
	COLUMN_TIME,
	COLUMN_NODE,
	COLUMN_CHECK,
	COLUMN_JOBS
};

struct search {
	struct database *database;
	const struct history_query *query;
	struct fleet_history *history;
	struct coverage coverage;
	int64_t now_ms;
	struct strings nodes; /* those of the record that the query's hostlists allow */
	struct index nodes_by_name;
	struct strings checks; /* each id that has been compared with the query's */
	struct index matches;  /* for each of them, whether it matched */
};

/* Keeps the event if it passes the query's filters of node, time and check. */
void search_offer(struct search *search, sqlite3_stmt *row, enum event_timing timing);

/* Adds notes on those of these nodes that have not handed in all their events of that time. */
void search_note_silent_nodes(struct search *search, const struct index *nodes, int64_t from_ms,
			      int64_t to_ms);

void search_job(struct search *search);
