/* What the fleet's subcommands share. */
#ifndef NODEVET_CLI_FLEET_H
#define NODEVET_CLI_FLEET_H

#include "cli.h"
#include "nodevet/census.h"

#define NODES_FLAG \
	{ \
		"nodes", "HOSTLIST", "these nodes, and not all of the scheduler's", \
			.repeats = true \
	}

/* A fleet subcommand's work, given the config and an empty census, which are freed after it. */
typedef int fleet_work(const struct invocation *call, const struct config *config,
		       struct census *census, struct error *error);

int cli_fleet_run(fleet_work *work, const struct invocation *call, struct error *error);

/* census_choose, with every --nodes. */
int cli_fleet_choose(const struct invocation *call, struct census *census, struct error *error);

/* census_ask, with a progress bar if standard error is a terminal. */
int cli_fleet_ask(const struct fleet_settings *settings, struct census *census,
		  struct error *error);

/* Of the terminal at this descriptor. */
int cli_columns(int fd);

#endif
