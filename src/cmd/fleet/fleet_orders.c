/* nodevet fleet hold, release, silence and clear: the node's commands, from the head node. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/orders.h"
#include "fleet.h"
#include "nodevet/fleet/parts.h"
#include "nodevet/fleet/reconcile.h"
#include "nodevet/runner/runner.h"
#include "nodevet/scheduler/change.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/hostlist.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define LOCK_WAIT_MS (10 * MINUTE_MS)

#define REQUIRED_NODES_FLAG \
	{ \
		"nodes", "HOSTLIST", "the nodes; this is required", .repeats = true \
	}

/* The nodes of one line of the output. */
struct outcome {
	char *before;
	char *after;
	struct strings nodes;
};

struct work {
	struct order order;
	struct cluster_snapshot *snapshot;
	struct order_book book;
	struct outcome *outcomes;
	size_t outcome_count;
	bool has_failed;
};

static void add_outcome(struct work *work, const char *before, const char *node, const char *after)
{
	FOR_EACH_IN(outcome, work->outcomes, work->outcome_count) {
		if (strcmp(outcome->before, before) == 0 && strcmp(outcome->after, after) == 0) {
			strings_add(&outcome->nodes, node);
			return;
		}
	}
	*ARRAY_APPEND(work->outcomes, work->outcome_count) =
		(struct outcome){xstrdup(before), xstrdup(after)};
	strings_add(&work->outcomes[work->outcome_count - 1].nodes, node);
}

static void print_outcomes(struct work *work)
{
	FOR_EACH_IN(outcome, work->outcomes, work->outcome_count) {
		char *hostlist = hostlist_fold(&outcome->nodes);

		terminal_line(stdout, "%s %s%s%s", outcome->before, hostlist,
			      *outcome->after ? ": " : "", outcome->after);
		free(hostlist);
		free(outcome->before);
		free(outcome->after);
		strings_free(&outcome->nodes);
	}
	free(work->outcomes);
	work->outcomes = NULL;
	work->outcome_count = 0;
	fflush(stdout);
}

static void note_change(void *context, const struct change *change)
{
	const struct action_words *words = action_words(change->action);

	add_outcome(context, change->failure ? TEXT("cannot %s", words->verb) : words->past,
		    change->node, change->failure ? change->failure : change->text);
}

static void fail(struct work *work, const struct error *error)
{
	work->has_failed = true;
	cli_complain(error->text);
}

static void tell_scheduler(struct work *work, const struct cluster_snapshot *snapshot)
{
	const struct reconcile_request request = {false, note_change, work, &work->book,
						  .only_for_orders = true};
	struct error error;
	int status = snapshot->scheduler ? reconcile(snapshot, &request, &error) : 0;

	print_outcomes(work);
	if (status < 0)
		fail(work, &error);
}

/* No job may start while the launcher waits for a dead node. */
static void drain_before_asking(struct work *work)
{
	struct cluster_snapshot unasked = *work->snapshot;

	FOR_EACH_STRING(name, &unasked.names)
		*ARRAY_APPEND(unasked.nodes, unasked.count) =
			(struct snapshot_node){name, index_find(&unasked.states_by_name, name)};
	tell_scheduler(work, &unasked);
	free(unasked.nodes);
}

/* Ends each silence that the id covers.  A node that is silent may have one that is not booked. */
static void end_silences(struct work *work, const struct snapshot_node *node)
{
	struct node_orders *orders = order_book_node(&work->book, node->name);
	const struct reply *reply = snapshot_reply(node);
	struct order end = work->order;
	bool found = false;

	for (size_t i = 0; i < orders->count; i++) {
		const struct booked_order *booked = &orders->items[i];
		const char *check = booked->order.check;

		if (booked->is_dropped || booked->order.kind != ORDER_SILENCE ||
		    !order_is_in_force(&booked->order) ||
		    !(check_id_matches(work->order.check, check) ||
		      strcmp(work->order.check, check) == 0))
			continue;
		text_copy(end.check, sizeof(end.check), check);
		order_book_give(orders, &end);
		found = true;
	}
	if (!found && !(reply && reply->knows_orders))
		order_book_give(orders, &work->order);
}

