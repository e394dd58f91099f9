/* Collects the events that the record lacks, from the nodes' histories and the head node's own. */
#pragma once

#include "nodevet/fleet/cluster_snapshot.h"
#include "nodevet/fleet/record/events.h"

/* Start from {0}. */
struct news {
	struct fleet_event *events; /* oldest first */
	size_t count;
	struct cursor *cursors; /* one for each listed node, and then the head node's */
	size_t cursor_count;
	struct index cursors_by_node;
	int64_t last_sync_ms;
	struct strings texts;
};

/* Logs in to the nodes whose replies show new events.  Writes nothing. */
void news_collect(struct news *news, struct database *database,
		  const struct cluster_snapshot *snapshot, const struct fleet_settings *settings,
		  int64_t last_sync_ms);

/* Appends the nodes whose events could not be fetched, or have never been. */
void news_find_lacking(const struct news *news, struct strings *nodes);

/* Stores how far each history has been read.  Call it in the transaction that stores the events. */
void news_store_cursors(const struct news *news, struct database *database);
void news_free(struct news *news);
