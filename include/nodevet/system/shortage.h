/*
 * Decides whether a shortage of space or memory is the node's fault.  A job may use what it was
 * given, so a shortage starts to count only when no job is here.  It then counts until it ends.
 */
#pragma once

#include "nodevet/check/probe.h"

/* The row for a kind's option table. */
#define SHORTAGE_OPTION(help) \
	{ \
		"judge_use", OPTION_CHOICE, help, "idle", .choices = "idle|always" \
	}

enum shortage_trend {
	SHORTAGE_SAME,
	SHORTAGE_EASING, /* something is being freed now */
	SHORTAGE_OVER,
};

struct shortage {
	const char *key; /* in the check's memory */
	bool is_total;   /* nothing is left, so no new job could work */
	enum shortage_trend (*measure_again)(void *context);
	void *context;
	bool (*is_due_to_pods)(void *context); /* may be NULL; such use is excused as a job's is */

	/* Set by shortage_counts(). */
	int64_t lasted_ms;
	const char *excuse; /* such as "a job is running"; NULL if it counts, or is over */
};

/*
 * Whether the shortage counts.  Call it once in each run that finds it.  A total shortage also
 * counts under new jobs, some minutes after the last job that could have caused it has ended.
 */
bool shortage_counts(struct probe *probe, struct shortage *shortage);

/* Whether it counted in the last run. */
bool shortage_counted(const struct probe *probe, const char *key);
