/*
 * Sends and removes the signal.  The node's replies say that it has signalled even if the scheduler
 * has refused the text or lost it, so the head node goes on asking.
 */
#include "nodevet/scheduler/news_signal.h"

#include <inttypes.h>

#include "nodevet/scheduler/sync.h"
#include "nodevet/state/history.h"
#include "nodevet/state/marker.h"
#include "nodevet/util/long_text.h"

#define REFUSED_KEY "signal-refused"

bool news_signal_is_possible(const struct scheduler *scheduler, const struct node_state *state)
{
	return scheduler->set_comment && state->comment_is_known && !*state->comment;
}

static bool write_comment(const struct scheduler *scheduler,
			  const struct scheduler_settings *settings, const struct node_state *state,
			  const char *text)
{
	struct error error;

	if (scheduler->set_comment(settings, state->name, state->comment_is_spare, text, &error) ==
	    0)
		return true;
	log_message(LOG_WARNING, "cannot set the comment of %s: %s", state->name, error.text);
	return false;
}

void news_signal_update(const struct scheduler *scheduler,
			const struct scheduler_settings *settings, const struct node_state *state)
{
	/* The uptime of the last attempt, or 0 if no signal of this boot stands. */
	int64_t sent_ms = marker_read_number(SPARED_FOLDER, SIGNAL_SENT_KEY);
	int64_t age_ms = clock_now_ms() - sent_ms;
	bool was_refused = sync_has_flag(SPARED_FOLDER "/" REFUSED_KEY);

	/* A refused signal is tried again at once, and then once an hour. */
	if (sync_has_flag(SIGNAL_IS_DUE) || (was_refused && age_ms >= HOUR_MS)) {
		marker_set(SPARED_FOLDER, SIGNAL_SENT_KEY, TEXT("%" PRId64, clock_now_ms()));

		bool is_refused = news_signal_is_possible(scheduler, state) &&
				  !state->has_news_signal &&
				  !write_comment(scheduler, settings, state, NEWS_SIGNAL);
		marker_set(SPARED_FOLDER, REFUSED_KEY, is_refused ? "" : NULL);
		if (is_refused && !was_refused)
			sync_require_next();
		else
			sync_set_flag(SIGNAL_IS_DUE, false, NULL);
		return;
	}

	bool has_served = age_ms >= (spared_asked_ms() > sent_ms ? HOUR_MS : NEWS_SIGNAL_LIMIT_MS);
	if (sent_ms && !has_served)
		return;
	if ((!state->has_news_signal || write_comment(scheduler, settings, state, "")) && sent_ms)
		marker_set(SPARED_FOLDER, SIGNAL_SENT_KEY, NULL);
}
