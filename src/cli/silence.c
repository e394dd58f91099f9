/* nodevet silence */
#include "cli.h"
#include "nodevet/clock.h"
#include "nodevet/journal.h"
#include "nodevet/overrides.h"

#define SILENCE_LIMIT_MS (366 * DAY_MS)

static int change(const struct invocation *call, struct error *error)
{
	const char *id = call->arguments.items[0];
	const char *duration = pairs_get(&call->flags, "for");
	int64_t duration_ms;

	if (!duration)
		return error_set(error, "a silence always ends: say when, as in --for 2h");
	if (units_parse_duration(duration, &duration_ms, error) < 0)
		return error_prefix(error, "--for");
	if (duration_ms > SILENCE_LIMIT_MS)
		return error_set(error, "--for: a year at most; beyond that, use enabled = false");
	if ((duration_ms && cli_require_check(id, error) < 0) ||
	    silence_write(id, duration_ms, error) < 0)
		return -1;

	struct short_text length = units_duration(duration_ms);
	const char *state = duration_ms ? "silenced for " : "not silenced any more";
	journal_event(LOG_NOTICE, "%s: %s%s", id, state, duration_ms ? length.text : "");
	terminal_print(stdout, id, 0);
	printf(" is %s%s\n", state, duration_ms ? length.text : "");
	return 0;
}

static int list(enum format format, struct error *error)
{
	struct pairs silences = {0};
	json_t *all = json_array();
	int status = silences_read(&silences, error);

	for (size_t i = 0; i < silences.count; i++) {
		const struct pair *silence = &silences.items[i];

		json_array_append_new(all, json_pack("{so ss}", "id", json_text(silence->name),
						     "left", silence->value));
		if (format != FORMAT_JSON) {
			terminal_print(stdout, silence->name, 0);
			printf(" is silenced for %s more\n", silence->value);
		}
	}
	if (status == 0 && format == FORMAT_JSON)
		json_print(stdout, json_incref(all));
	else if (status == 0 && !silences.count)
		puts("nothing is silenced");
	json_decref(all);
	pairs_free(&silences);
	return status;
}

static int run(const struct invocation *call, struct error *error)
{
	if (call->arguments.count)
		return cli_override(change, call, error);
	if (pairs_get(&call->flags, "for"))
		return error_set(error, "say which check to silence; nodevet status lists them");
	return list(call->format, error);
}

const struct command silence_command = {
	.name = "silence",
	.arguments = "[ID --for DURATION]",
	.help = "let a check only warn for a time; alone, list the silences",
	.flags =
		(const struct flag[]){
			{"for", "DURATION", "how long, such as 2h; 0 ends a silence"},
			{0},
		},
	.max_arguments = 1,
	.run = run,
};
