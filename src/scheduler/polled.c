/* Turns a gate's answer into the state that a drain would give the node. */
#include "nodevet/scheduler/polled.h"

#include <stdlib.h>
#include <string.h>

#include "nodevet/scheduler/reason.h"
#include "nodevet/util/hostlist.h"
#include "nodevet/util/text.h"

struct node_state *polled_node_add(struct node_states *states, const char *name)
{
	struct node_state state = {.flags = NODE_DRAIN_HIDDEN};

	if (!hostlist_is_name(name) || strlen(name) >= sizeof(state.name))
		return NULL;
	text_copy(state.name, sizeof(state.name), name);
	*ARRAY_APPEND(states->items, states->count) = state;
	return &states->items[states->count - 1];
}

void polled_node_set_answer(struct node_state *state, const char *why_closed)
{
	state->flags &= ~(unsigned)(NODE_DRAIN | NODE_DRAIN_HIDDEN);
	*state->reason = '\0';
	if (!why_closed)
		return;

	char *words = text_printable(why_closed, CHARSET_ASCII);
	const char *hold = text_after(words, "held: ");

	state->flags |= NODE_DRAIN;
	reason_write(state->reason, REASON_SIZE, hold ? HOLD_PREFIX : REASON_PREFIX,
		     hold ? hold : words);
	free(words);
}
