/*
 * A reply has a stamp that changes with the node's history, so only a node with news is asked for
 * events.  A launcher gives all nodes one command, so each sends more than is needed, and a cursor
 * skips what is stored.
 */
#include "news.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "news_cursor.h"
#include "nodevet/report/event_lines.h"
#include "nodevet/state/history.h"
#include "nodevet/util/argv.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/host.h"

#define HEAD_NODE ""

/* A node is asked for this much more, for slow launchers and steps of the head node's clock. */
#define OVERLAP_MS HOUR_MS

/* The value of `behind_since_ms` for a history that has never been read. */
#define EVER 1

static void load_cursors(struct news *news, struct database *database,
			 const struct node_states *states)
{
	news->cursor_count = states->count + 1;
	news->cursors = xcalloc(news->cursor_count, sizeof(*news->cursors));
	for (size_t i = 0; i < news->cursor_count; i++) {
		struct cursor *cursor = &news->cursors[i];

		*cursor = (struct cursor){i < states->count ? states->items[i].name : HEAD_NODE, "",
					  "", .behind_since_ms = EVER};
		index_add(&news->cursors_by_node, cursor->node, cursor);
	}
	SQL_FOR_EACH_ROW(
		row, database,
		"SELECT node, boot, stamp, uptime_us, behind_since, config_hash FROM cursors",
		NULL) {
		struct cursor *cursor = index_find(&news->cursors_by_node, sql_text(row, 0));

		if (cursor)
			*cursor = (struct cursor){cursor->node,
						  strings_keep(&news->texts, sql_text(row, 1)),
						  strings_keep(&news->texts, sql_text(row, 2)),
						  sqlite3_column_int64(row, 3),
						  sqlite3_column_int64(row, 4),
						  sqlite3_column_int64(row, 5)};
	}
}

static void read_line(void *context, int fd, const char *node, const char *text)
{
	struct cursor *cursor = index_find(context, node);

	if (cursor && fd == STDOUT_FILENO) {
		event_lines_read(&cursor->lines, text);
		cursor->received_ms = clock_wall_ms();
	}
}

/* A node that does not answer stays behind, and the next sync asks it again. */
static void ask(struct index *asked, const struct strings *nodes, int64_t since_ms,
		const struct fleet_settings *settings)
{
	struct strings command = {0};
	struct error ignored;

	argv_split(settings->program, &command, &ignored);
	strings_add(&command, "fleet");
	strings_add(&command, "events");
	if (since_ms > EVER)
		strings_add_format(&command, "--within=%" PRId64,
				   (MAX(clock_wall_ms() - since_ms, 0) + OVERLAP_MS) / SECOND_MS);
	fleet_launch(&(struct launch_request){settings->launcher, nodes, &command,
					      settings->timeout_ms, read_line, asked},
		     &ignored);
	strings_free(&command);
}

static void ask_nodes_with_news(struct news *news, const struct cluster_snapshot *snapshot,
				const struct fleet_settings *settings, int64_t last_sync_ms)
{
	struct strings nodes = {0};
	struct index asked = {0};
	int64_t since_ms = last_sync_ms;

	FOR_EACH_IN(node, snapshot->nodes, snapshot->count) {
		const struct reply *reply = snapshot_reply(node);
		struct cursor *cursor = index_find(&news->cursors_by_node, node->name);

		if (!reply || !cursor)
			continue;
		cursor_follow_boot(news, cursor, reply->boot,
				   node->asked->replied_ms -
					   MIN(MAX(reply->uptime_ms, 0), node->asked->replied_ms));
		cursor_follow_config(news, cursor, node->asked);
		cursor->is_current = !*reply->history || strcmp(reply->history, cursor->stamp) == 0;
		if (cursor->is_current)
			continue;
		cursor->has_news = true;
		strings_add(&nodes, node->name);
		index_add(&asked, node->name, cursor);
		if (cursor->behind_since_ms)
			since_ms = MIN(since_ms, cursor->behind_since_ms);
	}
	ask(&asked, &nodes, since_ms, settings);
	index_free(&asked);
	strings_free(&nodes);
}

