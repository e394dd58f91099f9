/* nodevet fleet sync: drains, releases and labels the nodes, and updates the record. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fleet.h"
#include "fleet_sync_print.h"
#include "fleet_sync_record.h"
#include "nodevet/fleet/known_nodes.h"
#include "nodevet/fleet/placement.h"
#include "nodevet/fleet/quiet.h"
#include "nodevet/fleet/reconcile.h"
#include "nodevet/fleet/tests.h"
#include "nodevet/state/history.h"
#include "nodevet/state/lock.h"
#include "nodevet/util/clock.h"
#include "rollout.h"

/* If so many quiet nodes have their turn, and no node replies, the launcher is at fault. */
#define LAUNCHER_WITNESSES 3

/* Returns how many orders failed to arrive. */
static size_t deliver(struct order_book *book, const struct config *config,
		      struct cluster_snapshot *snapshot, struct sync_output *output)
{
	const struct fleet_settings settings = fleet_settings(config);
	size_t failures = 0;

	orders_compare(book, snapshot);
	orders_deliver(book, snapshot, &settings);
	snapshot_follow_gates(snapshot);
	FOR_EACH_IN(node, snapshot->nodes, snapshot->count) {
		const struct node_orders *orders = order_book_node(book, node->name);

		FOR_EACH(booked, orders)
			failures += sync_print_delivery(output, node->name, booked);
	}
	return failures;
}

/* Keeps an upgraded node from going back into its old group.  label_all() reports a failure. */
static void label_before_releases(void *context)
{
	struct sync_output *output = context;
	const struct placement_request request = {false, sync_print_labels, output,
						  .only_out = true};
	struct error ignored;

	placement_sync(output->snapshot, &request, &ignored);
}

/* The nodes stay drained whatever happens, and the next sync tries again. */
static void start_tests(const struct config *config, const struct strings *nodes)
{
	const struct fleet_settings settings = fleet_settings(config);
	struct error error;

	if (fleet_start_tests(&settings, nodes, "drain", &error) < 0)
		cli_complain(error.text);
}

static int apply(struct sync_output *output, const struct config *config, struct order_book *book,
		 struct cluster_snapshot *snapshot, struct error *error)
{
	struct strings untested = {0};
	const struct reconcile_request request = {output->dry_run,
						  sync_print_change,
						  output,
						  book,
						  .before_releases = label_before_releases,
						  .untested = &untested};
	struct error book_error;

	/* Orders come before drains, so that a node that has lost a silence is not drained. */
	size_t undelivered = deliver(book, config, snapshot, output);
	int status = reconcile(snapshot, &request, error);

	if (order_book_save(book, &book_error) < 0) {
		log_message(LOG_ERR, "%s", book_error.text);
		status = status < 0 ? -1 : error_set(error, "%s", book_error.text);
	}
	if (untested.count && !output->dry_run)
		start_tests(config, &untested);
	strings_free(&untested);
	if (status == 0 && undelivered)
		return error_set(error, "not every order was delivered");
	return status;
}

/* Whether it means a broken launcher if no node replies.  Those that were asked may all be dead. */
static bool expects_a_reply(const struct cluster_snapshot *snapshot,
			    const struct quiet_nodes *quiet)
{
	return !snapshot->spared.count || quiet->turns >= LAUNCHER_WITNESSES;
}

/* Sets output->snapshot once the nodes have been asked. */
static int ask_and_apply(const struct invocation *call, const struct config *config,
			 struct cluster_snapshot *snapshot, struct sync_output *output,
			 struct error *error)
{
	struct order_book book = {0};
	struct quiet_nodes quiet = {0};

	if (cli_fleet_choose(call, snapshot, error) < 0)
		return -1;
	if (!snapshot->scheduler)
		snapshot_list_named(snapshot);
	if (snapshot_require_known(snapshot, error) < 0)
		return -1;
	order_book_load(&book, output->dry_run);
	quiet_load(&quiet);
	if (!output->dry_run && !cli_flag(call, "nodes"))
		quiet_spare(&quiet, &book, snapshot);

	int status = cli_fleet_ask(config, !output->dry_run, snapshot, error);
	if (status == 0) {
		output->snapshot = snapshot;
		output->changes = call->format == FORMAT_JSON ? json_array() : NULL;
		if (!output->dry_run)
			quiet_save(&quiet, snapshot);
		if (!output->dry_run && !snapshot->scheduler->change)
			known_nodes_update(snapshot);
		status = apply(output, config, &book, snapshot, error);
	}
	if (status == 0 && expects_a_reply(snapshot, &quiet))
		status = fleet_require_a_reply(&snapshot->fleet, error);
	quiet_free(&quiet);
	order_book_free(&book);
	return status;
}

