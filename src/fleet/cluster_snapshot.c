/* Joins the scheduler's node states with the nodes' replies. */
#include "nodevet/fleet/cluster_snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "nodevet/fleet/parts.h"
#include "nodevet/util/hostlist.h"

int snapshot_list(struct cluster_snapshot *snapshot, const struct config *config,
		  struct error *error)
{
	snapshot->settings = config_scheduler(config);

	const struct scheduler *scheduler = scheduler_find(snapshot->settings.type);
	if (!scheduler)
		return 0;
	if (scheduler->list(&snapshot->settings, &snapshot->states, error) < 0)
		return error_prefix(error, "cannot list the scheduler's nodes");
	snapshot->scheduler = scheduler;
	FOR_EACH(state, &snapshot->states)
		index_add(&snapshot->states_by_name, state->name, state);
	return 0;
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
	return status;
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
