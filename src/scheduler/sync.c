/*
 * One sync: read, decide, act.  The node stops being settled before any drain is sent, because a
 * drain that timed out can still take effect.
 */
#include "nodevet/scheduler/sync.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "hold_copy.h"
#include "nodevet/scheduler/caused_drain.h"
#include "nodevet/scheduler/drain_record.h"
#include "nodevet/scheduler/news_signal.h"
#include "nodevet/state/history.h"
#include "nodevet/state/lock.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/store.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/host.h"
#include "nodevet/util/hostlist.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define FRESH_MS 100
#define RECORD_FILE(node) TEXT("drain-%s", node)

const char *sync_node_name(const struct result_header *header)
{
	if (header->scheduler.node)
		return header->scheduler.node;
	return header->node ? header->node : host_short_name();
}

/* The name goes into file names and command lines, where a list would mean other nodes. */
static int require_name(const char *node, struct error *error)
{
	errno = EINVAL;
	return hostlist_is_name(node) ? 0 : error_set(error, "\"%s\" is not a node's name", node);
}

int sync_lock(const char *node, int64_t wait_ms, struct error *error)
{
	if (require_name(node, error) < 0)
		return -1;

	int lock = lock_take(TEXT("sync-%s", node), wait_ms, NULL, error);
	if (lock < 0 && errno == EWOULDBLOCK)
		error_set(error, "another change to %s is under way", node);
	return lock;
}

struct sync {
	const struct sync_request *request;
	const struct result_header *header;
	struct node_state state;
	struct health health;
	struct decision decision;
	char *caused_drains;
	char reason[NODE_REASON_SIZE + 32]; /* for a drain */

	struct drain_look look;
	struct drain_record record;
	struct records stored; /* the record as it was */
	bool has_record;
};

/* A record that cannot be read counts as none, and that releases nothing. */
static void load_record(struct sync *sync)
{
	struct error error;

	if (sync->has_record || !drain_record_is_needed(sync->request->scheduler))
		return;
	if (store_read_cached(RECORD_FILE(sync->state.name), &sync->stored, &error) < 0)
		log_message(LOG_WARNING, "%s", error.text);
	drain_record_load(&sync->record, sync->stored.count ? sync->stored.items : NULL);
	sync->has_record = true;
}

static bool watches_reason(const struct sync *sync)
{
	return *sync->record.reason && (sync->record.was_starting || sync->record.replaced_ms);
}

/* A node in service reads its old record only now, so that a slow disk delays no drain. */
static void save_record(struct sync *sync)
{
	struct drain_record record = sync->record;
	struct records records = {0};
	struct error error;

	load_record(sync);
	sync->record = record;
	drain_record_store(&record, sync->state.name, &records);
	if (!records_are_equal(&records, &sync->stored) &&
	    store_write(RECORD_FILE(sync->state.name), &records, &error) < 0)
		log_message(LOG_WARNING, "%s", error.text);
	records_free(&records);
	if (watches_reason(sync) != sync_has_flag(SYNC_WATCHES_REASON))
		sync_set_flag(SYNC_WATCHES_REASON, watches_reason(sync), &error);
}

/* Fills in the node's health.  A lost hold counts at once, before it is restored. */
static void assess(struct sync *sync)
{
	const struct sync_request *request = sync->request;
	struct health *health = &sync->health;
	struct buffer hold = {0};

	hold_copy_find_lost(sync->header, &sync->state, &hold);
	health_from_header(health,
			   hold.length ? &(struct result_header){VERDICT_FAIL, .hold = hold.data}
				       : sync->header);
	if (hold.length && request->lost_hold && !request->lost_hold->length)
		buffer_add_text(request->lost_hold, hold.data);
	buffer_free(&hold);

	health->may_release &= !request->drain_only;
	health->before_registration = request->at_daemon_start || sync->look.is_unregistered;
	health->prolog_failed_ms = sync_flag_time_ms(SYNC_CAUSED_PROLOG_ERROR);
	health->epilog_failed_ms = sync_flag_time_ms(SYNC_CAUSED_EPILOG_ERROR);
	health->hold_released = sync_has_flag(SYNC_HOLD_RELEASED);
	free(sync->caused_drains);
	health->caused_drains = sync->caused_drains = caused_drain_list();
}

