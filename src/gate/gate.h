/* The gate's ways of acting on a result. */
#ifndef NODEVET_GATE_H
#define NODEVET_GATE_H

#include "nodevet/published.h"

/* Prints the ERROR line unless the node is healthy, and returns the exit code. */
int gate_answer(const struct head *head);

/*
 * Reads the result.  With no verdict it first runs the checks once, or waits for the gate that is
 * doing so, so that cron dying on every node does not empty the cluster.
 */
void gate_rescue(struct published *published);

/* The same from a detached child, for a caller that cannot wait and will ask again. */
void gate_start_rescue(void);

/* Makes anew a hold that a sync found lost, and empties the text.  False if there was no need. */
bool gate_restore_hold(struct buffer *text);

bool gate_is_called_by_torque(void);

/* As Slurm's HealthCheckProgram, Prolog or Epilog for `node`.  Returns the exit code. */
int gate_serve_slurmd(const char *node, struct published *published);

/* Notes that the answer will fail a Prolog or an Epilog, if the caller is one. */
void gate_note_failed_script(const struct head *head);

/* As Grid Engine's load sensor, until it says "quit".  Returns the exit code. */
int gate_serve_execd(void);

#endif
