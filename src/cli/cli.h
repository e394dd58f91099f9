/* A subcommand of nodevet: one short file, and one line in commands.def. */
#ifndef NODEVET_CLI_H
#define NODEVET_CLI_H

#include "nodevet/config.h"
#include "nodevet/report.h"

#define EXIT_WRONG_CALL ((int)VERDICT_NONE)
#define ANY_NUMBER SIZE_MAX

/* A table of these ends with {0}. */
struct flag {
	const char *name;
	const char *value; /* what to call its value in the help; NULL if it takes none */
	const char *help;
};

struct invocation {
	struct config_request config;
	enum format format;
	struct strings arguments;
	struct pairs flags; /* the subcommand's own, in the order given; "" for no value */
};

struct command {
	const char *name; /* may be two words */
	const char *arguments;
	const char *help;
	const struct flag *flags;
	size_t min_arguments;
	size_t max_arguments;
	bool prints_result; /* and so has every format */

	/* Returns the exit code; or -1 with an error, which is printed and exits as a wrong call.
	 */
	int (*run)(const struct invocation *call, struct error *error);
};

#define COMMAND(name) extern const struct command name##_command;
#include "commands.def"
#undef COMMAND

extern const struct command *const commands[]; /* ends with NULL */
extern const struct flag common_flags[];

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);

/* Prints "nodevet: TEXT" on standard error, safely. */
void cli_complain(const char *text);

/* Warns an admin who has forgotten sudo. */
void cli_note_if_personal(void);

/* Tells the scheduler of a result that an admin's command has changed, and prints the outcome. */
int cli_sync(const struct head *head, struct error *error);

/* Makes a change to a hold or a silence under the runner's lock, republishes, and syncs. */
int cli_override(int (*change)(const struct invocation *call, struct error *error),
		 const struct invocation *call, struct error *error);

/* Fails if there is a result, and no check in it matches the id. */
int cli_require_check(const char *id, struct error *error);

#endif
