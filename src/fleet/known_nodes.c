/* Keeps the file of known nodes.  It counts in days, so a healthy cluster changes it once a day. */
#include "nodevet/fleet/known_nodes.h"

#include "nodevet/state/history.h"
#include "nodevet/state/store.h"
#include "nodevet/util/clock.h"

#define STORE_NAME "fleet-nodes"
#define KEEP_DAYS 30

static int64_t today(void)
{
	return clock_wall_ms() / DAY_MS;
}

static bool is_recent(const struct pairs *node)
{
	return today() - record_number(node, "day") <= KEEP_DAYS;
}

void known_nodes_list(struct strings *names)
{
	struct records stored = {0};
	struct error error;

	if (store_read(STORE_NAME, &stored, &error) < 0)
		log_message(LOG_WARNING, "%s", error.text);
	FOR_EACH(node, &stored)
		if (is_recent(node))
			strings_add(names, record_text(node, "node"));
	records_free(&stored);
}

static bool is_alive(const struct cluster_snapshot *snapshot, const struct node_state *state)
{
	const struct fleet_node *asked = fleet_find(&snapshot->fleet, state->name);

	return (asked && asked->contact == CONTACT_REPLIED) ||
	       !(snapshot->has_only_names || state->flags & NODE_NOT_RESPONDING);
}

void known_nodes_update(const struct cluster_snapshot *snapshot)
{
	struct records stored = {0};
	struct records next = {0};
	struct index by_name = {0};
	struct error error;

	store_read(STORE_NAME, &stored, &error);
	FOR_EACH(node, &stored)
		index_add(&by_name, record_text(node, "node"), node);
	FOR_EACH(state, &snapshot->states) {
		const struct pairs *last = index_find(&by_name, state->name);
		int64_t day = is_alive(snapshot, state) ? today() : record_number(last, "day");

		if (day)
			record_set_number(records_add(&next, "node", state->name), "day", day);
	}
	if (!records_are_equal(&next, &stored) && store_write(STORE_NAME, &next, &error) < 0)
		log_message(LOG_WARNING, "%s", error.text);
	index_free(&by_name);
	records_free(&next);
	records_free(&stored);
}
