/*
 * Decides whether the book's order or the node's is the newer.  Ids decide wherever one side has
 * seen the other's order.  Ages decide only between two orders that were given out of touch.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "holds.h"
#include "nodevet/runner/runner.h"
#include "nodevet/state/history.h"
#include "nodevet/util/text.h"
#include "private.h"

#define TAKES_NO_ORDERS "it runs nodevet 0.1.0, or the launcher is not root there"

/* The two machines see a silence end at slightly different times. */
#define NEARLY_OVER_MS (5 * SECOND_MS)

void booked_order_drop(struct booked_order *booked, const char *why)
{
	booked->is_dropped = true;
	booked->must_send = false;
	text_copy(booked->problem, sizeof(booked->problem), why);
}

/* For an order of the node's that has another id than the book's, or none. */
static bool is_newer(const struct order *theirs, const struct booked_order *booked)
{
	const struct order *ours = &booked->order;

	if (*theirs->id && strcmp(theirs->id, booked->replaces) == 0)
		return false;
	if (booked->is_pending)
		return !booked->is_fresh && !theirs->is_undated &&
		       order_age_ms(theirs) < order_age_ms(ours);
	if (*theirs->id || order_is_in_force(theirs) != order_is_in_force(ours))
		return true;

	/* The gate restores a hold from the scheduler's copy, which lacks who, when and some text.
	 */
	return theirs->kind == ORDER_HOLD && !theirs->ends && !holds_read_the_same(theirs, ours);
}

static void adopt(struct node_orders *orders, const struct order *theirs)
{
	const struct booked_order *last = order_book_find(orders, theirs);
	bool may_be_shown = last && (!last->order.ends || !last->is_told);

	order_book_put(orders, theirs)->is_told = theirs->ends && !may_be_shown;
}

static void compare_order(struct node_orders *orders, const struct order *theirs)
{
	struct booked_order *booked = order_book_find(orders, theirs);

	if (booked && *theirs->id && strcmp(theirs->id, booked->order.id) == 0) {
		/* After a reboot, a wrong clock on the node may have ended a silence early. */
		booked->is_pending = false;
		booked->must_send = !order_is_in_force(theirs) && !booked->order.ends &&
				    order_left_ms(&booked->order) > NEARLY_OVER_MS;
	} else if (!booked || is_newer(theirs, booked)) {
		adopt(orders, theirs);
	} else {
		booked->must_send = booked->is_pending || *theirs->id ||
				    (*booked->order.id && order_is_in_force(&booked->order));
		if (*theirs->id)
			text_copy(booked->replaces, sizeof(booked->replaces), theirs->id);
	}
}

/*
 * The node knows nothing on this subject: it has lost the order, or has never had it.  With
 * `only_node_tells`, the scheduler learns of a hold's end through the node's gate alone.
 */
static void compare_with_nothing(struct booked_order *booked, bool only_node_tells)
{
	if (order_is_in_force(&booked->order) ||
	    (only_node_tells && booked->order.kind == ORDER_HOLD && booked->is_pending))
		booked->must_send = true;
	else if (booked->order.kind == ORDER_HOLD && !booked->is_told)
		booked->is_pending = false;
	else
		booked_order_drop(booked, "");
}

/* Puts a clear for each fault that is older than it in the place of one that comes late. */
static void narrow_clear(struct node_orders *orders, size_t place, const struct reply *reply,
			 int64_t delay_ms)
{
	const struct order clear = orders->items[place].order;
	int64_t given_ms = reply->uptime_ms + delay_ms - order_age_ms(&clear);

	booked_order_drop(&orders->items[place], "");
	FOR_EACH_IN(check, reply->checks, reply->check_count) {
		struct order one = clear;

		if (check->status <= STATUS_OK || !check_id_matches(clear.check, check->id))
			continue;
		text_copy(one.check, sizeof(one.check), check->id);
		if (given_ms < MAX(check->faulted_ms, 0)) {
			booked_order_drop(&orders->items[place], "a fault is newer than the order");
		} else if (!order_book_find(orders, &one)) {
			*ARRAY_APPEND(orders->items, orders->count) =
				(struct booked_order){one, .is_pending = true, .must_send = true};
		}
	}
}

