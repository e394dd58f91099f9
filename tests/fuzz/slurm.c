/* What sinfo and scontrol say of a node.  The name that comes out must be safe to pass back. */
#include "fuzz.h"
#include "nodevet/hostlist.h"
#include "nodevet/scheduler.h"

SEEDS("n1|idle+drain+not_responding|24.05.3|nodevet: a|b",
      "NodeName=n1 Arch=x86_64\n   State=DOWN+DRAIN Weight=1\n"
      "   Reason=fan [root@2024-01-01T00:00:00]\n   Comment=x\n")

static void fuzz(char *text, size_t length)
{
	char *copy = xstrndup(text, length);
	struct node_state state;

	if (slurm_parse_sinfo(copy, &state) == 0)
		assert(hostlist_is_name(state.name));
	if (slurm_parse_scontrol(text, &state) == 0)
		assert(hostlist_is_name(state.name) && !strchr(state.reason, '\n'));
	free(copy);
}