static const char *why_pending(const struct booked_order *booked, const struct snapshot_node *node)
{
	if (*booked->problem)
		return booked->problem;
	return node->asked ? "no reply; fleet sync will deliver the order"
			   : "powered off; fleet sync will deliver the order";
}

static void report_node(struct work *work, const struct snapshot_node *node)
{
	static const char *const done[][2] = {{"held", "ended the hold of"},
					      {"silenced on", "ended the silence on"},
					      {"cleared on", ""}};
	const struct node_orders *orders = order_book_node(&work->book, node->name);
	bool is_hold = work->order.kind == ORDER_HOLD;
	bool found = false;

	FOR_EACH(booked, orders) {
		bool is_refused = booked->is_dropped && *booked->problem;

		if (!booked->is_fresh)
			continue;
		found = true;
		work->has_failed |= is_refused;
		if (is_refused)
			add_outcome(work, "not done on", node->name, booked->problem);
		else if (booked->is_pending)
			add_outcome(work, "pending on", node->name, why_pending(booked, node));
		else
			add_outcome(work, done[work->order.kind][work->order.ends], node->name,
				    booked->order.check);
		if (!is_refused && !is_hold)
			order_log(&booked->order, node->name);
	}
	if (!found)
		add_outcome(work, "nothing changed on", node->name,
			    work->order.ends && !is_hold ? "no silence has that id"
							 : "a newer order was given there");
}

static void ask_and_deliver(struct work *work, const struct config *config)
{
	const struct fleet_settings settings = fleet_settings(config);
	struct cluster_snapshot *snapshot = work->snapshot;
	struct error error;

	if (cli_fleet_ask(config, false, snapshot, &error) < 0)
		fail(work, &error);

	/* Before the order, or a release would return a node that has lost a part. */
	parts_compare_with_last_boot(snapshot, &settings, true);
	orders_compare(&work->book, snapshot);
	if (work->order.kind == ORDER_SILENCE && work->order.ends) {
		FOR_EACH_IN(node, snapshot->nodes, snapshot->count)
			end_silences(work, node);
		orders_compare(&work->book, snapshot);
	}
	orders_deliver(&work->book, snapshot, &settings);

	/* A clear lowers the counts of parts, and the node may reboot before the next sync. */
	if (work->order.kind == ORDER_CLEAR)
		parts_compare_with_last_boot(snapshot, &settings, true);
	snapshot_follow_gates(snapshot);
	FOR_EACH_IN(node, snapshot->nodes, snapshot->count)
		report_node(work, node);
	print_outcomes(work);
}

/* The order is saved first, so that the next sync finishes a command that is interrupted. */
static void carry_out(struct work *work, const struct config *config)
{
	const struct order *order = &work->order;
	struct error error;

	order_book_load(&work->book, false);
	FOR_EACH_STRING(name, &work->snapshot->names) {
		if (order->kind != ORDER_SILENCE || !order->ends)
			order_book_give(order_book_node(&work->book, name), order);
		if (order->kind == ORDER_HOLD)
			order_log(order, name);
	}
	order_book_save(&work->book, &error);
	if (order->kind == ORDER_HOLD && !order->ends)
		drain_before_asking(work);
	ask_and_deliver(work, config);
	tell_scheduler(work, work->snapshot);
	if (order_book_save(&work->book, &error) < 0)
		fail(work, &error);
	order_book_free(&work->book);
}

static int wait_for_sync(struct error *error)
{
	int lock = reconcile_lock(0, error);

	if (lock >= 0 || errno != EWOULDBLOCK)
		return lock;
	cli_complain("waiting for a fleet sync to end");
	return reconcile_lock(LOCK_WAIT_MS, error);
}

