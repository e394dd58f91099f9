/* Joins the scheduler's node states with the nodes' replies. */
#include "nodevet/fleet/cluster_snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "nodevet/fleet/known_nodes.h"
#include "nodevet/fleet/parts.h"
#include "nodevet/scheduler/polled.h"
#include "nodevet/util/hostlist.h"

static void index_states(struct cluster_snapshot *snapshot)
{
	index_free(&snapshot->states_by_name);
	FOR_EACH(state, &snapshot->states)
		index_add(&snapshot->states_by_name, state->name, state);
}

/* Gives a state with these flags to each known or chosen node that has none. */
static void add_unlisted(struct cluster_snapshot *snapshot, unsigned flags)
{
	struct strings names = {0};
	struct index seen = {0};

	FOR_EACH(state, &snapshot->states)
		strings_add(&names, state->name);
	known_nodes_list(&names);
	strings_add_all(&names, &snapshot->names);

	size_t listed = snapshot->states.count;
	for (size_t i = 0; i < names.count; i++) {
		if (index_add(&seen, names.items[i], names.items[i]) || i < listed)
			continue;

		struct node_state *state = polled_node_add(&snapshot->states, names.items[i]);
		if (state)
			state->flags |= flags;
	}
	index_free(&seen);
	strings_free(&names);
}

int snapshot_list(struct cluster_snapshot *snapshot, const struct config *config,
		  struct error *error)
{
	snapshot->settings = config_scheduler(config);

	const struct scheduler *scheduler = scheduler_named(snapshot->settings.type);
	if (!scheduler || !scheduler->list)
		return 0;
	if (scheduler->list(&snapshot->settings, &snapshot->states, error) < 0)
		return error_prefix(error, "cannot list the scheduler's nodes");
	snapshot->scheduler = scheduler;
	if (scheduler->omits_dead_nodes)
		add_unlisted(snapshot, NODE_NOT_RESPONDING);
	index_states(snapshot);
	return 0;
}

void snapshot_list_named(struct cluster_snapshot *snapshot)
{
	snapshot->scheduler = scheduler_named(snapshot->settings.type);
	snapshot->has_only_names = true;
	snapshot->states.count = 0;
	add_unlisted(snapshot, 0);
	index_states(snapshot);
}

static int choose_listed(struct cluster_snapshot *snapshot, const char *hostlist,
			 struct error *error)
{
	const struct scheduler *named = scheduler_named(snapshot->settings.type);
	const char *advice = hostlist ? "name the nodes without wildcards" : "name the nodes";

	if (!snapshot->scheduler && named && !named->list)
		return error_set(error, "%s with --nodes, since nodevet cannot list those of %s",
				 advice, named->title);
	if (!snapshot->scheduler && !snapshot->states.count)
		return error_set(error, "%s with --nodes, or add a scheduler section to the config",
				 advice);
	if (hostlist && hostlist_validate(hostlist, error) < 0)
		return error_prefix(error, "--nodes");
	FOR_EACH(state, &snapshot->states)
		if (!hostlist || hostlist_contains(hostlist, state->name))
			strings_add(&snapshot->names, state->name);
	if (!snapshot->names.count)
		return error_set(error, "the scheduler lists no %snode", hostlist ? "such " : "");
	return 0;
}

int snapshot_choose(struct cluster_snapshot *snapshot, const char *hostlist, struct error *error)
{
	if (!hostlist || strpbrk(hostlist, "*?"))
		return choose_listed(snapshot, hostlist, error);
	if (hostlist_expand(hostlist, &snapshot->names, error) < 0)
		return error_prefix(error, "--nodes");
	return 0;
}

int snapshot_require_known(const struct cluster_snapshot *snapshot, struct error *error)
{
	FOR_EACH_STRING(name, &snapshot->names)
		if (!index_find(&snapshot->states_by_name, name))
			return error_set(error, "the scheduler lists no node called %s", name);
	return 0;
}

/* Asking such a node would only wait for the launcher's timeout. */
static bool is_switched_off(const struct node_state *state)
{
	return state && (state->flags & (NODE_POWERED_OFF | NODE_BUSY)) == NODE_POWERED_OFF;
}

static bool polls_gates(const struct cluster_snapshot *snapshot)
{
	return snapshot->scheduler && !snapshot->scheduler->change;
}

/* Only the listing shows whether a gate's answer reaches the scheduler. */
static void find_who_tells(struct cluster_snapshot *snapshot)
{
	FOR_EACH_IN(asked, snapshot->fleet.nodes, snapshot->fleet.count) {
		const struct node_state *state = index_find(&snapshot->states_by_name, asked->name);

		asked->reply.tells_scheduler &= state && !(state->flags & NODE_DRAIN_HIDDEN);
	}
}

int snapshot_ask(struct cluster_snapshot *snapshot, const struct fleet_settings *settings,
		 fleet_progress *progress, struct error *error)
{
	strings_sort(&snapshot->names);
	for (size_t i = 0; i < snapshot->names.count; i++) {
		const char *name = snapshot->names.items[i];
		const struct node_state *state = index_find(&snapshot->states_by_name, name);

		if (i && strcmp(name, snapshot->names.items[i - 1]) == 0)
			continue;
		*ARRAY_APPEND(snapshot->nodes, snapshot->count) =
			(struct snapshot_node){name, state};
		if (!is_switched_off(state) && !index_find(&snapshot->spared, name))
			strings_add(&snapshot->fleet.names, name);
	}

	int status = fleet_gather(settings, progress, &snapshot->fleet, error);
	FOR_EACH_IN(node, snapshot->nodes, snapshot->count)
		node->asked = fleet_find(&snapshot->fleet, node->name);
	if (status == 0 && !settings->question)
		parts_compare_with_last_boot(snapshot, settings, settings->rescue);
	if (polls_gates(snapshot))
		find_who_tells(snapshot);
	snapshot_follow_gates(snapshot);
	return status;
}

static void follow_gate(const struct scheduler *scheduler, struct node_state *state,
			const struct reply *reply)
{
	const struct result_header header = {reply->verdict, *reply->reason ? reply->reason : NULL,
					     .kept_out = reply->kept_out};

	/* A server that has just restarted also omits the nodes that are alive. */
	if (scheduler->omits_dead_nodes)
		state->flags &= ~(unsigned)NODE_NOT_RESPONDING;
	polled_node_set_answer(state, result_why_closed(&header));
}

void snapshot_follow_gates(struct cluster_snapshot *snapshot)
{
	if (!polls_gates(snapshot))
		return;
	FOR_EACH_IN(asked, snapshot->fleet.nodes, snapshot->fleet.count) {
		struct node_state *state = index_find(&snapshot->states_by_name, asked->name);

		if (state && asked->contact == CONTACT_REPLIED)
			follow_gate(snapshot->scheduler, state, &asked->reply);
	}
}

void snapshot_free(struct cluster_snapshot *snapshot)
{
	free(snapshot->nodes);
	free(snapshot->states.items);
	index_free(&snapshot->states_by_name);
	strings_free(&snapshot->names);
	index_free(&snapshot->spared);
	fleet_free(&snapshot->fleet);
	*snapshot = (struct cluster_snapshot){0};
}

const struct reply *snapshot_reply(const struct snapshot_node *node)
{
	return node->asked && node->asked->contact == CONTACT_REPLIED ? &node->asked->reply : NULL;
}

bool state_is_our_drain(const struct node_state *state, const struct scheduler_settings *settings)
{
	return state->flags & NODE_DRAIN &&
	       (reason_is_hold(state->reason) || reason_is_ours(state->reason, settings));
}
