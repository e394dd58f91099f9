/*
 * An outage lasts while a node is drained, down or not responding.  nodevet's own drains and
 * releases come as events, with their exact times.  All else comes from the scheduler's listing.
 */
#include "outages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "incidents.h"
#include "nodevet/fleet/rollout/remedy.h"
#include "nodevet/scheduler/change.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

/* A sync sees a drain within this time, if it sees it at all. */
#define SEEN_WITHIN_MS (10 * MINUTE_MS)

/* The listing may not show a drain or a release that is this much older than it. */
#define LISTING_LAG_MS MINUTE_MS

/* A row of the table `nodes`. */
struct tracked_node {
	const struct node_state *state;
	int64_t added_ms;
	int64_t changed_ms; /* when it last went in or out */
	bool is_out;
	char *reason;
	bool is_not_responding;
	int64_t unreachable_since_ms;
	int64_t outage;

	bool is_silent;      /* the launcher has missed it more than once, for no known reason */
	bool had_no_contact; /* in the last sync that asked it */
	bool is_dirty;
	int64_t event_ms; /* of the last drain or release that this sync took */
};

static bool is_tested_after_boot(const struct tracked_node *node)
{
	return text_after(node->reason, REASON_PREFIX TESTS_RECORD ": ") &&
	       strstr(node->reason, TESTS_AFTER_BOOT);
}

/* Returns the cause of an outage that no check explains. */
static const char *other_cause(const struct tracked_node *node)
{
	if (text_after(node->reason, REASON_PREFIX NO_VERDICT))
		return NO_VERDICT;
	if (text_after(node->reason, HOLD_PREFIX))
		return "hold";
	if (text_after(node->reason, ROLLOUT_PREFIX))
		return "rollout";
	if (node->state->flags & (NODE_REBOOT_REQUESTED | NODE_REBOOT_ISSUED) ||
	    is_tested_after_boot(node))
		return "reboot";
	if (node->is_not_responding && !(node->state->flags & NODE_DRAIN))
		return SILENT_CAUSE;
	return node->state->flags & NODE_DRAIN ? "admin" : "down";
}

static bool is_under_remedy(const struct tracked_node *node)
{
	const char *rest = text_after(node->reason, ROLLOUT_PREFIX REMEDY_NAME);

	return rest && (!*rest || *rest == ' ');
}

/* An outage keeps its first cause, but an incident follows the present one. */
static void follow_incident(struct database *database, const struct tracked_node *node,
			    int64_t time_ms)
{
	/* A remedy, or a wait for its tests, is part of a node's return, and no new trouble. */
	if (node->is_out &&
	    (is_under_remedy(node) || text_after(node->reason, REASON_PREFIX TESTS_RECORD ": ")))
		return;

	char *check = check_in_reason(node->reason);
	struct trouble trouble = {check, node->reason, !node->is_out && !node->is_not_responding};
	const char *other =
		trouble.is_in_service ? (node->is_silent ? SILENT_CAUSE : "") : other_cause(node);

	if (!check && (strcmp(other, NO_VERDICT) == 0 || strcmp(other, SILENT_CAUSE) == 0 ||
		       strcmp(other, "down") == 0))
		trouble.cause = other;
	if (text_after(node->reason, HOLD_PREFIX REMEDY_GAVE_UP))
		trouble.cause = REMEDY_CAUSE;
	trouble.may_hide_check =
		check ? strstr(node->reason, " more)") != NULL : strcmp(other, NO_VERDICT) == 0;
	incidents_follow_node(database, node->state->name, trouble, time_ms);
	free(check);
}

static bool is_planned(struct database *database, int64_t outage)
{
	return sql_number(database, "SELECT is_planned FROM outages WHERE id = ?",
			  SQL_VALUES(SQL_NUMBER(outage)));
}

static void open_or_close_outage(struct database *database, struct tracked_node *node,
				 int64_t time_ms)
{
	bool is_in_service = !node->is_out && !node->is_not_responding;
	char *check = is_tested_after_boot(node) ? NULL : check_in_reason(node->reason);
	const char *cause = check ? check : other_cause(node);

	node->is_dirty = true;
	node->changed_ms = MAX(node->changed_ms, time_ms);
	node->added_ms = MIN(node->added_ms, time_ms);
	follow_incident(database, node, time_ms);

	/* A node that comes back sick from a reboot, or not at all, is no longer out by plan. */
	bool is_fault = check || strcmp(cause, SILENT_CAUSE) == 0;
	if (node->outage && (is_in_service || (is_fault && is_planned(database, node->outage)))) {
		sql_run(database, "UPDATE outages SET ended = max(began, ?) WHERE id = ?",
			SQL_VALUES(SQL_NUMBER(time_ms), SQL_NUMBER(node->outage)));
		node->outage = 0;
	}
	if (!is_in_service && !node->outage) {
		sql_run(database, "INSERT INTO outages VALUES (NULL, ?, ?, 0, ?, ?, ?)",
			SQL_VALUES(SQL_TEXT(node->state->name), SQL_NUMBER(time_ms),
				   SQL_TEXT(cause), SQL_TEXT(node->reason),
				   SQL_NUMBER(strcmp(cause, "rollout") == 0 ||
					      strcmp(cause, "reboot") == 0)));
		node->outage = sqlite3_last_insert_rowid(database->handle);
	}
	free(check);
}

