/*
 * The signal with which a spared node asks a head node to fetch its events.  It is a fixed text in
 * the node's comment, and only where that is free.  A driver reads it as `has_news_signal` and an
 * empty comment, so the copies of a hold and of a drain may replace it.
 *
 * A signal stands for an hour or more, and each sync asks the node meanwhile.  So a node sends at
 * most one an hour, whatever its checks do.
 */
#pragma once

#include "nodevet/scheduler/scheduler.h"
#include "nodevet/state/spared.h"
#include "nodevet/util/clock.h"

#define NEWS_SIGNAL "nodevet-news: for fleet sync"

/* This folder in the state folder exists while the node's signal stands. */
#define SIGNAL_SENT_KEY "signal-sent"
#define SIGNAL_IS_SENT SPARED_FOLDER "/" SIGNAL_SENT_KEY

/* A node takes a signal back after this time even if no head node has come. */
#define NEWS_SIGNAL_LIMIT_MS DAY_MS

/* Whether a node in that state could signal. */
bool news_signal_is_possible(const struct scheduler *scheduler, const struct node_state *state);

/*
 * Sends a signal that is due, or takes an old one back.  Call it at the end of a sync that has
 * written nothing since it read the state.  A failure is only logged.
 */
void news_signal_update(const struct scheduler *scheduler,
			const struct scheduler_settings *settings, const struct node_state *state);

/* For each sync: notes the scheduler and the node's name, which the config need not give. */
void news_signal_note_route(const struct scheduler *scheduler, const char *node);

/* Sends a signal that is due now, without a sync.  Fails if the scheduler does not take it. */
int news_signal_send(const struct scheduler_settings *settings, struct error *error);
