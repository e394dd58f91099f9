/*
 * Keeps the newest events on the disk, so that a head node can still fetch them after a reboot.
 * Each has the fields that history_read() gives, and `boot`.  The head node skips those that it
 * has.
 */
#pragma once

#include "nodevet/state/record.h"

/* Saves the events that a sync at that uptime may have missed.  Waits only briefly for the disk. */
void kept_events_save(int64_t asked_ms);

/* Appends those of earlier boots, oldest first.  Goes to the disk only once in a boot. */
void kept_events_read_earlier(struct records *events);

/* Whether events would be lost: the disk is not there, does not answer or has refused them. */
bool kept_events_lack_disk(void);
