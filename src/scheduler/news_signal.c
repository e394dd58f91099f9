/*
 * Sends and removes the signal.  The node's replies say that it has signalled even if the scheduler
 * has refused the text or lost it, so the head node goes on asking.
 */
#include "nodevet/scheduler/news_signal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/scheduler/sync.h"
#include "nodevet/state/history.h"
#include "nodevet/state/marker.h"
#include "nodevet/util/long_text.h"

#define ROUTE_KEY "signal-route" /* SCHEDULER,NODE */
#define REFUSED_KEY "signal-refused"
#define SIGNAL_WAS_REFUSED SPARED_FOLDER "/" REFUSED_KEY

bool news_signal_is_possible(const struct scheduler *scheduler, const struct node_state *state)
{
	return scheduler->set_comment && state->comment_is_known && !*state->comment;
}

static int write_comment(const struct scheduler *scheduler,
			 const struct scheduler_settings *settings, const struct node_state *state,
			 const char *text, struct error *error)
{
	if (scheduler->set_comment(settings, state->name, state->comment_is_spare, text, error) ==
	    0)
		return 0;
	error_prefix(error, "cannot set the comment of %s", state->name);
	log_message(LOG_WARNING, "%s", error->text);
	return -1;
}

/* A refused signal stays due for one more sync, or for as long as the node depends on it. */
static int write_signal(const struct scheduler *scheduler,
			const struct scheduler_settings *settings, const struct node_state *state,
			struct error *error)
{
	bool was_refused = sync_has_flag(SIGNAL_WAS_REFUSED);

	marker_set(SPARED_FOLDER, SIGNAL_SENT_KEY, TEXT("%" PRId64, clock_now_ms()));

	bool is_refused = news_signal_is_possible(scheduler, state) && !state->has_news_signal &&
			  write_comment(scheduler, settings, state, NEWS_SIGNAL, error) < 0;
	marker_set(SPARED_FOLDER, REFUSED_KEY, is_refused ? "" : NULL);
	if (is_refused && (!was_refused || spared_depends_on_signal()))
		sync_require_next();
	else
		sync_set_flag(SIGNAL_IS_DUE, false, NULL);
	return is_refused ? -1 : 0;
}

void news_signal_update(const struct scheduler *scheduler,
			const struct scheduler_settings *settings, const struct node_state *state)
{
	/* The uptime of the last attempt, or 0 if no signal of this boot stands. */
	int64_t sent_ms = marker_read_number(SPARED_FOLDER, SIGNAL_SENT_KEY);
	int64_t age_ms = clock_now_ms() - sent_ms;
	struct error logged;

	if (sync_has_flag(SIGNAL_IS_DUE) ||
	    (sync_has_flag(SIGNAL_WAS_REFUSED) && age_ms >= HOUR_MS)) {
		write_signal(scheduler, settings, state, &logged);
		return;
	}

	bool has_served = age_ms >= (spared_asked_ms() > sent_ms ? HOUR_MS : NEWS_SIGNAL_LIMIT_MS);
	if (sent_ms && !has_served)
		return;
	if (state->has_news_signal && write_comment(scheduler, settings, state, "", &logged) < 0)
		return;
	if (sent_ms)
		marker_set(SPARED_FOLDER, SIGNAL_SENT_KEY, NULL);
}

void news_signal_note_route(const struct scheduler *scheduler, const char *node)
{
	if (scheduler->set_comment)
		marker_set(SPARED_FOLDER, ROUTE_KEY, TEXT("%s,%s", scheduler->name, node));
}

/* If the comment has been taken since the node's last reply, that change has the node asked. */
static int read_and_signal(const struct scheduler *scheduler,
			   const struct scheduler_settings *settings, const char *node,
			   struct error *error)
{
	struct node_state state;
	int lock = sync_lock(node, SCHEDULER_READ_MS, error);

	if (lock < 0)
		return -1;

	int status = scheduler->read(settings, node, &state, error);
	if (status == 0 && sync_has_flag(SIGNAL_IS_DUE) &&
	    news_signal_is_possible(scheduler, &state))
		status = write_signal(scheduler, settings, &state, error);
	close(lock);
	return status;
}

/* With no route, the scheduler takes no signal, and so a diskless node is asked at each sync. */
int news_signal_send(const struct scheduler_settings *settings, struct error *error)
{
	char *route = marker_read(SPARED_FOLDER, ROUTE_KEY);
	char *node = route;
	const struct scheduler *scheduler = scheduler_find(strsep(&node, ","));
	int status = scheduler && node ? read_and_signal(scheduler, settings, node, error) : 0;

	free(route);
	return status;
}
