/* The gate as Torque's health script. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gate.h"
#include "nodevet/process.h"
#include "nodevet/reason.h"

/* It uses popen(3), whose shell may stay in between. */
bool gate_is_called_by_torque(void)
{
	struct process caller;

	if (process_read(getppid(), &caller) < 0 ||
	    (strcmp(caller.name, "sh") == 0 && process_read(caller.parent, &caller) < 0))
		return false;
	return strcmp(caller.name, "pbs_mom") == 0;
}

/* The server adds this line to the node's note, where the mark shows what an admin adds to it. */
int gate_serve_torque(const struct head *head)
{
	char reason[REASON_SIZE];

	if (gate_passes_while_rescued(head))
		return 0;
	reason_write(reason, sizeof(reason), REASON_PREFIX,
		     head->reason ? head->reason : "unhealthy");
	printf("ERROR %s\n", reason);
	return (int)head->verdict;
}
