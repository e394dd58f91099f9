/* The scheduler's jobs, in any state that still has a hold on a node. */
#ifndef NODEVET_ROLLOUT_WORKLOAD_H
#define NODEVET_ROLLOUT_WORKLOAD_H

#include "nodevet/planner.h"

/* Told of each node of each job, with the time that the job has left, which is over 0. */
typedef void workload_visit(void *context, const char *node, int64_t left_ms);

/* One call to the scheduler.  An answer that is not understood is a failure, and not "no jobs". */
int workload_read(const struct scheduler_settings *settings, workload_visit *visit, void *context,
		  struct error *error);

#endif
