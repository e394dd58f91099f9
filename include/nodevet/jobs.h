/* The batch jobs on this node, found with no call to the scheduler.  For workers only. */
#ifndef NODEVET_JOBS_H
#define NODEVET_JOBS_H

#include <stdbool.h>

/* Whether a job of Slurm, PBS, Torque or Grid Engine is here.  May scan /proc: ask last. */
bool jobs_running(void);

#endif
