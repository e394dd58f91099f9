/*
 * How many parts a diskless node has, such as "GPUs=8; GPU links=144".  A reboot wipes its
 * inventory, so a drain's reason and the head node carry these counts to the next boot.
 */
#pragma once

#include <stdint.h>

#include "nodevet/util/buffer.h"
#include "nodevet/util/error.h"
#include "nodevet/util/list.h"

/* In a reason, the counts stand between this and a ")". */
#define PART_COUNTS_START "(+had "

#define PART_COUNTS_LIMIT 800

/* A check's memory has two lists under these keys, and a result's header joins those of all. */
#define PARTS_HAD "parts had"   /* what the next boot must find again */
#define PARTS_OPEN "parts open" /* what it has; a higher count from the last boot is news */

/* Only in a check's memory: the most that it has found in this boot. */
#define PARTS_SEEN "parts seen"

/* Sets a count, unless it is higher already. */
void part_counts_raise(struct pairs *counts, const char *name, uint64_t number);

/* Does that for each count in the text, which may be NULL.  Skips what is malformed. */
void part_counts_add(struct pairs *counts, const char *text);

/* Returns the "(" of the counts in a reason that nodevet wrote, or NULL.  A ")" ends them. */
const char *part_counts_find(const char *reason);

/* Adds those counts. */
void part_counts_add_from_reason(struct pairs *counts, const char *reason);

/* Returns 0 for a name that is not listed. */
uint64_t part_counts_get(const struct pairs *counts, const char *name);

/* Appends as many whole counts as fit in `limit` bytes. */
void part_counts_format(const struct pairs *counts, size_t limit, struct buffer *text);

/* Whether the text has a lower number than `had` for any name that both list. */
bool part_counts_fall_short(const char *text, const struct pairs *had);

/* Read and raise the counts of the node's last boot, as far as it has been told of them. */
void part_counts_recall(struct pairs *counts);
int part_counts_restore(const struct pairs *counts, struct error *error);
