/* `nodevet fleet events` runs on a compute node, and gives the head node its history. */
#include "cmd/cli.h"
#include "nodevet/report/event_lines.h"
#include "nodevet/state/kept_events.h"

static int run(const struct invocation *call, struct error *error)
{
	const char *within = cli_flag(call, "within");
	struct event_lines lines = {0};
	int64_t within_ms = 0;

	if (within && units_parse_duration(within, &within_ms, error) < 0)
		return error_prefix(error, "--within");
	kept_events_read_earlier(&lines.events);

	int status = event_lines_load(&lines, within_ms, error);
	if (status == 0)
		event_lines_print(stdout, &lines);
	event_lines_free(&lines);
	return status;
}

const struct command fleet_events_command = {
	.name = "fleet events",
	.help = "print this node's history as the lines that fleet sync asks for",
	.flags = FLAGS({"within", "DURATION", "only the events that are at most this old"}),
	.run = run,
};
