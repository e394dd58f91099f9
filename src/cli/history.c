/* nodevet history */
#include <stdlib.h>
#include <time.h>

#include "cli.h"
#include "nodevet/journal.h"

static void print_json(const struct pairs *events)
{
	json_t *all = json_array();

	for (size_t i = 0; i < events->count; i++)
		json_array_append_new(
			all, json_pack("{sI so}", "time",
				       (json_int_t)strtoll(events->items[i].name, NULL, 10),
				       "event", json_text(events->items[i].value)));
	json_print(stdout, all);
}

static void print_table(const struct pairs *events)
{
	for (size_t i = 0; i < events->count; i++) {
		time_t time = (time_t)strtoll(events->items[i].name, NULL, 10);
		struct tm local = {0};
		char stamp[64];

		localtime_r(&time, &local);
		strftime(stamp, sizeof(stamp), "%F %T", &local);
		printf("%s  ", stamp);
		terminal_print(stdout, events->items[i].value, 0);
		putchar('\n');
	}
	if (!events->count)
		puts("nothing has changed since this node booted");
}

static int run(const struct invocation *call, struct error *error)
{
	struct pairs events = {0};
	int status = journal_read(&events, error);

	if (status == 0 && call->format == FORMAT_JSON)
		print_json(&events);
	else if (status == 0)
		print_table(&events);
	pairs_free(&events);
	return status;
}

const struct command history_command = {
	.name = "history",
	.help = "show when each check changed state, and what was done about it",
	.takes = TAKES_FORMAT,
	.run = run,
};
