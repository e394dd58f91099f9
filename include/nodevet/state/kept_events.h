/*
 * Keeps the newest events on the disk, so that a head node can still fetch them after a reboot.
 * Each has the fields that history_read() gives, and `boot`.  The head node skips those that it
 * has.
 */
#pragma once

#include "nodevet/state/record.h"

/* Saves the events that a sync at that uptime may have missed.  Waits only briefly for the disk. */
void kept_events_save(int64_t asked_ms);

/* Notes on the disk that a head node spares this node.  It may not notice the next reboot. */
void kept_events_enable_at_boot(void);

/* For an event before a boot's first sync.  Saves it on such a node, in the boot's first day. */
void kept_events_save_after_boot(void);

/* Appends those of earlier boots, oldest first.  Goes to the disk only once in a boot. */
void kept_events_read_earlier(struct records *events);

/* Whether events would be lost: the disk is not there, does not answer or has refused them. */
bool kept_events_lack_disk(void);
