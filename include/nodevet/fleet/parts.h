/* The head node remembers how many parts each diskless node has, and tells it after a reboot. */
#pragma once

#include "nodevet/fleet/cluster_snapshot.h"

/*
 * Finds the nodes that reply with fewer parts than in their last boot, and do not know that yet.
 * Their replies then release nothing.  With `may_act`, it also stores the counts and tells those
 * nodes, whose new replies replace the old.  A failure is logged, and the next sync tries again.
 */
void parts_compare_with_last_boot(struct cluster_snapshot *snapshot,
				  const struct fleet_settings *settings, bool may_act);
