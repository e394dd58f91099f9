/* Turns a node's lines into events.  Times come from its uptime, since its clock may be wrong. */
#include <string.h>
#include <sys/param.h>

#include "news_cursor.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/host.h"
#include "nodevet/util/text.h"

/* The time of a kept event may be this far off, since it comes from the node's clock. */
#define KEPT_TIME_ERROR_MS MINUTE_MS

static void add_event(struct news *news, struct fleet_event event)
{
	*ARRAY_APPEND(news->events, news->count) = event;
}

/* A new boot has a new history. */
void cursor_follow_boot(struct news *news, struct cursor *cursor, const char *boot,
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
void cursor_follow_config(struct news *news, struct cursor *cursor, const struct fleet_node *asked)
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

void cursor_take_events(struct news *news, struct database *database, struct cursor *cursor)
{
	const struct event_lines *lines = &cursor->lines;
	int64_t now_us = MAX(record_number(&lines->end, "uptime_us"), 0);

	cursor_follow_boot(news, cursor, record_text(&lines->end, "boot"),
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
