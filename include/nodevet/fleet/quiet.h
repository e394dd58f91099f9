/*
 * Spares the quiet nodes a login at each sync.  A node is quiet if its last reply was healthy and
 * said that it tells the scheduler itself, and the scheduler has shown it in service and unchanged
 * ever since, with no new boot.  Each is asked once an hour, at a turn that its name decides, or
 * when it signals news.
 *
 * The list is in the state folder, so that no drain depends on a disk.  A node that is not on it is
 * asked, so it is always safe to lose the list, or any part of it.
 */
#pragma once

#include "nodevet/fleet/orders.h"

/* Start from {0}, which spares no node. */
struct quiet_nodes {
	struct records stored;
	struct index by_name; /* each one's record in `stored` */

	int64_t synced_ms; /* the uptime at the last sync that took turns; 0 for none */
	int64_t pause_ms;  /* before that sync; 0 if unknown */
	int64_t turn_ms;   /* the clock of the turns, which falls behind while no sync runs */
	size_t turns;      /* how many quiet nodes this sync asks because it is their turn */
};

/* Hold the lock of reconcile.h from here until quiet_save(). */
void quiet_load(struct quiet_nodes *quiet);

/* Fills in snapshot->spared, before the nodes are asked.  For a sync of the whole cluster. */
void quiet_spare(struct quiet_nodes *quiet, struct order_book *book,
		 struct cluster_snapshot *snapshot);

/* Stores which nodes are quiet now. */
void quiet_save(const struct quiet_nodes *quiet, const struct cluster_snapshot *snapshot);

/* Has the next sync ask these nodes, or all for NULL.  It needs no lock. */
void quiet_forget(const struct strings *nodes);
void quiet_free(struct quiet_nodes *quiet);