/*
 * A node that tells the scheduler itself also sets its own labels.  So if it lacked them, the
 * scheduler has lost them, and those of the nodes that were spared too.
 */
static void note_labels(void *context, const char *node, const char *labels)
{
	struct sync_output *output = context;
	const struct fleet_node *asked = fleet_find(&output->snapshot->fleet, node);

	output->labels_were_lost |= asked && asked->reply.tells_scheduler;
	sync_print_labels(output, node, labels);
}

/*
 * Labelling a large cluster can take minutes, so it has a lock of its own, and no drain waits for
 * it.  A sync that finds the lock taken leaves the labels to the one that has it.
 */
static int label_all(struct sync_output *output, struct error *error)
{
	const struct placement_request request = {output->dry_run, note_labels, output};

	if (output->dry_run || !placement_is_used(&output->snapshot->fleet))
		return placement_sync(output->snapshot, &request, error);

	int lock = lock_take("fleet-labels", 0, NULL, error);
	if (lock < 0)
		return errno == EWOULDBLOCK ? 0 : -1;

	int status = placement_sync(output->snapshot, &request, error);
	close(lock);
	if (output->labels_were_lost && output->snapshot->spared.count)
		quiet_forget(NULL);
	return status;
}

/* Sets the labels, and ends the output.  `status` and `error` are those of the sync so far. */
static int finish(struct sync_output *output, int status, struct error *error)
{
	struct error label_error;

	if (label_all(output, &label_error) < 0 && status == 0)
		status = error_set(error, "%s", label_error.text);
	sync_print_end(output, status == 0);
	return status;
}

/* Makes a later part's error the sync's own, and prints the one that it replaces. */
static int add_failure(int status, struct error *error, const struct error *later)
{
	log_message(LOG_ERR, "%s", later->text);
	if (status < 0)
		cli_complain(error->text);
	return error_set(error, "%s", later->text);
}

/* Where each node closes itself, named nodes still get their orders while the server is down. */
static bool can_go_on_unlisted(const struct invocation *call, const struct config *config)
{
	FOR_EACH(flag, &call->flags)
		if (strcmp(flag->name, "nodes") == 0 && strpbrk(flag->value, "*?"))
			return false;
	return cli_flag(call, "nodes") && !scheduler_find(config_scheduler(config).type);
}

static int sync_fleet(const struct invocation *call, const struct config *config,
		      struct cluster_snapshot *snapshot, struct error *error)
{
	bool dry_run = cli_flag(call, "dry-run");

	if (!scheduler_named(config_scheduler(config).type))
		return scheduler_is_needed(config_scheduler(config).type, "fleet sync", error);
	int lock = dry_run ? -1 : reconcile_lock(0, error);
	if (!dry_run && lock < 0)
		return -1;

	int64_t listed_ms = clock_wall_ms();
	bool is_listed = snapshot_list(snapshot, config, error) == 0;
	bool goes_on = is_listed || can_go_on_unlisted(call, config);
	struct sync_output output = {.dry_run = dry_run};
	struct error later = is_listed ? (struct error){0} : *error;
	int status = goes_on ? ask_and_apply(call, config, snapshot, &output, error) : -1;

	if (goes_on && !is_listed)
		status = add_failure(status, error, &later);
	if (lock >= 0)
		close(lock);
	fflush(stdout);
	if (!goes_on && !dry_run && sync_record_unlisted(call, config, snapshot, error, &later) < 0)
		return add_failure(status, error, &later);
	if (!output.snapshot)
		return -1;

	/* Before the labels, which take so long that a later sync could store its news first. */
	if (!dry_run && sync_record(config, snapshot, listed_ms, &later) < 0)
		status = add_failure(status, error, &later);

	/* After the record, since a reboot wipes the node's history and its evidence. */
	if (cli_remedy(config, snapshot, dry_run, sync_print_remedy, &output, &later) < 0)
		status = add_failure(status, error, &later);
	return finish(&output, status, error);
}

static int run(const struct invocation *call, struct error *error)
{
	return cli_fleet_run(sync_fleet, call, error);
}

const struct command fleet_sync_command = {
	.name = "fleet sync",
	.help = fleet_sync_help,
	.flags = FLAGS(NODES_FLAG, {"dry-run", NULL, "only say what would change"}),
	.takes = TAKES_CONFIG | TAKES_FORMAT,
	.run = run,
};