/* Returns whether the state is still fresh, or -1. */
static int read_and_decide(struct sync *sync, struct error *error)
{
	const struct sync_request *request = sync->request;
	const struct scheduler_settings *settings = &sync->header->scheduler;

	if (request->scheduler->read(settings, request->node, &sync->state, error) < 0)
		return error_prefix(error, "cannot read the state of %s", request->node);

	int64_t read_ms = clock_now_ms();
	if (sync->state.flags & NODE_OUT)
		load_record(sync);
	drain_record_observe(&sync->record, &sync->look, &sync->state);
	assess(sync);
	last_reason_recall(&sync->state, &sync->health);
	drain_record_review(&sync->record, &sync->look, &sync->state, &sync->health);
	sync->decision = decide(&sync->state, &sync->health, settings);

	/* Only root's records show if somebody has reworded a drain of ours. */
	if (request->drain_only && paths_are_personal() && sync->state.flags & NODE_OUT)
		sync->decision = (struct decision){ACTION_NONE, "it is already drained"};
	text_copy(sync->reason, sizeof(sync->reason),
		  sync->decision.keeps_reason ? sync->state.reason : sync->health.reason);
	return !*sync->record.reason || clock_now_ms() - read_ms <= FRESH_MS;
}

/* Whether the scheduler may have skipped a drain because of ours, and the reason can be set now. */
static bool may_hide_drain(const struct sync *sync)
{
	const unsigned unwritable = NODE_DOWN | NODE_OFF_LIMITS | NODE_POWERED_OFF |
				    NODE_POWERING_UP | NODE_UNREGISTERED;
	const struct node_state *state = &sync->state;

	if (!sync->request->scheduler->find_ignored_drain || sync->request->at_daemon_start ||
	    (sync->request->drain_only && !action_is_change(sync->decision.action)))
		return false;
	return (state->flags & (NODE_DRAIN | unwritable)) == NODE_DRAIN && state->reason_wall_ms &&
	       reason_after_mark(state->reason) &&
	       health_owns(&sync->health, state->reason, &sync->header->scheduler);
}

/* Decides.  A skipped drain's reason is added after our mark, so only an admin releases it. */
static int plan(struct sync *sync, struct error *error)
{
	const struct sync_request *request = sync->request;
	int is_fresh = read_and_decide(sync, error);

	/* A write must follow its read closely, and the record may have been slow to get. */
	if (is_fresh < 0 || (!is_fresh && action_is_change(sync->decision.action) &&
			     read_and_decide(sync, error) < 0))
		return -1;
	if (!may_hide_drain(sync))
		return 0;

	int64_t since_ms = MAX(sync->state.reason_wall_ms, last_reason_time_ms(sync->state.name));
	int64_t read_ms = clock_now_ms();
	const char *ignored = request->scheduler->find_ignored_drain(sync->state.name, since_ms);

	/* The log may be on a slow disk too. */
	if (clock_now_ms() - read_ms > FRESH_MS && read_and_decide(sync, error) < 0)
		return -1;
	if (ignored && may_hide_drain(sync)) {
		sync->decision = (struct decision){ACTION_DRAIN, ignored};
		snprintf(sync->reason, sizeof(sync->reason), "%s : %s", sync->state.reason,
			 ignored);
	}
	return 0;
}

static void describe(struct buffer *outcome, const struct node_change *change, bool dry_run)
{
	const struct action_words *words = action_words(change->action);
	char *text = node_change_text(change);

	if (action_is_change(change->action))
		buffer_format(outcome, "%s%s %s: %s", dry_run ? "would " : "",
			      dry_run ? words->verb : words->past, change->node, text);
	else
		buffer_format(outcome, "left %s alone: %s", change->node, text);
	free(text);
}

/*
 * Updates the last reason when nothing was changed.  If somebody has added to our words, they are
 * recorded now, because they are unknown once the fault is gone.
 */
static void record_reason(const struct sync *sync)
{
	const struct node_state *state = &sync->state;
	const struct health *health = &sync->health;

	if (!(state->flags & NODE_OUT))
		last_reason_set(state->name, NULL);
	else if (reason_lacks_mark(state->reason) && !*health->last_reason &&
		 reason_extends(state->reason, health->reason))
		last_reason_set(state->name, health->reason);
}

/* Clears the flags and settles the node, once the scheduler agrees with the result. */
static void conclude(const struct sync *sync)
{
	const struct health *health = &sync->health;
	bool healthy = verdict_is_healthy(health->verdict);
	struct error ignored;

	/* A Prolog's own failure reaches the controller only after this has run. */
	if (!action_is_change(sync->decision.action) && (sync->request->drain_only || !healthy))
		return;
	if (health->prolog_failed_ms)
		sync_set_flag(SYNC_CAUSED_PROLOG_ERROR, false, &ignored);
	if (health->epilog_failed_ms)
		sync_set_flag(SYNC_CAUSED_EPILOG_ERROR, false, &ignored);
	if (health->hold_released)
		sync_set_flag(SYNC_HOLD_RELEASED, false, &ignored);
	if (healthy && sync->decision.action != ACTION_DRAIN && !watches_reason(sync))
		sync_settle(sync->header, sync->request->node);
}

/* The node is in service either way, so a failure is only logged. */
static void clear_stale_reason(const struct sync *sync)
{
	const struct scheduler *scheduler = sync->request->scheduler;
	struct error error;

	if (scheduler->clear_reason && has_stale_reason(&sync->state, &sync->health) &&
	    scheduler->clear_reason(&sync->header->scheduler, sync->state.name, &error) < 0)
		log_message(LOG_WARNING, "cannot clear the old reason of %s: %s", sync->state.name,
			    error.text);
}