static void read_own_history(struct cursor *cursor)
{
	struct short_text stamp = history_stamp();

	cursor->is_current = strcmp(stamp.text, cursor->stamp) == 0;
	if (!cursor->is_current && event_lines_load(&cursor->lines, 0, NULL) == 0)
		cursor->received_ms = clock_wall_ms();
}

/* Events of the same time stay in their order. */
static int compare_times(const void *left_event, const void *right_event)
{
	const struct fleet_event *left = *(const struct fleet_event *const *)left_event;
	const struct fleet_event *right = *(const struct fleet_event *const *)right_event;

	if (left->time_ms != right->time_ms)
		return left->time_ms < right->time_ms ? -1 : 1;
	return (left > right) - (left < right);
}

static void sort_events(struct news *news)
{
	const struct fleet_event **order = xcalloc(news->count + 1, sizeof(void *));
	struct fleet_event *sorted = xcalloc(news->count + 1, sizeof(*sorted));

	for (size_t i = 0; i < news->count; i++)
		order[i] = &news->events[i];
	qsort(order, news->count, sizeof(void *), compare_times);
	for (size_t i = 0; i < news->count; i++)
		sorted[i] = *order[i];
	free(order);
	free(news->events);
	news->events = sorted;
}

void news_collect(struct news *news, struct database *database,
		  const struct cluster_snapshot *snapshot, const struct fleet_settings *settings,
		  int64_t last_sync_ms)
{
	news->last_sync_ms = last_sync_ms;
	load_cursors(news, database, &snapshot->states);
	if (database->has_failed)
		return;
	ask_nodes_with_news(news, snapshot, settings, last_sync_ms);
	read_own_history(index_find(&news->cursors_by_node, HEAD_NODE));
	FOR_EACH_IN(cursor, news->cursors, news->cursor_count) {
		if (event_lines_are_whole(&cursor->lines))
			cursor_take_events(news, database, cursor);

		int64_t behind_since_ms =
			cursor->behind_since_ms ? cursor->behind_since_ms : last_sync_ms;
		if (cursor->is_current)
			behind_since_ms = 0;
		cursor->has_changed |= behind_since_ms != cursor->behind_since_ms;
		cursor->behind_since_ms = behind_since_ms;
	}
	sort_events(news);
}

void news_find_lacking(const struct news *news, struct strings *nodes)
{
	FOR_EACH_IN(cursor, news->cursors, news->cursor_count)
		if (*cursor->node && !cursor->is_current &&
		    (cursor->has_news || cursor->behind_since_ms == EVER))
			strings_add(nodes, cursor->node);
}

void news_store_cursors(const struct news *news, struct database *database)
{
	FOR_EACH_IN(cursor, news->cursors, news->cursor_count)
		if (cursor->has_changed)
			sql_run(database, "REPLACE INTO cursors VALUES (?, ?, ?, ?, ?, ?)",
				SQL_VALUES(SQL_TEXT(cursor->node), SQL_TEXT(cursor->boot),
					   SQL_TEXT(cursor->stamp), SQL_NUMBER(cursor->uptime_us),
					   SQL_NUMBER(cursor->behind_since_ms),
					   SQL_NUMBER(cursor->config_hash)));
	FOR_EACH_IN(cursor, news->cursors, news->cursor_count)
		FOR_EACH(gap, &cursor->gaps)
			sql_run(database, "REPLACE INTO reboot_gaps VALUES (?, ?, ?, ?, ?)",
				SQL_VALUES(SQL_TEXT(cursor->node), SQL_TEXT(gap->boot),
					   SQL_NUMBER(gap->uptime_us), SQL_NUMBER(gap->began_ms),
					   SQL_NUMBER(gap->ended_ms)));

	/* A node that is no longer listed may come back, with events from all that time. */
	sql_run(database,
		"UPDATE cursors SET behind_since = ? WHERE NOT behind_since"
		" AND node IN (SELECT name FROM nodes WHERE removed)",
		SQL_VALUES(SQL_NUMBER(EVER)));
}

void news_free(struct news *news)
{
	FOR_EACH_IN(cursor, news->cursors, news->cursor_count) {
		event_lines_free(&cursor->lines);
		free(cursor->gaps.items);
	}
	free(news->cursors);
	free(news->events);
	index_free(&news->cursors_by_node);
	strings_free(&news->texts);
}
