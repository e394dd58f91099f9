/*
 * A reply has a stamp that changes with the node's history, so only a node with news is asked for
 * events.  A launcher gives all nodes one command, so each sends more than is needed, and a cursor
 * skips what is stored.  Times come from a node's uptime, since its clock may be wrong.
 */
#include "news.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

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

/* The time of a kept event may be this far off, since it comes from the node's clock. */
#define KEPT_TIME_ERROR_MS MINUTE_MS

/* A row of the table `reboot_gaps`. */
struct reboot_gap {
	const char *boot;
	int64_t uptime_us;
	int64_t began_ms;
	int64_t ended_ms;
};

/* A row of the table `cursors`. */
struct cursor {
	const char *node;
	const char *boot;
	const char *stamp;
	int64_t uptime_us; /* of the last event that was taken */
	int64_t behind_since_ms;
	int64_t config_hash;
	bool has_changed;

	bool has_news;
	bool is_current; /* the record has all of its events */
	struct event_lines lines;
	int64_t received_ms;
	struct {
		struct reboot_gap *items;
		size_t count;
	} gaps; /* those that this sync has found, or has had events of */
};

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

static void add_event(struct news *news, struct fleet_event event)
{
	*ARRAY_APPEND(news->events, news->count) = event;
}

/* A new boot has a new history. */
static void follow_boot(struct news *news, struct cursor *cursor, const char *boot,
			int64_t booted_ms)
{
	if (strcmp(cursor->boot, boot) == 0)
		return;
	if (*cursor->boot && *cursor->node) {
		int64_t heard_ms =
			cursor->behind_since_ms ? cursor->behind_since_ms : news->last_sync_ms;

		add_event(news, (struct fleet_event){booted_ms, cursor->node, "rebooted", "node"});
		*ARRAY_APPEND(cursor->gaps.items, cursor->gaps.count) = (struct reboot_gap){
			cursor->boot, cursor->uptime_us, MIN(heard_ms, booted_ms), booted_ms};
	}
	cursor->boot = boot;
	cursor->stamp = "";
	cursor->uptime_us = 0;
	cursor->has_changed = true;
}

/* The head node notices this, since a diskless node may get its new config with a reboot. */
static void follow_config(struct news *news, struct cursor *cursor, const struct fleet_node *asked)
{
	int64_t hash = asked->reply.config_hash;

	if (!hash || hash == cursor->config_hash)
		return;
	if (cursor->config_hash)
		add_event(news, (struct fleet_event){asked->replied_ms, cursor->node,
						     "reconfigured", "head"});
	cursor->config_hash = hash;
	cursor->has_changed = true;
}

static const char *event_name(const struct pairs *fields)
{
	static const char *const changes[] = {[STATUS_SKIP] = "recovered",
					      [STATUS_OK] = "recovered",
					      [STATUS_WARN] = "warned",
					      [STATUS_UNKNOWN] = "unknown",
					      [STATUS_FAIL] = "failed"};
	const char *kind = record_text(fields, "kind");
	enum status status;

	if (strcmp(kind, "changed") == 0 &&
	    status_parse(record_text(fields, "new_state"), &status) == 0)
		return changes[status];
	if (strcmp(kind, "rollout") == 0 && pairs_get(fields, "check"))
		return record_text(fields, "new_state");
	return *kind ? kind : "logged";
}

/*
 * Returns the node that an event is about, or NULL if it is not for this history to tell.  Only the
 * head node speaks of other nodes, or of the whole cluster.
 */
static const char *subject_of(const struct news *news, const struct cursor *cursor,
			      const struct pairs *fields)
{
	const char *named = record_text(fields, "node");
	bool is_listed = *named && index_find(&news->cursors_by_node, named);
	bool is_rollout = strcmp(record_text(fields, "kind"), "rollout") == 0;

	if (*cursor->node)
		return is_rollout || (is_listed && strcmp(named, cursor->node) != 0) ? NULL
										     : cursor->node;

	/* If the head node is a compute node too, it is asked like any other. */
	return is_rollout || (is_listed && strcmp(named, host_short_name()) != 0) ? named : NULL;
}

static void take_event(struct news *news, const struct cursor *cursor, const struct pairs *fields,
		       int64_t time_ms)
{
	const char *node = subject_of(news, cursor, fields);
	const char *reason = pairs_get(fields, "reason");
	const char *text = record_text(fields, "text");
	const char *quote = record_text(fields, "quote");

	if (!node)
		return;

	const char *detail = reason ? text : quote;
	if (reason && *quote) {
		strings_add_format(&news->texts, "%s: %s", text, quote);
		detail = news->texts.items[news->texts.count - 1];
	}
	add_event(news,
		  (struct fleet_event){time_ms, node, event_name(fields),
				       *cursor->node ? "node" : "head", pairs_get(fields, "check"),
				       reason ? reason : text, detail, pairs_get(fields, "jobs")});
}

/*
 * Returns the place of the first event that has not been taken, among those of one boot.  The last
 * one taken decides if it is there, since two processes can write their events in another order
 * than that of their times.
 */
static size_t first_new_event(const struct records *events, size_t start, size_t end,
			      int64_t taken_us)
{
	size_t first = start;

	for (size_t i = start; taken_us && i < end; i++) {
		int64_t uptime_us = record_number(&events->items[i], "uptime_us");

		if (uptime_us == taken_us)
			return i + 1;
		if (uptime_us < taken_us)
			first = i + 1;
	}
	return first;
}

