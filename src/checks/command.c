/* A site's own check: a command line, judged by its exit code and its output. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/check.h"
#include "nodevet/expect.h"
#include "nodevet/sieve.h"
#include "nodevet/text.h"

enum {
	NAGIOS_OK,
	NAGIOS_WARNING,
	NAGIOS_CRITICAL,
	NAGIOS_UNKNOWN,
	SHELL_CANNOT_EXECUTE = 126,
	SHELL_NOT_FOUND = 127,
	HIGHEST_EXIT_CODE = 255,
};

static const struct option_spec command_options[] = {
	{"run", OPTION_COMMAND, "the command line, for /bin/sh", .required = true},
	{"exit_code", OPTION_COUNT, "pass on these exit codes and fail on any other", .list = true},
	{"output", OPTION_PATTERN,
	 "each must match a line of standard output; one with a ! must match none", .list = true},
	{"message", OPTION_TEXT, "the summary of a failure or warning, in place of the output"},
	{0},
};

static uint64_t code_of(const char *text)
{
	struct error unused;
	uint64_t code = 0;

	units_parse_count(text, &code, &unused);
	return code;
}

static bool means_not_run(uint64_t code)
{
	return code == SHELL_CANNOT_EXECUTE || code == SHELL_NOT_FOUND;
}

static int validate(const char *title, const struct section *options, struct error *error)
{
	const struct strings *codes = section_list(options, "exit_code");

	(void)title;
	for (size_t i = 0; i < codes->count; i++) {
		if (code_of(codes->items[i]) > HIGHEST_EXIT_CODE)
			return error_set(error, "exit_code: %s is above 255", codes->items[i]);
		if (means_not_run(code_of(codes->items[i])))
			return error_set(error, "exit_code: %s means that the command did not run",
					 codes->items[i]);
	}
	return 0;
}

static enum status status_of(const struct strings *passing_codes, int code)
{
	if (means_not_run((uint64_t)code))
		return STATUS_UNKNOWN;
	for (size_t i = 0; i < passing_codes->count; i++)
		if (code_of(passing_codes->items[i]) == (uint64_t)code)
			return STATUS_OK;
	if (passing_codes->count)
		return STATUS_FAIL;
	switch (code) {
	case NAGIOS_OK:
		return STATUS_OK;
	case NAGIOS_WARNING:
		return STATUS_WARN;
	case NAGIOS_UNKNOWN:
		return STATUS_UNKNOWN;
	default:
		return STATUS_FAIL;
	}
}

/* The first line with any text, for the caller to free; NULL if there is none. */
static char *first_line(const struct buffer *output)
{
	const char *text = buffer_text(output);

	text += strspn(text, " \t\r\n");
	return *text ? xstrndup(text, strcspn(text, "\r\n")) : NULL;
}

/* A plugin's "| load=1.5;4;8" changes from run to run, so it belongs in the detail. */
static void move_performance_data(struct probe *probe, char *line)
{
	char *bar = strchr(line, '|');
	const char *equals = bar ? strchr(bar, '=') : NULL;

	if (equals && bar > line && isdigit((unsigned char)equals[1 + (equals[1] == '-')])) {
		*bar = '\0';
		probe_detail(probe, "%s", text_trim(bar + 1));
	}
}

static void report(struct probe *probe, enum status status, const char *text)
{
	const char *message = section_text(probe->options, "message");

	if (message && *message && (status == STATUS_WARN || status == STATUS_FAIL)) {
		probe_detail(probe, "%s", text);
		text = message;
	}
	probe_report(probe, status, "%s", text);
}

static void judge_exit(struct probe *probe, const struct child_result *result)
{
	int code = result->exit_code;
	char *line = means_not_run((uint64_t)code) ? NULL : first_line(&result->output);

	if (!line)
		line = first_line(&result->errors);
	if (!line)
		line = xformat("exit code %d", code);
	else if (code > NAGIOS_UNKNOWN || (code && section_has(probe->options, "exit_code")))
		probe_detail(probe, "exit code %d", code);
	move_performance_data(probe, line);
	report(probe, status_of(section_list(probe->options, "exit_code"), code), text_trim(line));
	free(line);
}

static void judge_output(struct probe *probe, struct child_result *result)
{
	const struct strings *patterns = section_list(probe->options, "output");
	struct error problem;

	if (!patterns->count || probe->finding.status >= STATUS_UNKNOWN)
		return;
	if (!expect_lines(probe, patterns, &result->output, &problem)) {
		char *text = xformat("output %s", problem.text);

		report(probe, STATUS_FAIL, text);
		free(text);
	} else if (result->truncated) {
		probe_unknown(probe, "a line of output is over %s, too much to match",
			      units_size(CHILD_OUTPUT_LIMIT).text);
	}
}

static void observe(struct probe *probe)
{
	struct child_result result;

	if (sieve_run(probe, section_text(probe->options, "run"),
		      section_list(probe->options, "output"), &result) == 0) {
		probe_measure(probe, "exit_code", NULL, result.exit_code);
		judge_exit(probe, &result);
		judge_output(probe, &result);
	}
	child_result_free(&result);
}

const struct check_kind command_kind = {
	.name = "command",
	.help = "any command, such as a Nagios plugin",
	.description =
		"Runs a command line in a clean environment. Exit code 0 passes, 1 warns, 3 is "
		"unknown and any other fails, as for a Nagios plugin, unless exit_code is set. A "
		"command that the shell cannot find or start (126, 127) is always unknown. The "
		"first "
		"line of output is the summary, and so the drain reason: keep changing figures out "
		"of it, or set message.",
	.title = TITLE_REQUIRED,
	.title_help = "a name of your choice",
	.options = command_options,
	.validate = validate,
	.observe = observe,
};
