/* Joins the scheduler's listing to the nodes' replies. */
#include "nodevet/census.h"

#include <stdlib.h>
#include <string.h>

#include "nodevet/hostlist.h"
#include "nodevet/text.h"

int census_list(struct census *census, const struct config *config, struct error *error)
{
	census->settings = config_scheduler(config);

	const struct scheduler *scheduler = scheduler_find(census->settings.type);
	if (!scheduler)
		return 0;
	if (scheduler->list(&census->settings, &census->states, error) < 0)
		return error_prefix(error, "cannot list the scheduler's nodes");
	census->scheduler = scheduler;
	for (size_t i = 0; i < census->states.count; i++)
		index_add(&census->states_by_name, census->states.items[i].name,
			  &census->states.items[i]);
	return 0;
}

static int choose_listed(struct census *census, const char *hostlist, struct error *error)
{
	if (!census->scheduler)
		return error_set(error, "%s with --nodes, or add a scheduler section to the config",
				 hostlist ? "name the nodes without wildcards" : "name the nodes");
	if (hostlist && hostlist_validate(hostlist, error) < 0)
		return error_prefix(error, "--nodes");
	for (size_t i = 0; i < census->states.count; i++)
		if (!hostlist || hostlist_contains(hostlist, census->states.items[i].name))
			strings_add(&census->names, census->states.items[i].name);
	if (!census->names.count)
		return error_set(error, "the scheduler lists no %snode", hostlist ? "such " : "");
	return 0;
}

int census_choose(struct census *census, const char *hostlist, struct error *error)
{
	if (!hostlist || strpbrk(hostlist, "*?"))
		return choose_listed(census, hostlist, error);
	if (hostlist_expand(hostlist, &census->names, error) < 0)
		return error_prefix(error, "--nodes");
	return 0;
}

int census_require_known(const struct census *census, struct error *error)
{
	for (size_t i = 0; i < census->names.count; i++)
		if (!index_find(&census->states_by_name, census->names.items[i]))
			return error_set(error, "the scheduler lists no node called %s",
					 census->names.items[i]);
	return 0;
}

/* Asking would only wait out the launcher's time-out. */
static bool is_switched_off(const struct node_state *state)
{
	return state && (state->flags & (NODE_POWERED_OFF | NODE_BUSY)) == NODE_POWERED_OFF;
}

int census_ask(struct census *census, const struct fleet_settings *settings,
	       fleet_progress *progress, struct error *error)
{
	struct strings awake = {0};

	strings_sort(&census->names);
	for (size_t i = 0; i < census->names.count; i++) {
		const char *name = census->names.items[i];
		const struct node_state *state = index_find(&census->states_by_name, name);

		if (i && strcmp(name, census->names.items[i - 1]) == 0)
			continue;
		*ARRAY_APPEND(census->nodes, census->count) = (struct member){name, state};
		if (!is_switched_off(state))
			strings_add(&awake, name);
	}

	int status = fleet_gather(settings, &awake, progress, &census->fleet, error);
	for (size_t i = 0; i < census->count; i++)
		census->nodes[i].answer = fleet_find(&census->fleet, census->nodes[i].name);
	strings_free(&awake);
	return status;
}

void census_free(struct census *census)
{
	free(census->nodes);
	free(census->states.items);
	index_free(&census->states_by_name);
	strings_free(&census->names);
	fleet_free(&census->fleet);
	*census = (struct census){0};
}

const struct reply *member_reply(const struct member *node)
{
	return node->answer && node->answer->contact == CONTACT_REPLIED ? &node->answer->reply
									: NULL;
}

bool state_is_our_drain(const struct node_state *state, const struct scheduler_settings *settings)
{
	return state->flags & NODE_DRAIN &&
	       (reason_is_hold(state->reason) || reason_is_ours(state->reason, settings));
}
