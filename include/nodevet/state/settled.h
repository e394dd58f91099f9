/* The markers of a node that needs no sync with the scheduler: see scheduler/sync.h. */
#pragma once

#define SETTLED_FOLDER "settled"
#define SETTLED_AHEAD_FOLDER "settled-ahead"

/* Removes them for all nodes, so that the next run or call of the gate syncs. */
void settled_clear(void);
