/* Tells a head node whether Torque's server acts on the answer of a node's gate. */
#include <stdlib.h>

#include "torque.h"

struct cluster_wiring torque_read_wiring(const struct scheduler_settings *settings)
{
	struct pairs server = {0};
	struct error ignored;
	char *text =
		pbs_ask(settings, ARGV("qmgr", "-c", "list server"), SCHEDULER_LIST_MS, &ignored);

	if (text)
		server_settings_parse(text, &server);

	bool heeds = setting_is_on(setting_value(&server, "down_on_error"));
	pairs_free(&server);
	free(text);
	return (struct cluster_wiring){.is_complete = heeds};
}
