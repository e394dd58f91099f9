/*
 * What a node does with a new event while a head node spares it the login of each sync.  It has one
 * signal sent through the scheduler (news_signal.h), and keeps the event on its disk
 * (kept_events.h).  Only a reply to a sync starts this, so a node with no head node does neither.
 * After a reboot, it goes on keeping its events until a sync comes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SPARED_FOLDER "spared"

/* Files in the state folder.  The first exists while the node's next login may be an hour away. */
#define NODE_IS_SPARED SPARED_FOLDER "/" SPARED_KEY
#define SPARED_KEY "is-spared"

/* This one exists from an event until its signal has been sent. */
#define SIGNAL_IS_DUE SPARED_FOLDER "/signal-is-due"

/* Call it before a reply to a sync is made.  That sync will fetch all events so far. */
void spared_end(void);

/* Call it after a reply for which the head node may spare this node. */
void spared_begin(bool signals, bool keeps_events);

/* Returns the uptime of the last spared_end(), or 0. */
int64_t spared_asked_ms(void);

/* Whether the node is spared and has no disk, so that only a signal can save its news. */
bool spared_depends_on_signal(void);

/* For each new event.  `is_news` is false if the head node knows of it already. */
void spared_note_event(bool is_news);
