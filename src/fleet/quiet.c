/* Keeps the list of quiet nodes.  Its first record is the clock of the turns. */
#include "nodevet/fleet/quiet.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/scheduler/news_signal.h"
#include "nodevet/state/history.h"
#include "nodevet/state/lock.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/text.h"

#define LIST_NAME "fleet-quiet"
#define LOCK_WAIT_MS (5 * SECOND_MS)

/* The clock of the turns may always advance this much, however short the last pause was. */
#define FREE_STEP_MS (5 * MINUTE_MS)

/*
 * A quiet node had been up for 10 minutes at its last reply.  So a boot time this close to that
 * reply is of a later boot, even though the scheduler's clock may differ from ours.
 */
#define BOOT_MARGIN_MS (5 * MINUTE_MS)

/* These come and go with the jobs. */
#define JOB_FLAGS (NODE_BUSY | NODE_COMPLETING)

static void read_list(struct records *records)
{
	struct path path;

	records_read_trusted(LIST_NAME, path_in_state(&path, LIST_NAME), records);
}

/* An old list could spare a node that is no longer quiet, so one that cannot be replaced goes. */
static void write_list(const struct records *records, int lock)
{
	struct buffer text = {0};
	struct path path;

	path_in_state(&path, LIST_NAME);
	records_format(LIST_NAME, records, &text);
	if (lock < 0 || file_replace(path.text, &text, 0600, FILE_VOLATILE) < 0) {
		log_message(LOG_WARNING, "cannot write %s: %m", path.text);
		unlink(path.text);
	}
	if (lock >= 0)
		close(lock);
	buffer_free(&text);
}

void quiet_load(struct quiet_nodes *quiet)
{
	read_list(&quiet->stored);

	const struct pairs *clock = quiet->stored.count ? quiet->stored.items : NULL;
	int64_t synced_ms = record_number(clock, "synced_ms");
	if (strcmp(record_text(clock, "boot"), clock_boot_id()) != 0 || synced_ms <= 0 ||
	    synced_ms > clock_now_ms())
		return;
	quiet->synced_ms = synced_ms;
	quiet->pause_ms = MIN(MAX(record_number(clock, "pause_ms"), 0), HOUR_MS);
	quiet->turn_ms = MAX(record_number(clock, "turn_ms"), 0) % HOUR_MS;
	FOR_EACH(record, &quiet->stored)
		index_add(&quiet->by_name, record_text(record, "node"), record);
}

static int64_t hash_state(const struct node_state *state)
{
	uint64_t hash = text_hash(state->reason, strlen(state->reason));

	hash = 31 * hash + text_hash(state->comment, strlen(state->comment));
	hash = 31 * hash + state->comment_is_spare;
	hash = 31 * hash + (uint64_t)state->reason_wall_ms;
	return (int64_t)((31 * hash + (state->flags & ~(unsigned)JOB_FLAGS)) >> 1);
}

static bool is_unchanged(const struct quiet_nodes *quiet, const struct node_state *state)
{
	const struct pairs *record = index_find(&quiet->by_name, state->name);

	return record && !pairs_get(record, "rebooted") && !state->has_news_signal &&
	       record_number(record, "state") == hash_state(state);
}

/* A node that has an order must be asked, since a reboot may have wiped it. */
static bool has_orders(struct order_book *book, const char *node)
{
	const struct node_orders *orders = order_book_node(book, node);

	FOR_EACH(booked, orders)
		if (booked->is_pending || order_is_in_force(&booked->order) ||
		    (booked->order.kind == ORDER_HOLD && !booked->is_told))
			return true;
	return book->is_unreadable;
}

/*
 * The step is the time since the last sync, so any period gives each node one turn an hour.  After
 * an unusual pause it is less, or every node would have its turn at once.
 */
static void advance_turns(struct quiet_nodes *quiet)
{
	int64_t now_ms = clock_now_ms();
	int64_t pause_ms = quiet->synced_ms ? now_ms - quiet->synced_ms : 0;
	int64_t limit_ms = quiet->pause_ms ? MAX(2 * quiet->pause_ms, FREE_STEP_MS) : HOUR_MS;

	quiet->turn_ms += MIN(pause_ms, limit_ms);
	quiet->pause_ms = pause_ms;
	quiet->synced_ms = now_ms;
}

/* A node knows only that its gate has been called, and not whether that will go on. */
static struct cluster_wiring read_wiring(const struct cluster_snapshot *snapshot)
{
	const struct scheduler *scheduler = snapshot->scheduler;

	return scheduler->read_wiring ? scheduler->read_wiring(&snapshot->settings)
				      : (struct cluster_wiring){.is_complete = true};
}

/* Whether the node's last reply vouched for each script that is the site's own. */
static bool has_site_scripts(const struct quiet_nodes *quiet, const char *node, unsigned needed)
{
	return !(needed & ~record_number(index_find(&quiet->by_name, node), "site_scripts"));
}

