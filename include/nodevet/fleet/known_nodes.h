/*
 * The nodes that a sync has heard of in the last 30 days, under a scheduler that only polls the
 * gate.  Its listing may lack dead nodes, or there may be none, and a dead node is not a removed
 * one.
 */
#pragma once

#include "nodevet/fleet/cluster_snapshot.h"

/* Appends the names.  A file that cannot be read is logged, and has none. */
void known_nodes_list(struct strings *names);

/* Notes the nodes that are listed or have replied.  Hold the lock of reconcile.h. */
void known_nodes_update(const struct cluster_snapshot *snapshot);
