/* Keeps the file fleet-parts, which has a record for each diskless node. */
#include "nodevet/fleet/parts.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/report/parcel.h"
#include "nodevet/state/history.h"
#include "nodevet/state/lock.h"
#include "nodevet/state/store.h"
#include "nodevet/util/clock.h"

#define FILE_NAME "fleet-parts"

/* The nodes that are to be told the same counts. */
struct batch {
	char *counts;
	struct fleet nodes;
};

struct batches {
	struct batch *items;
	size_t count;
};

static bool counts_parts(const struct snapshot_node *node)
{
	return snapshot_reply(node) && snapshot_reply(node)->machine;
}

static void add_to_batch(struct batches *batches, const struct pairs *had, const char *node)
{
	struct buffer counts = {0};
	struct batch *batch = NULL;

	part_counts_format(had, PART_COUNTS_LIMIT, &counts);
	FOR_EACH(each, batches)
		if (strcmp(each->counts, buffer_text(&counts)) == 0)
			batch = each;
	if (!batch) {
		batch = ARRAY_APPEND(batches->items, batches->count);
		*batch = (struct batch){xstrdup(buffer_text(&counts))};
	}
	strings_add(&batch->nodes.names, node);
	buffer_free(&counts);
}

/* A count that the reply lacks may be that of a check which has yet to run. */
static bool covers(const struct reply *reply, const struct pairs *had)
{
	struct pairs listed = {0};
	bool has_all = true;

	part_counts_add(&listed, reply->parts_had);
	part_counts_add(&listed, reply->parts_open);
	FOR_EACH(count, had)
		has_all &= pairs_get(&listed, count->name) != NULL;
	pairs_free(&listed);
	return has_all || reply->releases;
}

/* Within one boot the node's own word counts, since it knows why a number has fallen. */
static void review(const struct snapshot_node *node, struct pairs *record, struct batches *batches)
{
	const struct reply *reply = snapshot_reply(node);
	struct pairs had = {0};

	if (strcmp(record_text(record, "machine"), reply->machine) == 0 &&
	    strcmp(record_text(record, "boot"), reply->boot) != 0)
		part_counts_add(&had, record_text(record, "had"));
	if (node->state)
		drain_add_part_counts(node->state, &had);
	if (part_counts_fall_short(reply->parts_open, &had)) {
		add_to_batch(batches, &had, node->name);
	} else if (covers(reply, &had)) {
		pairs_set(record, "machine", reply->machine);
		pairs_set(record, "boot", reply->boot);
		pairs_set(record, "had", reply->parts_had ? reply->parts_had : "");
	}
	pairs_free(&had);
}

/* Leaves out the nodes that the scheduler no longer lists. */
static void review_all(const struct cluster_snapshot *snapshot, const struct records *stored,
		       struct records *now, struct batches *batches)
{
	struct index known = {0};
	struct index by_name = {0};

	FOR_EACH(record, stored) {
		const char *name = record_text(record, "node");

		if (snapshot->states.count && !index_find(&snapshot->states_by_name, name))
			continue;
		index_add(&known, name, record);
		pairs_add_missing(records_add(now, "node", name), record);
	}
	FOR_EACH_IN(node, snapshot->nodes, snapshot->count)
		if (counts_parts(node) && !index_find(&known, node->name))
			records_add(now, "node", node->name);
	FOR_EACH(record, now)
		index_add(&by_name, record_text(record, "node"), record);
	FOR_EACH_IN(node, snapshot->nodes, snapshot->count)
		if (counts_parts(node))
			review(node, index_find(&by_name, node->name), batches);
	index_free(&by_name);
	index_free(&known);
}

static void tell(struct batch *batch, struct fleet *asked, struct fleet_settings settings)
{
	struct fleet_question question = {0};
	struct buffer contents = {0};
	struct error ignored;

	buffer_add_text(&contents, batch->counts);
	strings_add(&question.words, "parts");
	parcel_make_words(&contents, false, &question.last_words);
	settings.question = &question;
	settings.rescue = false;
	fleet_gather(&settings, NULL, &batch->nodes, &ignored);
	FOR_EACH_IN(answer, batch->nodes.nodes, batch->nodes.count) {
		struct fleet_node *node = fleet_find(asked, answer->name);

		if (answer->contact != CONTACT_REPLIED) {
			log_message(LOG_WARNING, "cannot tell %s which parts it had: %s",
				    node->name, answer->error);
			continue;
		}
		SWAP(struct reply, node->reply, answer->reply);
		node->replied_ms = answer->replied_ms;
	}
	fleet_question_free(&question);
	buffer_free(&contents);
}

/* Drains wait for this, so no batch starts after one time-out.  The first one varies. */
static void tell_all(struct batches *batches, struct fleet *asked,
		     const struct fleet_settings *settings)
{
	int64_t start_ms = clock_now_ms();

	for (size_t i = 0; i < batches->count && clock_now_ms() - start_ms < settings->timeout_ms;
	     i++)
		tell(&batches->items[((size_t)start_ms + i) % batches->count], asked, *settings);
}

/* A file that cannot be read is not replaced, and a drain's reason still counts. */
static void review_and_store(const struct cluster_snapshot *snapshot, bool may_store,
			     struct batches *batches)
{
	struct records stored = {0};
	struct records now = {0};
	struct error error;
	int lock = may_store ? lock_take(FILE_NAME, DISK_WAIT_MS, NULL, &error) : -1;
	int status = store_read_cached(FILE_NAME, &stored, &error);

	review_all(snapshot, &stored, &now, batches);
	if (may_store && status == 0 && !records_are_equal(&stored, &now))
		status = lock < 0 ? -1 : store_write(FILE_NAME, &now, &error);
	if (may_store && status < 0)
		log_message(LOG_ERR, "cannot remember the nodes' parts: %s", error.text);
	if (lock >= 0)
		close(lock);
	records_free(&now);
	records_free(&stored);
}

void parts_compare_with_last_boot(struct cluster_snapshot *snapshot,
				  const struct fleet_settings *settings, bool may_act)
{
	struct batches batches = {0};
	bool any_counts = false;

	FOR_EACH_IN(node, snapshot->nodes, snapshot->count)
		any_counts |= counts_parts(node);
	if (!any_counts)
		return;
	review_and_store(snapshot, may_act, &batches);
	FOR_EACH(batch, &batches)
		FOR_EACH_STRING(name, &batch->nodes.names)
			fleet_find(&snapshot->fleet, name)->reply.releases = false;
	if (may_act)
		tell_all(&batches, &snapshot->fleet, settings);
	FOR_EACH(batch, &batches) {
		free(batch->counts);
		fleet_free(&batch->nodes);
	}
	free(batches.items);
}