/* Returns the gap after that boot of the node's, which the sync will store again; or NULL. */
static struct reboot_gap *find_gap(struct news *news, struct database *database,
				   struct cursor *cursor, const char *boot)
{
	FOR_EACH(gap, &cursor->gaps)
		if (strcmp(gap->boot, boot) == 0)
			return gap;

	struct reboot_gap *found = NULL;
	SQL_FOR_EACH_ROW(
		row, database,
		"SELECT uptime_us, began, ended FROM reboot_gaps WHERE node = ? AND boot = ?",
		SQL_VALUES(SQL_TEXT(cursor->node), SQL_TEXT(boot))) {
		found = ARRAY_APPEND(cursor->gaps.items, cursor->gaps.count);
		*found = (struct reboot_gap){
			strings_keep(&news->texts, boot), sqlite3_column_int64(row, 0),
			sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2)};
	}
	return found;
}

/* An earlier boot's uptime is unknown now, so this corrects the node's clock by its error. */
static int64_t kept_event_time(const struct cursor *cursor, const struct pairs *fields)
{
	int64_t now_s = MIN(MAX(record_number(&cursor->lines.end, "time"), 0), UINT32_MAX);
	int64_t then_s = MIN(MAX(record_number(fields, "time"), 0), now_s);

	return cursor->received_ms - (now_s - then_s) * SECOND_MS;
}

static int64_t time_within(const struct reboot_gap *gap, int64_t time_ms)
{
	return MIN(MAX(time_ms, gap->began_ms), gap->ended_ms - 1);
}

/*
 * For a boot that no sync has seen: records the reboot, and returns a copy of the gap in which the
 * boot's event fell.  Returns NULL for a boot from before the record began, or one that has
 * expired.
 */
static struct reboot_gap *add_unseen_boot(struct news *news, struct database *database,
					  struct cursor *cursor, const struct pairs *fields)
{
	int64_t time_ms = kept_event_time(cursor, fields);
	int64_t uptime_ms = MAX(record_number(fields, "uptime_us"), 0) / 1000;
	struct reboot_gap gap = {0};

	SQL_FOR_EACH_ROW(
		row, database,
		"SELECT began, ended FROM reboot_gaps WHERE node = ? AND began <= ?"
		" ORDER BY ended DESC LIMIT 1",
		SQL_VALUES(SQL_TEXT(cursor->node), SQL_NUMBER(time_ms + KEPT_TIME_ERROR_MS)))
		gap = (struct reboot_gap){.began_ms = sqlite3_column_int64(row, 0),
					  .ended_ms = sqlite3_column_int64(row, 1)};
	FOR_EACH(unstored, &cursor->gaps)
		if (unstored->began_ms <= time_ms + KEPT_TIME_ERROR_MS &&
		    unstored->ended_ms > gap.ended_ms)
			gap = *unstored;
	if (!gap.ended_ms)
		return NULL;
	gap.boot = record_text(fields, "boot");
	gap.uptime_us = 0;
	add_event(news, (struct fleet_event){time_within(&gap, time_ms - uptime_ms), cursor->node,
					     "rebooted", "node"});
	*ARRAY_APPEND(cursor->gaps.items, cursor->gaps.count) = gap;
	return &cursor->gaps.items[cursor->gaps.count - 1];
}

/* Takes the events that the node has kept from earlier boots.  Returns how many lines they fill. */
static size_t take_kept_events(struct news *news, struct database *database, struct cursor *cursor)
{
	const struct records *events = &cursor->lines.events;
	size_t end = 0;

	for (const char *boot;
	     end < events->count && (boot = pairs_get(&events->items[end], "boot"));) {
		struct reboot_gap *gap = find_gap(news, database, cursor, boot);
		size_t start = end++;

		if (!gap)
			gap = add_unseen_boot(news, database, cursor, &events->items[start]);
		while (end < events->count &&
		       strcmp(record_text(&events->items[end], "boot"), boot) == 0)
			end++;
		for (size_t i = gap ? first_new_event(events, start, end, gap->uptime_us) : end;
		     i < end; i++) {
			const struct pairs *fields = &events->items[i];

			take_event(news, cursor, fields,
				   time_within(gap, kept_event_time(cursor, fields)));
			gap->uptime_us = MAX(record_number(fields, "uptime_us"), 1);
		}
	}
	return end;
}

static void take_events(struct news *news, struct database *database, struct cursor *cursor)
{
	const struct event_lines *lines = &cursor->lines;
	int64_t now_us = MAX(record_number(&lines->end, "uptime_us"), 0);

	follow_boot(news, cursor, record_text(&lines->end, "boot"),
		    cursor->received_ms - now_us / 1000);

	size_t kept = take_kept_events(news, database, cursor);
	for (size_t i =
		     first_new_event(&lines->events, kept, lines->events.count, cursor->uptime_us);
	     i < lines->events.count; i++) {
		const struct pairs *fields = &lines->events.items[i];
		int64_t uptime_us = MAX(record_number(fields, "uptime_us"), 0);
		int64_t wall_s =
			MIN(MAX(record_number(fields, "time"), 0), cursor->received_ms / SECOND_MS);

		take_event(news, cursor, fields,
			   uptime_us ? cursor->received_ms - MAX(now_us - uptime_us, 0) / 1000
				     : wall_s * SECOND_MS);
		cursor->uptime_us = MAX(uptime_us, 1);
	}
	cursor->stamp = record_text(&lines->end, "stamp");
	cursor->is_current = cursor->has_changed = true;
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
		follow_boot(news, cursor, reply->boot,
			    node->asked->replied_ms -
				    MIN(MAX(reply->uptime_ms, 0), node->asked->replied_ms));
		follow_config(news, cursor, node->asked);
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
			take_events(news, database, cursor);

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
