/* Shared by the files of the `load` check. */
#pragma once

#include "nodevet/check/probe.h"

#define DEFAULT_MAX_PER_CPU 2.0

struct loads {
	double averages[3]; /* over 1, 5 and 15 minutes */
	long runnable;      /* threads right now, not counting this one */
};

/* Returns -1 if /proc/loadavg cannot be read. */
int averages_read(struct loads *loads);
void averages_judge(struct probe *probe, const struct loads *loads);

void judge_stuck_processes(struct probe *probe);
void judge_kswapd(struct probe *probe);

/* Whether the section has any max_ option, which replaces the default limit. */
bool load_sets_a_limit(const struct section *section);

/*
 * Returns the time since a run last saw a job, or INT64_MAX if none has.  Busy pods count as one.
 * This scans /proc.
 */
int64_t load_time_since_job_ms(struct probe *probe, const char *key, bool pods_are_busy);
