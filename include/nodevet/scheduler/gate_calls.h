/*
 * Finds out whether this node tells the scheduler of a fault by itself, even if its cron dies.  A
 * head node logs in to such a node only once an hour.  A config proves nothing, so the evidence is
 * that the scheduler has really been calling the gate.
 */
#pragma once

#include "nodevet/state/result_header.h"

/* For the gate: notes one of the scheduler's periodic calls. */
void gate_calls_note(void);

/* For the gate: notes a caller that would have the checks run if cron died, such as a prolog. */
void gate_calls_note_backup(void);

/* Whether a head node has asked.  If not, a driver need not find out who calls the gate. */
bool gate_calls_are_wanted(void);

/* For a reply to a head node.  `has_labels`: the scheduler must also be told the node's labels. */
bool node_tells_scheduler(const struct result_header *header, bool has_labels);
