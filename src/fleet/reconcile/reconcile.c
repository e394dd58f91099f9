/*
 * Plans every listed node, has the plans carried out, and stores what the scheduler may lose:
 * claims.h describes that for PBS, and drain_record.h for Slurm.
 */
#include "nodevet/fleet/reconcile.h"

#include <stdlib.h>

#include "copies.h"
#include "held_list.h"
#include "nodevet/state/history.h"
#include "nodevet/state/lock.h"
#include "nodevet/state/store.h"
#include "nodevet/util/text.h"

#define LOCK_NAME "fleet-sync"
#define DRAINS_NAME "fleet-drains"

/* In one run.  After an outage, every node of the cluster may be drained and off. */
#define POWER_UP_LIMIT 32

struct fleet_sync {
	const struct cluster_snapshot *snapshot;
	const struct reconcile_request *request;
	struct claims claims;
	struct applier applier;
	struct index known_drains; /* the stored fields, by node */
	struct records drains;     /* the next ones */
	struct index with_reason;  /* the nodes that have a last reason */
	size_t power_ups;

	/* The nodes that need a call to the scheduler. */
	struct subject **pending;
	size_t pending_count;
	struct subject **held;
	size_t held_count;
};

int reconcile_lock(int64_t wait_ms, struct error *error)
{
	int lock = lock_take(LOCK_NAME, wait_ms, "another fleet sync is under way", error);

	if (lock >= 0)
		history_keep_for_record();
	return lock;
}

static void plan_node(struct fleet_sync *work, const struct snapshot_node *listed, bool is_chosen,
		      struct subject *node)
{
	const struct cluster_snapshot *snapshot = work->snapshot;
	const struct reconcile_request *request = work->request;
	const struct reply *reply = snapshot_reply(listed);

	*node = (struct subject){
		listed,
		reply,
		*listed->state,
		{snapshot->scheduler, &snapshot->settings,
		 reply && *reply->boot ? reply->boot : NULL,
		 .is_unregistered =
			 reply && reply->unregistered && snapshot->scheduler->awaits_registration},
		.hold = is_chosen ? order_book_hold(request->book, listed->name) : NULL,
		.book_is_unreadable = request->book->is_unreadable,
		.may_power_up = work->power_ups < POWER_UP_LIMIT,
	};
	drain_record_load(&node->drain, index_find(&work->known_drains, listed->name));
	plan_make(node, &work->claims, request->only_for_orders);
	text_copy(node->first_reason, sizeof(node->first_reason), node->state.reason);

	/* An order's listing is older than the drain that the order has just made. */
	if (!request->dry_run && !request->only_for_orders && !(node->state.flags & NODE_OUT) &&
	    index_find(&work->with_reason, listed->name))
		last_reason_set(listed->name, NULL);
}

static void store_node(struct fleet_sync *work, const struct subject *node, bool is_chosen)
{
	const char *name = node->listed->name;

	if (is_chosen || index_find(&work->known_drains, name))
		drain_record_store(&node->drain, name, &work->drains);
	claims_add(&work->claims, node->listed->state, node->plan.claim);
}

static void append(struct subject ***nodes, size_t *count, struct subject *node)
{
	*nodes = array_grow(*nodes, *count, sizeof(struct subject *));
	(*nodes)[(*count)++] = node;
}

/* A subject is large, so only those that have work are kept. */
static void plan_chosen(struct fleet_sync *work, const struct snapshot_node *listed)
{
	struct subject *node = xrealloc(NULL, sizeof(*node));

	plan_node(work, listed, true, node);
	work->power_ups += node->plan.decision.action == ACTION_POWER_UP;
	if (work->request->untested &&
	    drain_calls_for_tests(&node->state, &node->plan.health, &work->snapshot->settings))
		strings_add(work->request->untested, listed->name);
	if (action_is_change(node->plan.decision.action) || plan_clears_reason(node)) {
		append(&work->pending, &work->pending_count, node);
	} else if (node->hold) {
		append(&work->held, &work->held_count, node);
	} else {
		store_node(work, node, true);
		free(node);
	}
}

static void finish(struct fleet_sync *work, struct subject **nodes, size_t count)
{
	if (!work->request->dry_run)
		copies_update(&work->applier, nodes, count);
	for (size_t i = 0; i < count; i++) {
		store_node(work, nodes[i], true);
		free(nodes[i]);
	}
	free(nodes);
}

/* Nodes that were not chosen still update the records, in case an admin has taken one over. */
static void plan_others(struct fleet_sync *work)
{
	const struct cluster_snapshot *snapshot = work->snapshot;
	bool *is_chosen = xcalloc(snapshot->states.count, sizeof(*is_chosen));
	struct subject other;

	FOR_EACH_IN(node, snapshot->nodes, snapshot->count)
		if (node->state)
			is_chosen[node->state - snapshot->states.items] = true;
	FOR_EACH(state, &snapshot->states) {
		const struct snapshot_node listed = {state->name, state};

		if (is_chosen[state - snapshot->states.items])
			continue;
		plan_node(work, &listed, false, &other);
		store_node(work, &other, false);
	}
	free(is_chosen);
}

/* The copies of holds can wait, so they come after all the drains. */
static void reconcile_nodes(struct fleet_sync *work)
{
	struct strings with_reason = {0};

	last_reason_list(&with_reason);
	FOR_EACH_STRING(name, &with_reason)
		index_add(&work->with_reason, name, (char *)name);
	FOR_EACH_IN(node, work->snapshot->nodes, work->snapshot->count)
		if (node->state)
			plan_chosen(work, node);
	apply_plans(&work->applier, work->pending, work->pending_count);
	finish(work, work->pending, work->pending_count);
	finish(work, work->held, work->held_count);
	plan_others(work);
	index_free(&work->with_reason);
	strings_free(&with_reason);
}

/* Without its record, a drain is only left to an admin.  So that stops no sync. */
static void reconcile_with_drains(struct fleet_sync *work)
{
	bool keeps_drains = drain_record_is_needed(work->snapshot->scheduler);
	struct records old = {0};
	struct error error;

	if (keeps_drains && store_read(DRAINS_NAME, &old, &error) < 0)
		log_message(LOG_WARNING, "%s", error.text);
	FOR_EACH(fields, &old)
		index_add(&work->known_drains, record_text(fields, "node"), fields);
	reconcile_nodes(work);
	if (!work->request->dry_run && !records_are_equal(&work->drains, &old) &&
	    store_write(DRAINS_NAME, &work->drains, &error) < 0)
		log_message(LOG_WARNING, "%s", error.text);
	index_free(&work->known_drains);
	records_free(&work->drains);
	records_free(&old);
}

int reconcile(const struct cluster_snapshot *snapshot, const struct reconcile_request *request,
	      struct error *error)
{
	if (!snapshot->scheduler->change)
		return held_list_update(snapshot, request, error);

	struct fleet_sync work = {snapshot, request, .applier = {request, &work.claims}};
	const struct applier *applier = &work.applier;
	int status = claims_load(&work.claims, snapshot, error);

	reconcile_with_drains(&work);
	if (status == 0 && !request->dry_run)
		status = claims_save(&work.claims, error);
	if (status == 0 && applier->failures)
		status = error_set(error, "%zu change%s failed%s", applier->failures,
				   text_plural(applier->failures),
				   applier_has_given_up(applier) ? ", so no more were tried" : "");
	claims_free(&work.claims);
	return status;
}