static void compare_with_reply(struct node_orders *orders, const struct reply *reply,
			       int64_t delay_ms, bool only_node_tells)
{
	size_t count = orders->count;
	bool *is_known = xcalloc(count + 1, sizeof(*is_known));
	struct order theirs;

	FOR_EACH(fields, &reply->orders) {
		if (!order_read(&theirs, fields, delay_ms) || theirs.kind == ORDER_CLEAR)
			continue;
		for (size_t i = 0; i < count; i++)
			is_known[i] |= order_has_same_subject(&orders->items[i].order, &theirs);
		compare_order(orders, &theirs);
	}
	for (size_t i = 0; i < count; i++) {
		struct booked_order *booked = &orders->items[i];

		if (is_known[i] || booked->is_dropped || booked->is_fresh || booked->was_delivered)
			continue;
		if (booked->order.kind != ORDER_CLEAR)
			compare_with_nothing(booked, only_node_tells);
		else if (!booked->must_send)
			narrow_clear(orders, i, reply, delay_ms);
	}
	free(is_known);
}

/* The scheduler alone can hold such a node.  Its reply says only whether it has ended a hold. */
static void compare_with_old_node(struct booked_order *booked, const struct reply *reply)
{
	const struct order *order = &booked->order;

	booked->must_send = false;
	if (order->kind != ORDER_HOLD || (order->ends && reply->hold)) {
		if (booked->is_pending)
			booked_order_drop(booked, TAKES_NO_ORDERS);
	} else if (order->ends) {
		booked->is_pending = false;
	} else if (reply->hold_released && booked->was_unreleased) {
		booked_order_drop(booked, "");
	} else {
		booked->was_unreleased = !reply->hold_released;
		text_copy(booked->problem, sizeof(booked->problem), TAKES_NO_ORDERS);
	}
}

/* A node may change its hold, tell the scheduler, and then reboot or fall silent before a sync. */
static void follow_scheduler(struct order_book *book, const struct cluster_snapshot *snapshot,
			     const struct snapshot_node *node)
{
	struct booked_order *booked = order_book_hold(book, node->name);
	const struct reply *reply = snapshot_reply(node);
	struct order shown;

	if (!booked || booked->order.ends || booked->is_fresh || !booked->is_told || !node->state)
		return;

	/* A scheduler that keeps no drain shows only the gate's answer, which a reboot wipes. */
	if (!snapshot->scheduler->change)
		return;
	if (reply ? reply->hold || reply->hold_released ||
			    records_find(&reply->orders, "kind", "hold")
		  : booked->is_pending)
		return;
	if (hold_was_removed(booked, snapshot->scheduler, node->state)) {
		booked_order_drop(booked, "");
		if (!book->is_read_only)
			history_add(LOG_NOTICE, (struct event){"hold_ended", .node = node->name},
				    "%s: its hold was ended on the node, or in the scheduler",
				    node->name);
	} else if (!booked->is_pending && hold_in_scheduler(node->state, &shown) &&
		   !hold_is_shown(&booked->order, node->state)) {
		order_book_put(order_book_node(book, node->name), &shown);
	}
}

void orders_compare_node(struct order_book *book, const struct cluster_snapshot *snapshot,
			 const struct snapshot_node *node)
{
	struct node_orders *orders = order_book_node(book, node->name);
	const struct reply *reply = snapshot_reply(node);

	follow_scheduler(book, snapshot, node);
	if (reply && reply->knows_orders)
		compare_with_reply(orders, reply, clock_wall_ms() - node->asked->replied_ms,
				   snapshot->scheduler && !snapshot->scheduler->change);
	FOR_EACH(booked, orders)
		if (reply && !reply->takes_orders && !booked->is_dropped)
			compare_with_old_node(booked, reply);
}

void orders_compare(struct order_book *book, const struct cluster_snapshot *snapshot)
{
	FOR_EACH_IN(node, snapshot->nodes, snapshot->count)
		orders_compare_node(book, snapshot, node);
}
