/* nodevet fleet reply */
#include "cli.h"
#include "nodevet/reply.h"

/* Exits 0 whatever the verdict, or the launcher would complain of every sick node. */
static int run(const struct invocation *call, struct error *error)
{
	struct result result = {0};
	struct buffer line = {0};

	(void)call;
	(void)error;
	result_load(&result);
	reply_write(&result, &line);
	puts(line.data);
	buffer_free(&line);
	result_free(&result);
	return 0;
}

const struct command fleet_reply_command = {
	.name = "fleet reply",
	.help = "print this node's result as the one line that a head node asks for",
	.run = run,
};