static void store_with_check(struct database *database, struct fleet_event event)
{
	char *check = check_in_reason(event.reason ? event.reason : "");

	event.check = check;
	fleet_event_store(database, &event);
	free(check);
}

/* Stores a drain or a release, unless the node is already so.  Returns whether it was news. */
static bool change_service(struct database *database, struct tracked_node *node,
			   struct fleet_event event, bool is_out)
{
	const char *reason = is_out && event.reason ? event.reason : "";

	if (node->is_out == is_out && strcmp(node->reason, reason) == 0)
		return false;
	store_with_check(database, event);
	node->is_out = is_out;
	free(node->reason);
	node->reason = xstrdup(reason);
	return true;
}

/* A node that could not be reached tells of a drain or a release after the scheduler has. */
static void store_late_event(struct database *database, const struct fleet_event *event)
{
	if (!sql_number(
		    database,
		    "SELECT count(*) FROM node_events WHERE node = ? AND event = ? AND source = "
		    "'scheduler' AND time BETWEEN ? AND ?",
		    SQL_VALUES(SQL_TEXT(event->node), SQL_TEXT(event->event),
			       SQL_NUMBER(event->time_ms),
			       SQL_NUMBER(event->time_ms + SEEN_WITHIN_MS))))
		store_with_check(database, *event);
}

static void take_event(struct database *database, struct tracked_node *node,
		       const struct fleet_event *event)
{
	bool is_drain = strcmp(event->event, "drained") == 0;

	if (!node || !(is_drain || strcmp(event->event, "released") == 0)) {
		fleet_event_store(database, event);
		incidents_follow_rollout(database, event);
	} else if (event->time_ms < node->changed_ms && !node->event_ms) {
		store_late_event(database, event);
	} else {
		node->event_ms = event->time_ms;
		if (change_service(database, node, *event, is_drain))
			open_or_close_outage(database, node, event->time_ms);
	}
}

/* Slurm shows a node that has just been released as not responding, until its next ping. */
static bool awaits_ping(struct database *database, const struct tracked_node *node,
			int64_t listed_ms)
{
	if (node->is_not_responding || node->unreachable_since_ms)
		return false;
	if (node->is_out && !(node->state->flags & NODE_OUT))
		return true;
	return listed_ms - node->changed_ms < MINUTE_MS &&
	       sql_number(
		       database,
		       "SELECT count(*) FROM outages WHERE ended = ? AND node = ? AND cause != ?",
		       SQL_VALUES(SQL_NUMBER(node->changed_ms), SQL_TEXT(node->state->name),
				  SQL_TEXT(SILENT_CAUSE)));
}

/* Whether only the node's gate could say if it is out, and its answer is not known. */
static bool lacks_answer(const struct cluster_snapshot *snapshot, const struct node_state *state)
{
	return !snapshot->scheduler->change && state->flags & NODE_DRAIN_HIDDEN;
}

static void take_listing(struct database *database, const struct cluster_snapshot *snapshot,
			 struct tracked_node *node, int64_t listed_ms)
{
	const struct node_state *state = node->state;
	bool is_out = state->flags & NODE_OUT;
	bool is_not_responding =
		(state->flags & (NODE_NOT_RESPONDING | NODE_POWERED_OFF | NODE_POWERING_UP)) ==
			NODE_NOT_RESPONDING &&
		!awaits_ping(database, node, listed_ms);
	bool has_changed = is_not_responding != node->is_not_responding;
	struct fleet_event event = {MAX(listed_ms, node->changed_ms), state->name,
				    is_not_responding ? "not_responding" : "responding",
				    "scheduler"};

	if (snapshot->has_only_names && lacks_answer(snapshot, state))
		return;
	if (has_changed)
		fleet_event_store(database, &event);
	node->is_not_responding = is_not_responding;
	if (node->event_ms < listed_ms - LISTING_LAG_MS && !lacks_answer(snapshot, state)) {
		char *reason = node_change_text(
			&(struct node_change){state->name, ACTION_DRAIN, state->reason});

		event.event = !is_out ? "released" : state->flags & NODE_DRAIN ? "drained" : "down";
		event.reason = is_out ? reason : NULL;
		has_changed |= change_service(database, node, event, is_out);
		free(reason);
	}
	if (has_changed)
		open_or_close_outage(database, node, event.time_ms);
}

/* This is no outage, since the launcher may be at fault. */
static void take_contact(struct database *database, struct tracked_node *node,
			 const struct fleet_node *asked, int64_t listed_ms)
{
	bool is_unreachable = asked && asked->contact != CONTACT_REPLIED;

	node->is_silent =
		is_unreachable && node->unreachable_since_ms &&
		!(node->state->flags & (NODE_POWERING_UP | NODE_REBOOT_ISSUED | NODE_OFF_LIMITS));
	node->had_no_contact = node->unreachable_since_ms != 0;
	if (is_unreachable == node->had_no_contact)
		return;
	if (asked)
		fleet_event_store(database,
				  &(struct fleet_event){
					  is_unreachable ? listed_ms : asked->replied_ms,
					  asked->name, is_unreachable ? "unreachable" : "reachable",
					  "head", .reason = is_unreachable ? asked->error : NULL});
	node->unreachable_since_ms = is_unreachable ? listed_ms : 0;
	node->is_dirty = true;
}

