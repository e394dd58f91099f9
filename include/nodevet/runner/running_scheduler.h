/* Finds this node's scheduler when the config names none. */
#pragma once

#include "nodevet/scheduler/scheduler.h"

/* Scans /proc for its daemon. */
bool scheduler_is_running(const struct scheduler *scheduler);

/*
 * Scans /proc, and returns the scheduler whose daemon runs, or NULL.  One that needs a drain comes
 * first, since the others may only run beside it.
 */
const struct scheduler *scheduler_find_running(void);
