/* A node's recent history, as the lines that `nodevet fleet events` prints for a head node. */
#pragma once

#include <stdio.h>

#include "nodevet/state/record.h"
#include "nodevet/util/error.h"
#include "nodevet/util/units.h"

/* The events of one node.  Start from {0}. */
struct event_lines {
	struct records events; /* with the fields that history_read() gives */
	struct pairs end;      /* the last line: `count`, `boot`, `stamp`, `time` and `uptime_us` */
};

/* As history_stamp(), but it is not "" if the node has kept events of an earlier boot. */
struct short_text event_lines_stamp(void);

/*
 * Appends this boot's events of the last `within_ms`, or all of them for 0.  Those that a node has
 * kept from earlier boots come before them, and only they have a `boot`.
 */
int event_lines_load(struct event_lines *lines, int64_t within_ms, struct error *error);
void event_lines_print(FILE *out, const struct event_lines *lines);

/* Takes a line of the node's output.  Ignores one that is damaged or is no event. */
void event_lines_read(struct event_lines *lines, const char *line);

/* Whether every line has arrived. */
bool event_lines_are_whole(const struct event_lines *lines);
void event_lines_free(struct event_lines *lines);
