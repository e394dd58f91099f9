/* Keeps the scheduler's list of held nodes in step with the book. */
#include "held_list.h"

#include "nodevet/scheduler/change.h"
#include "nodevet/state/history.h"

struct list_update {
	const struct cluster_snapshot *snapshot;
	const struct reconcile_request *request;
	struct strings wanted;
	struct strings added;
	struct strings removed;
};

/* A node leaves the list only on evidence.  It then stays closed itself until its checks pass. */
static bool hold_has_ended(const struct list_update *update, const char *node)
{
	struct order_book *book = update->request->book;
	const struct booked_order *booked = order_book_hold(book, node);
	const struct fleet_node *asked = fleet_find(&update->snapshot->fleet, node);

	if (booked)
		return booked->order.ends && (booked->is_fresh || !book->is_unreadable);
	return !book->is_unreadable && asked && asked->reply.knows_orders && !asked->reply.hold;
}

/* Returns whether to write the list.  An order that is not told may follow a write that failed. */
static bool plan(struct list_update *update, const struct strings *listed)
{
	struct order_book *book = update->request->book;
	struct index by_name = {0};
	bool is_untold = false;

	FOR_EACH_STRING(node, listed) {
		index_add(&by_name, node, node);
		strings_add(hold_has_ended(update, node) ? &update->removed : &update->wanted,
			    node);
	}
	for (size_t i = 0; i < book->count; i++) {
		const char *node = book->nodes[i]->name;
		const struct booked_order *booked = order_book_hold(book, node);

		is_untold |= booked && !booked->is_told;
		if (booked && !booked->order.ends && !index_find(&by_name, node))
			strings_add(&update->added, node);
	}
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
		hold_write_reason(order_book_hold(request->book, node)->order.text, reason,
				  sizeof(reason));
		reason[reason_words_length(reason)] = '\0';
		report_change(request, &(struct change){node, ACTION_DRAIN, reason, failure});
	}
	FOR_EACH_STRING(node, &update->removed)
		report_change(request, &(struct change){node, ACTION_UNDRAIN, HOLD_ENDED, failure});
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