/* While our reason is replaced, the copy of the record is also that of the hold. */
static int update_comment(struct sync *sync, struct error *error)
{
	if (drain_record_copy(&sync->record, &sync->look, &sync->health, &sync->state, error) < 0)
		return -1;
	if (!sync->record.replaced_ms)
		return hold_copy_update(sync->request, sync->header, &sync->health, &sync->state,
					error);
	sync_note_lost_hold(sync->request->node, true);
	return 0;
}

/* Tells the checks which parts the node had when it was drained, in case it has rebooted since. */
static void restore_part_counts(const struct node_state *state)
{
	struct pairs had = {0};
	struct error error;

	drain_add_part_counts(state, &had);
	if (had.count && part_counts_restore(&had, &error) < 0)
		log_message(LOG_WARNING, "%s", error.text);
	pairs_free(&had);
}

/* A sick node's drain is its signal.  After any other write, the state must be read again first. */
static void signal_news(const struct sync *sync)
{
	const struct sync_request *request = sync->request;

	news_signal_note_route(request->scheduler, request->node);
	if (!verdict_is_healthy(sync->health.verdict) || request->drain_only ||
	    sync->record.replaced_ms)
		return;
	if (!action_is_change(sync->decision.action))
		news_signal_update(request->scheduler, &sync->header->scheduler, &sync->state);
	else if (sync_has_flag(SIGNAL_IS_DUE))
		sync_require_next();
}

static int act(struct sync *sync, const struct node_change *change, struct error *error)
{
	const struct sync_request *request = sync->request;
	enum action action = change->action;

	/* First, since a new reason may replace the one that shows these. */
	restore_part_counts(&sync->state);
	if (drain_calls_for_tests(&sync->state, &sync->health, &sync->header->scheduler))
		sync_set_flag(SYNC_WANTS_TESTS, true, NULL);
	if (action == ACTION_DRAIN)
		sync_require_next();
	if (!action_is_change(action)) {
		clear_stale_reason(sync);
		record_reason(sync);
	} else if (scheduler_change(request->scheduler, &sync->header->scheduler, change, error) <
		   0) {
		return error_prefix(error, "cannot %s %s", action_words(action)->verb,
				    change->node);
	} else {
		drain_record_change(&sync->record, &sync->look, &sync->state, change);
	}
	if (update_comment(sync, error) < 0)
		return -1;
	if (action != ACTION_WAIT)
		conclude(sync);
	signal_news(sync);
	return 0;
}

static struct drain_look look_at_this_node(const struct sync_request *request,
					   const struct result_header *header)
{
	const struct scheduler *scheduler = request->scheduler;

	return (struct drain_look){
		scheduler,
		&header->scheduler,
		.boot = clock_boot_id(),
		.booted_ms = clock_wall_ms() - clock_now_ms(),
		.is_unregistered =
			scheduler->awaits_registration && scheduler->awaits_registration(),
		.at_daemon_start = request->at_daemon_start,
	};
}

int sync_node(const struct sync_request *request, const struct result_header *header,
	      struct buffer *outcome, struct error *error)
{
	bool (*awaits_daemon)(const struct error *) = request->scheduler->awaits_daemon;
	struct sync sync = {request, header, .look = look_at_this_node(request, header)};
	int status = require_name(request->node, error);

	if (!request->dry_run && !verdict_is_healthy(header->verdict))
		sync_require_next();

	/* The gate fails only one epilog, so that the flag's time stays that of the drain. */
	if (!request->dry_run && sync_has_flag(SYNC_CAUSED_EPILOG_ERROR))
		sync_set_flag(NODE_IS_SPARED, false, NULL);
	if (status == 0 && (status = plan(&sync, error)) == 0) {
		const struct node_change change = {sync.state.name, sync.decision.action,
						   sync.reason, sync.decision.why};

		describe(outcome, &change, request->dry_run);
		if (!request->dry_run)
			status = act(&sync, &change, error);

		/*
		 * The dry run at the daemon's start may be the last look before it registers.
		 * A job's script must not wait for the disk, so it saves nothing.
		 */
		if (request->at_daemon_start || !(request->dry_run || request->drain_only))
			save_record(&sync);
	} else if (awaits_daemon && awaits_daemon(error)) {
		buffer_format(outcome, "left %s alone: %s's daemon has not started yet",
			      request->node, request->scheduler->title);
		status = 0;
	}
	records_free(&sync.stored);
	free(sync.caused_drains);
	if (status < 0)
		log_message(LOG_ERR, "%s", error->text);
	if (!request->dry_run)
		sync_note_failure(status < 0 ? error : NULL);
	return status;
}
