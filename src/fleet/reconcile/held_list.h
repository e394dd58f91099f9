/*
 * Under a scheduler that only polls the gate, each node closes itself.  All that is left to do is
 * to keep the scheduler's list of held nodes, which keeps out one that has lost its hold.
 */
#pragma once

#include "nodevet/fleet/reconcile.h"

/* As reconcile(), for such a scheduler. */
int held_list_update(const struct cluster_snapshot *snapshot,
		     const struct reconcile_request *request, struct error *error);
