/*
 * Keeps the scheduler's list of held nodes in step with the book.  It also lists each diskless node
 * that has a failed part, since that would open itself after a reboot in which the part is gone.
 */
#include "held_list.h"

#include "nodevet/scheduler/change.h"
#include "nodevet/state/history.h"
#include "nodevet/state/part_counts.h"
#include "nodevet/util/text.h"

struct list_update {
	const struct cluster_snapshot *snapshot;
	const struct reconcile_request *request;
	struct strings wanted;
	struct strings added;
	struct strings removed;
};

static const struct node_state *state_of(const struct list_update *update, const char *node)
{
	return index_find(&update->snapshot->states_by_name, node);
}

static bool has_failed_part(const struct node_state *state)
{
	return state && part_counts_find(state->reason);
}

static bool is_held(struct order_book *book, const char *node)
{
	const struct booked_order *booked = order_book_hold(book, node);

	return booked && !booked->order.ends;
}

/* A node is spared its login only after a healthy reply. */
static bool is_known_healthy(const struct list_update *update, const char *node)
{
	const struct fleet_node *asked = fleet_find(&update->snapshot->fleet, node);

	if (!asked)
		return index_find(&update->snapshot->spared, node);
	return asked->reply.knows_orders && verdict_is_healthy(asked->reply.verdict) &&
	       (asked->reply.releases || asked->reply.built_in);
}

static bool is_retired(const struct list_update *update, const char *node)
{
	const struct cluster_snapshot *snapshot = update->snapshot;

	return !state_of(update, node) && !snapshot->has_only_names &&
	       !snapshot->scheduler->omits_dead_nodes;
}

/* A node leaves only on evidence.  After a release it stays closed itself until its checks pass. */
static bool may_leave(const struct list_update *update, const char *node)
{
	struct order_book *book = update->request->book;
	const struct booked_order *booked = order_book_hold(book, node);

	if (is_held(book, node) || has_failed_part(state_of(update, node)))
		return false;
	if (booked && booked->is_fresh)
		return true;
	return !book->is_unreadable && ((booked && !booked->is_told) ||
					is_known_healthy(update, node) || is_retired(update, node));
}

/* Returns whether to write the list.  An order that is not told may follow a write that failed. */
static bool plan(struct list_update *update, const struct strings *listed)
{
	struct order_book *book = update->request->book;
	struct index by_name = {0};
	bool is_untold = false;

	FOR_EACH_STRING(node, listed) {
		index_add(&by_name, node, node);
		strings_add(may_leave(update, node) ? &update->removed : &update->wanted, node);
	}
	for (size_t i = 0; i < book->count; i++) {
		const char *node = book->nodes[i]->name;
		const struct booked_order *booked = order_book_hold(book, node);

		is_untold |= booked && !booked->is_told;
		if (is_held(book, node) && !index_find(&by_name, node))
			strings_add(&update->added, node);
	}
	FOR_EACH_IN(node, update->snapshot->nodes, update->snapshot->count)
		if (snapshot_reply(node) && has_failed_part(node->state) &&
		    !is_held(book, node->name) && !index_find(&by_name, node->name))
			strings_add(&update->added, node->name);
	strings_add_all(&update->wanted, &update->added);
	index_free(&by_name);
	return is_untold || update->added.count || update->removed.count;
}

static void report_change(const struct reconcile_request *request, const struct change *change)
{
	request->on_change(request->context, change);
	if (!request->dry_run && !change->failure)
		log_message(LOG_NOTICE, "%s %s: %s", action_words(change->action)->past,
			    change->node, change->text);
}

static void report(const struct list_update *update, const char *failure)
{
	const struct reconcile_request *request = update->request;
	char reason[REASON_SIZE];

	FOR_EACH_STRING(node, &update->added) {
		if (is_held(request->book, node))
			hold_write_reason(order_book_hold(request->book, node)->order.text, reason,
					  sizeof(reason));
		else
			text_copy(reason, sizeof(reason), state_of(update, node)->reason);
		reason[reason_words_length(reason)] = '\0';
		report_change(request, &(struct change){node, ACTION_DRAIN, reason, failure});
	}
	FOR_EACH_STRING(node, &update->removed) {
		const struct booked_order *booked = order_book_hold(request->book, node);
		const char *why =
			is_retired(update, node) ? "the scheduler no longer has it" : "healthy";

		if (booked && !booked->is_told)
			why = HOLD_ENDED;
		report_change(request, &(struct change){node, ACTION_UNDRAIN, why, failure});
	}
}

static int write_list(struct list_update *update, const struct strings *listed, struct error *error)
{
	const struct cluster_snapshot *snapshot = update->snapshot;
	int status = 0;

	if (plan(update, listed) && !update->request->dry_run)
		status = snapshot->scheduler->write_held(&snapshot->settings, &update->wanted,
							 error);
	report(update, status < 0 ? error->text : NULL);
	return status;
}

static void note_told(struct order_book *book)
{
	for (size_t i = 0; i < book->count; i++) {
		struct booked_order *booked = order_book_hold(book, book->nodes[i]->name);

		if (booked)
			booked->is_told = true;
	}
}

int held_list_update(const struct cluster_snapshot *snapshot,
		     const struct reconcile_request *request, struct error *error)
{
	held_list_reader *read_held = snapshot->scheduler->read_held;
	struct list_update update = {snapshot, request};
	struct strings listed = {0};
	int status = read_held ? read_held(&snapshot->settings, &listed, error)
			       : HELD_LIST_IS_NOT_SET_UP;

	if (status == 0)
		status = write_list(&update, &listed, error);
	if (status >= 0)
		note_told(request->book);
	strings_free(&listed);
	strings_free(&update.wanted);
	strings_free(&update.added);
	strings_free(&update.removed);
	return status < 0 ? error_prefix(error, "cannot tell the scheduler which nodes are held")
			  : 0;
}
