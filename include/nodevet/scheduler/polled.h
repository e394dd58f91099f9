/*
 * The state of a node under a scheduler that only polls the gate.  Such a node counts as drained
 * while its gate keeps it closed.  Its state has NODE_DRAIN_HIDDEN while that answer is not known.
 */
#pragma once

#include "nodevet/scheduler/scheduler.h"

/* Appends a node whose answer is not known.  Returns NULL if the name is unsafe or too long. */
struct node_state *polled_node_add(struct node_states *states, const char *name);

/* Sets the gate's answer.  `why_closed` is its reason, or NULL for a node that is open. */
void polled_node_set_answer(struct node_state *state, const char *why_closed);
