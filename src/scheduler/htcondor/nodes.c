/* Lists the machines that the collector knows, each with its gate's last answer. */
#include <stdlib.h>
#include <string.h>

#include "htcondor.h"
#include "nodevet/scheduler/polled.h"
#include "nodevet/util/index.h"
#include "nodevet/util/text.h"

/* As in htcondor.conf: a gate that has stopped answering leaves its last answer in the ad. */
static const char fresh_expression[] = "MyCurrentTime - " TIME_ATTRIBUTE " < 120";

static void add_machine(struct node_states *states, const char *name, char *rest)
{
	const char *is_offline = strsep(&rest, "\t");
	const char *is_fresh = strsep(&rest, "\t");
	const char *is_healthy = strsep(&rest, "\t");
	struct node_state *state = rest ? polled_node_add(states, name) : NULL;

	if (!state)
		return;
	if (strcmp(is_offline, "true") == 0)
		state->flags |= NODE_POWERED_OFF | NODE_SUSPENDED;
	else if (strcmp(is_fresh, "true") == 0)
		polled_node_set_answer(state, strcmp(is_healthy, "true") == 0 ? NULL : rest);
}

int htcondor_list_nodes(const struct scheduler_settings *settings, struct node_states *states,
			struct error *error)
{
	const char **argv =
		ARGV("condor_status", "-constraint", "DynamicSlot =!= true", "-af:t", "Machine",
		     "Offline", fresh_expression, HEALTHY_ATTRIBUTE, REASON_ATTRIBUTE);
	char *table = scheduler_ask(&htcondor_scheduler, settings, argv, SCHEDULER_LIST_MS, error);
	struct index seen = {0};

	if (!table)
		return -1;

	/* Every slot of a machine has the same answer. */
	for (char *cursor = table, *line; (line = text_next_line(&cursor));) {
		char *name = strsep(&line, "\t");

		if (line && !index_add(&seen, name, name))
			add_machine(states, name, line);
	}
	index_free(&seen);
	free(table);
	return 0;
}
