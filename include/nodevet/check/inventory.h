/*
 * A check's record of the node's hardware, kept across reboots: which parts have worked, and which
 * have failed.  A failed part that disappears has not recovered, so only `nodevet clear` forgets
 * it.  Every user can read the inventory.
 */
#pragma once

#include "nodevet/check/probe.h"

struct inventory {
	struct pairs earlier; /* as the last run left it */
	struct pairs now;     /* the kind fills this in; what it leaves out is forgotten */
	bool is_diskless;     /* only then are parts counted */

	/* Private to inventory.c. */
	struct probe *probe;
	const char *kind;
	char state;
	bool is_first_run;      /* in this boot */
	struct strings dropped; /* earlier entries that are not to be kept */
};

/* Loads `earlier`.  Only the first run after boot reads the disk, and it reports any failure. */
void inventory_open(struct inventory *inventory, struct probe *probe, const char *kind);

/* Saves `now`, and frees the inventory.  Writes to the disk only after a change. */
void inventory_close(struct inventory *inventory);

/*
 * Records the models of the parts that are present; "" means unreadable.  If every model is new,
 * the parts were replaced on purpose, so `earlier` is emptied.  Call this first.
 */
void inventory_note_models(struct inventory *inventory, const struct strings *models);

/* Records and returns the highest number ever given for this name. */
uint64_t inventory_max(struct inventory *inventory, const char *name, uint64_t number);

/* Copies the entries that `now` lacks from `earlier`, for a run that did not see every part. */
void inventory_keep_unseen(struct inventory *inventory);

/* Records that a part was checked or ignored, and whether it failed. */
void inventory_note(struct inventory *inventory, const char *part, bool failed);
bool inventory_had_failed(const struct inventory *inventory, const char *part);
bool inventory_has_failures(const struct pairs *entries);

/* Fails for a failed part that has disappeared, and keeps it.  The reason names it as `label`. */
void inventory_report_missing(struct inventory *inventory, const char *part, const char *label);

/* Does that for each failed part that inventory_note() was not given in this run. */
void inventory_report_vanished(struct inventory *inventory);

/*
 * The same, for parts named by an address that a reboot can change.  If there are as many parts
 * after a reboot as before, the missing one has only moved, and is not reported.
 */
void inventory_report_vanished_among(struct inventory *inventory, size_t parts);

/*
 * Gives the number of parts that a diskless node must still have after a reboot, and fails if it is
 * below that of the last boot.  `noun` is plural, and is never changed, since it is stored.
 */
void inventory_count(struct inventory *inventory, const char *noun, uint64_t number);

/* The same.  `unsure` more parts may make up the number of the last boot, but are not required. */
void inventory_count_with_unsure(struct inventory *inventory, const char *noun, uint64_t number,
				 uint64_t unsure);

/* The same, for parts that may go unless one has failed.  Call it after noting them. */
void inventory_count_if_failed(struct inventory *inventory, const char *noun, uint64_t number,
			       uint64_t unsure);

/* The same for the total speed of links, which is required only while `lost` of it is missing. */
void inventory_count_if_slowed(struct inventory *inventory, const char *noun, uint64_t speed,
			       uint64_t lost);

/* Adds to the detail that `nodevet clear` accepts the loss of a part. */
void inventory_hint_clear(const struct inventory *inventory);

/* A hash that changes if the node's name goes to another machine. */
uint64_t inventory_machine(void);

/* Whether this is a virtual machine, whose devices change when it moves to another host. */
bool is_virtual_machine(void);
