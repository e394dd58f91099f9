/* The state of a cluster: what the scheduler says of each node, and what the node says. */
#pragma once

#include "nodevet/fleet/fleet.h"

struct snapshot_node {
	const char *name;
	const struct node_state *state; /* NULL if the scheduler does not list it */
	const struct fleet_node *asked; /* NULL if it is powered off, or spared */
};

/* Start from {0}. */
struct cluster_snapshot {
	struct snapshot_node *nodes; /* each once, with n2 before n10 */
	size_t count;
	const struct scheduler *scheduler; /* NULL without a listing */
	struct scheduler_settings settings;
	struct node_states states; /* the whole cluster's, from before any node was asked */
	bool has_only_names;       /* the states are from snapshot_list_named() */
	struct index states_by_name;
	struct strings names;
	struct index spared; /* chosen, but not to be asked: see quiet.h */
	struct fleet fleet;
};

/* Step 1: lists the nodes of the config's scheduler, if it has one. */
int snapshot_list(struct cluster_snapshot *snapshot, const struct config *config,
		  struct error *error);

/* Step 2: chooses the nodes of a hostlist, or all listed nodes if it is NULL. */
int snapshot_choose(struct cluster_snapshot *snapshot, const char *hostlist, struct error *error);

/*
 * After step 2, for a scheduler that only polls the gate and has given no listing: takes the chosen
 * nodes and the known ones as its listing.
 */
void snapshot_list_named(struct cluster_snapshot *snapshot);

/* Fails if a chosen node is not in the listing. */
int snapshot_require_known(const struct cluster_snapshot *snapshot, struct error *error);

/* Step 3: asks the chosen nodes for their replies. */
int snapshot_ask(struct cluster_snapshot *snapshot, const struct fleet_settings *settings,
		 fleet_progress *progress, struct error *error);

/*
 * Under a scheduler that only polls the gate, sets each node's state from its reply, which is newer
 * than the listing.  Step 3 does this; do it again when the replies have changed.
 */
void snapshot_follow_gates(struct cluster_snapshot *snapshot);

void snapshot_free(struct cluster_snapshot *snapshot);

/* Returns the node's reply, or NULL if it gave no valid one. */
const struct reply *snapshot_reply(const struct snapshot_node *node);

/* Whether nodevet has drained the node, for a fault or a hold. */
bool state_is_our_drain(const struct node_state *state, const struct scheduler_settings *settings);
