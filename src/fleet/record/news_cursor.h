/* How far the record has read one node's history. */
#pragma once

#include "news.h"
#include "nodevet/report/event_lines.h"

/* A row of the table `reboot_gaps`. */
struct reboot_gap {
	const char *boot;
	int64_t uptime_us;
	int64_t began_ms;
	int64_t ended_ms;
};

/* A row of the table `cursors`. */
struct cursor {
	const char *node;
	const char *boot;
	const char *stamp;
	int64_t uptime_us; /* of the last event that was taken */
	int64_t behind_since_ms;
	int64_t config_hash;
	bool has_changed;

	bool has_news;
	bool is_current; /* the record has all of its events */
	struct event_lines lines;
	int64_t received_ms;
	struct {
		struct reboot_gap *items;
		size_t count;
	} gaps; /* those that this sync has found, or has had events of */
};

/* Each adds an event if the node has rebooted, or has another config. */
void cursor_follow_boot(struct news *news, struct cursor *cursor, const char *boot,
			int64_t booted_ms);
void cursor_follow_config(struct news *news, struct cursor *cursor, const struct fleet_node *asked);

/* Adds the events among the cursor's lines that the record lacks, and moves the cursor on. */
void cursor_take_events(struct news *news, struct database *database, struct cursor *cursor);