/* While a node was removed, it was neither in service nor out. */
static void take_return(struct database *database, struct tracked_node *node, int64_t removed_ms,
			int64_t listed_ms)
{
	node->changed_ms = listed_ms;
	sql_run(database, "INSERT INTO absences VALUES (?, ?, ?)",
		SQL_VALUES(SQL_TEXT(node->state->name), SQL_NUMBER(removed_ms),
			   SQL_NUMBER(listed_ms)));
}

/* Fills in the listed nodes, and collects the names of those that are no longer listed. */
static void load_nodes(struct database *database, const struct index *by_name, struct strings *gone,
		       int64_t listed_ms)
{
	SQL_FOR_EACH_ROW(row, database,
			 "SELECT name, removed, added, changed, is_out, reason, is_not_responding, "
			 "unreachable_since, outage FROM nodes",
			 NULL) {
		struct tracked_node *node = index_find(by_name, sql_text(row, 0));
		bool was_removed = sqlite3_column_int64(row, 1) != 0;

		if (!node && !was_removed)
			strings_add(gone, sql_text(row, 0));
		if (!node)
			continue;
		free(node->reason);
		*node = (struct tracked_node){node->state,
					      sqlite3_column_int64(row, 2),
					      sqlite3_column_int64(row, 3),
					      sqlite3_column_int(row, 4),
					      xstrdup(sql_text(row, 5)),
					      sqlite3_column_int(row, 6),
					      sqlite3_column_int64(row, 7),
					      sqlite3_column_int64(row, 8),
					      .is_dirty = was_removed};
		if (was_removed)
			take_return(database, node, sqlite3_column_int64(row, 1), listed_ms);
	}
}

static void store_node(struct database *database, const struct tracked_node *node)
{
	sql_run(database, "REPLACE INTO nodes VALUES (?, ?, 0, ?, ?, ?, ?, ?, ?)",
		SQL_VALUES(SQL_TEXT(node->state->name), SQL_NUMBER(node->added_ms),
			   SQL_NUMBER(node->changed_ms), SQL_NUMBER(node->is_out),
			   SQL_TEXT(node->reason), SQL_NUMBER(node->is_not_responding),
			   SQL_NUMBER(node->unreachable_since_ms), SQL_NUMBER(node->outage)));
}

static void remove_node(struct database *database, const char *name, int64_t listed_ms)
{
	sql_run(database,
		"UPDATE nodes SET removed = ?, is_out = 0, reason = '', is_not_responding = 0,"
		" unreachable_since = 0, outage = 0 WHERE name = ?",
		SQL_VALUES(SQL_NUMBER(listed_ms), SQL_TEXT(name)));
	fleet_event_store(database, &(struct fleet_event){listed_ms, name, "removed", "scheduler"});
	incidents_follow_node(database, name, (struct trouble){0}, listed_ms);
}

void outages_update(struct database *database, const struct fleet_event *events, size_t count,
		    const struct cluster_snapshot *snapshot, int64_t listed_ms)
{
	const struct node_states *states = &snapshot->states;
	struct tracked_node *nodes = xcalloc(states->count + 1, sizeof(*nodes));
	struct index by_name = {0};
	struct strings gone = {0};

	for (size_t i = 0; i < states->count; i++) {
		nodes[i] = (struct tracked_node){&states->items[i], listed_ms,
						 .reason = xstrdup(""), .is_dirty = true};
		index_add(&by_name, states->items[i].name, &nodes[i]);
	}
	load_nodes(database, &by_name, &gone, listed_ms);
	FOR_EACH_STRING(name, &gone)
		remove_node(database, name, listed_ms);
	FOR_EACH_IN(event, events, count)
		take_event(database, index_find(&by_name, event->node), event);
	FOR_EACH_IN(chosen, snapshot->nodes, snapshot->count)
		if (chosen->state && snapshot->scheduler)
			take_contact(database, index_find(&by_name, chosen->name), chosen->asked,
				     listed_ms);
	FOR_EACH_IN(node, nodes, states->count) {
		if (snapshot->scheduler)
			take_listing(database, snapshot, node, listed_ms);
		if (node->had_no_contact)
			follow_incident(database, node, listed_ms);
		if (node->is_dirty)
			store_node(database, node);
		free(node->reason);
	}

	/* Those of removed nodes, and of nodes whose rows a repair of the record has lost. */
	sql_run(database,
		"UPDATE outages SET ended = max(began, ?) WHERE ended = 0"
		" AND id NOT IN (SELECT outage FROM nodes WHERE outage)",
		SQL_VALUES(SQL_NUMBER(listed_ms)));
	strings_free(&gone);
	index_free(&by_name);
	free(nodes);
}