/* Each node once, and only those that the scheduler knows, since a typo would wait for ever. */
static int choose(const struct invocation *call, const struct config *config, struct work *work,
		  struct error *error)
{
	struct cluster_snapshot *snapshot = work->snapshot;
	struct strings once = {0};

	if (cli_fleet_list_and_choose(call, config, snapshot, error) < 0 ||
	    (snapshot->scheduler && snapshot_require_known(snapshot, error) < 0))
		return -1;

	const struct scheduler *named = scheduler_named(snapshot->settings.type);
	work->has_failed = !snapshot->scheduler && named && named->list;
	strings_sort(&snapshot->names);
	FOR_EACH_STRING(name, &snapshot->names)
		if (!once.count || strcmp(once.items[once.count - 1], name) != 0)
			strings_add(&once, name);
	strings_free(&snapshot->names);
	snapshot->names = once;
	return 0;
}

static int give(const struct invocation *call, const struct order *order, struct error *error)
{
	struct cluster_snapshot snapshot = {0};
	struct work work = {*order, &snapshot};

	if (!cli_flag(call, "nodes"))
		return error_set(error, "name the nodes with --nodes");
	if (paths_are_personal())
		return error_set(error, "only root can do that");

	struct config *config = config_load(&call->config, error);
	int lock = config ? wait_for_sync(error) : -1;
	int status = lock < 0 ? -1 : choose(call, config, &work, error);
	if (status == 0) {
		order_set_age(&work.order, 0);
		carry_out(&work, config);
	}
	if (lock >= 0)
		close(lock);
	snapshot_free(&snapshot);
	config_destroy(config);
	return status == 0 && work.has_failed ? EXIT_WRONG_CALL : status;
}

static int hold(const struct invocation *call, struct error *error)
{
	char *words = strings_join(&call->arguments, " ");
	struct order order;
	int status = cli_make_order(ORDER_HOLD, "", text_trim(words), &order, error);

	free(words);
	if (status == 0 && !*order.text)
		return error_set(error, "say why the nodes are held");
	return status < 0 ? -1 : give(call, &order, error);
}

static int release(const struct invocation *call, struct error *error)
{
	struct order order = order_make(ORDER_HOLD, "", "");

	order.ends = true;
	return give(call, &order, error);
}

static int silence(const struct invocation *call, struct error *error)
{
	struct order order;

	return cli_silence_order(call, &order, error) < 0 ? -1 : give(call, &order, error);
}

static int clear(const struct invocation *call, struct error *error)
{
	struct order order;

	return cli_clear_order(call, &order, error) < 0 ? -1 : give(call, &order, error);
}

const struct command fleet_hold_command = {
	.name = "fleet hold",
	.arguments = "TEXT --nodes HOSTLIST",
	.help = fleet_hold_help,
	.flags = FLAGS(REQUIRED_NODES_FLAG),
	.min_arguments = 1,
	.max_arguments = ANY_NUMBER,
	.takes = TAKES_CONFIG,
	.run = hold,
};

const struct command fleet_release_command = {
	.name = "fleet release",
	.arguments = "--nodes HOSTLIST",
	.help = fleet_release_help,
	.flags = FLAGS(REQUIRED_NODES_FLAG),
	.takes = TAKES_CONFIG,
	.run = release,
};

const struct command fleet_silence_command = {
	.name = "fleet silence",
	.arguments = "ID --for DURATION --nodes HOSTLIST",
	.help = fleet_silence_help,
	.flags = FLAGS(REQUIRED_NODES_FLAG, SILENCE_FLAGS),
	.min_arguments = 1,
	.max_arguments = ANY_NUMBER,
	.takes = TAKES_CONFIG,
	.run = silence,
};

const struct command fleet_clear_command = {
	.name = "fleet clear",
	.arguments = "[ID] --nodes HOSTLIST",
	.help = fleet_clear_help,
	.flags = FLAGS(REQUIRED_NODES_FLAG),
	.max_arguments = ANY_NUMBER,
	.takes = TAKES_CONFIG,
	.run = clear,
};
