/*
 * A node without a disk relies on the scheduler's drain to remember its hold and the tests that it
 * owes.  A scheduler that only polls the gate has no such drain.  This tells whether that is so
 * here.
 */
#pragma once

#include "nodevet/state/result_header.h"

enum reboot_memory {
	MEMORY_UNKNOWN,      /* the disk or /proc did not answer in time */
	MEMORY_KEPT,         /* by a disk, or by the scheduler */
	MEMORY_NO_SCHEDULER, /* there is no disk, and no scheduler is named or runs yet */
	MEMORY_LOST,
};

struct diskless_state {
	enum reboot_memory memory;

	/* These are set only with MEMORY_LOST. */
	bool loses_hold; /* if not, only the tests are forgotten */
	bool has_job;
};

/* The config's scheduler decides, or else the daemon that runs.  This may start a child. */
struct diskless_state diskless_examine(const struct scheduler_settings *settings);