/* Marks the node's record if it has booted since its last reply. */
static void note_boot(void *by_name, const char *node, int64_t booted_ms)
{
	struct pairs *record = index_find(by_name, node);

	if (record && booted_ms + BOOT_MARGIN_MS > record_number(record, "replied_ms"))
		pairs_set(record, "rebooted", "1");
}

/* A quick reboot may change no node's state.  Returns false if the scheduler does not answer. */
static bool note_boots(struct quiet_nodes *quiet, const struct cluster_snapshot *snapshot)
{
	const struct scheduler *scheduler = snapshot->scheduler;
	struct error error;

	if (!scheduler->list_boots ||
	    scheduler->list_boots(&snapshot->settings, note_boot, &quiet->by_name, &error) == 0)
		return true;
	log_message(LOG_WARNING, "cannot list the boot times, so every node is asked: %s",
		    error.text);
	return false;
}

void quiet_spare(struct quiet_nodes *quiet, struct order_book *book,
		 struct cluster_snapshot *snapshot)
{
	int64_t last_turn_ms = quiet->turn_ms;

	advance_turns(quiet);

	/* After so long a pause, a node may have given its signal up. */
	if (quiet->pause_ms >= NEWS_SIGNAL_LIMIT_MS || quiet->stored.count <= 1)
		return;

	struct cluster_wiring wiring = read_wiring(snapshot);
	if (!wiring.is_complete || !note_boots(quiet, snapshot))
		return;
	FOR_EACH(state, &snapshot->states) {
		if (!is_unchanged(quiet, state) || has_orders(book, state->name) ||
		    !has_site_scripts(quiet, state->name, wiring.site_scripts))
			continue;
		if (clock_period(quiet->turn_ms, HOUR_MS, state->name) ==
		    clock_period(last_turn_ms, HOUR_MS, state->name))
			index_add(&snapshot->spared, state->name, state);
		else
			quiet->turns++;
	}
}

static bool is_plainly_in_service(const struct node_state *state,
				  const struct scheduler_settings *settings)
{
	return !(state->flags & ~(unsigned)(JOB_FLAGS | NODE_MAINTENANCE)) &&
	       !state->has_old_reason && !state->has_news_signal &&
	       !reason_is_nodevets(state->reason, settings);
}

/* A node with no disk to keep its news on must be able to signal. */
static bool is_quiet(const struct quiet_nodes *quiet, const struct cluster_snapshot *snapshot,
		     const struct node_state *state)
{
	const struct fleet_node *asked = fleet_find(&snapshot->fleet, state->name);

	if (!asked)
		return is_unchanged(quiet, state);
	return reply_is_quiet(&asked->reply) && is_plainly_in_service(state, &snapshot->settings) &&
	       (!asked->reply.diskless || news_signal_is_possible(snapshot->scheduler, state));
}

static void add_node(struct records *records, const struct quiet_nodes *quiet,
		     const struct cluster_snapshot *snapshot, const struct node_state *state)
{
	const struct fleet_node *asked = fleet_find(&snapshot->fleet, state->name);
	const struct pairs *old = index_find(&quiet->by_name, state->name);
	struct pairs *record = records_add(records, "node", state->name);

	record_set_number(record, "state", hash_state(state));
	record_set_number(record, "replied_ms",
			  asked ? asked->replied_ms : record_number(old, "replied_ms"));
	record_set_number(record, "site_scripts",
			  asked ? asked->reply.site_scripts : record_number(old, "site_scripts"));
}

void quiet_save(const struct quiet_nodes *quiet, const struct cluster_snapshot *snapshot)
{
	struct records records = {0};
	struct pairs *clock = records_add(&records, "boot", clock_boot_id());

	record_set_number(clock, "synced_ms", quiet->synced_ms);
	record_set_number(clock, "pause_ms", quiet->pause_ms);
	record_set_number(clock, "turn_ms", quiet->turn_ms);
	FOR_EACH(state, &snapshot->states)
		if (is_quiet(quiet, snapshot, state))
			add_node(&records, quiet, snapshot, state);
	write_list(&records, lock_take(LIST_NAME, LOCK_WAIT_MS, NULL, NULL));
	records_free(&records);
}

void quiet_forget(const struct strings *nodes)
{
	struct records records = {0};
	struct index forgotten = {0};
	size_t kept = 0;

	if (nodes && !nodes->count)
		return;
	for (size_t i = 0; nodes && i < nodes->count; i++)
		index_add(&forgotten, nodes->items[i], nodes->items[i]);

	int lock = lock_take(LIST_NAME, LOCK_WAIT_MS, NULL, NULL);
	read_list(&records);
	FOR_EACH(record, &records) {
		const char *node = pairs_get(record, "node");

		if (node && (!nodes || index_find(&forgotten, node)))
			pairs_free(record);
		else
			records.items[kept++] = *record;
	}
	records.count = kept;
	write_list(&records, lock);
	records_free(&records);
	index_free(&forgotten);
}

void quiet_free(struct quiet_nodes *quiet)
{
	index_free(&quiet->by_name);
	records_free(&quiet->stored);
}
