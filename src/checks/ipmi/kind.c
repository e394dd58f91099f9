/* The ipmi kind: asks this node's BMC, through FreeIPMI's tools, for its sensors and its log. */
#include <stdlib.h>
#include <unistd.h>

#include "ipmi.h"
#include "nodevet/check.h"
#include "nodevet/clock.h"
#include "nodevet/draft.h"
#include "nodevet/paths.h"
#include "nodevet/text.h"

#define QUOTE(text) #text
#define TAIL_OPTION(count) "--tail=" QUOTE(count)

static const struct option_spec options[] = {
	{"ignore", OPTION_PATTERN, "names or types of sensors whose states and events do not count",
	 .list = true},
	{"events", OPTION_BOOL, "judge new critical records in the System Event Log", "true"},
	{"event_window", OPTION_DURATION, "how long a critical event that does not fail warns",
	 "24h", .positive = true},
	{"no_answer", OPTION_CHOICE, "what a BMC that does not answer does", "warn",
	 .choices = "warn|fail"},
	{"every", OPTION_DURATION, "how often it runs, since asking the BMC disturbs jobs", "15m"},
	{"timeout", OPTION_DURATION, "how long it may take; over 30s, it runs in the background",
	 "3m", .positive = true},
	{0},
};

struct answer {
	struct child_result result;
	struct ipmi_rows rows;
};

static void answer_free(struct answer *answer)
{
	child_result_free(&answer->result);
	free(answer->rows.items);
	*answer = (struct answer){0};
}

/* A hung BMC harms no job.  But a warning is a good run, and must not release a failing node. */
static void report_silence(struct probe *probe, const char *cause)
{
	enum status status = STATUS_WARN;

	if (section_is(probe->options, "no_answer", "fail"))
		status = STATUS_FAIL;
	else if (probe_recall_unless_cleared(probe, "failed"))
		status = STATUS_UNKNOWN;
	probe_report(probe, status, "the BMC does not answer");
	probe_detail(probe, "%s", cause);
}

/*
 * Gives the rows, or NULL once it has said why not.  Left to choose a driver, FreeIPMI would probe
 * I/O ports behind the kernel's back.  `extra` may be NULL.
 */
static const struct ipmi_rows *ask(struct probe *probe, enum ipmi_table table, const char *extra,
				   struct answer *answer)
{
	bool log = table == IPMI_EVENTS;
	struct path path;
	char *cache = xformat("--sdr-cache-directory=%s", path_in_state(&path, ""));
	const char *argv[] = {
		log ? "ipmi-sel" : "ipmi-sensors",
		log ? "--output-event-state" : "--output-sensor-state",
		log ? "--verbose" : "--ignore-unrecognized-events",
		"--driver-type=OPENIPMI",
		"--comma-separated-output",
		"--no-header-output",
		"--quiet-cache",
		"--sdr-cache-recreate",
		cache,
		extra,
		NULL,
	};

	/* Ends before the check's own deadline, at which the runner would call it a time-out. */
	struct child_request request = {argv, .timeout_ms = (probe->deadline_ms - clock_now_ms()) *
							    9 / 10};
	struct error error;
	int status = child_run_checked(&request, &answer->result, &error);

	free(cache);
	if (status < 0) {
		if (answer->result.timed_out || answer->result.exit_code)
			report_silence(probe, error.text);
		else
			probe_unknown(probe, "%s", error.text);
		return NULL;
	}
	ipmi_rows_parse(&answer->rows, answer->result.output.data, table);
	if (answer->result.truncated || (answer->rows.strange && !answer->rows.count)) {
		probe_unknown(probe, "cannot understand what %s prints", argv[0]);
		return NULL;
	}
	if (!log && !answer->rows.count) {
		report_silence(probe, "it lists no sensor");
		return NULL;
	}
	return &answer->rows;
}

/* Each record is a request of its own, so the whole log is read only after a flood. */
static const struct ipmi_rows *ask_for_log(struct probe *probe, struct answer *answer)
{
	const struct ipmi_rows *log = ask(probe, IPMI_EVENTS, TAIL_OPTION(EVENTS_TAIL), answer);

	if (!log || !events_may_be_missing(probe, log))
		return log;
	answer_free(answer);
	return ask(probe, IPMI_EVENTS, NULL, answer);
}

static void observe(struct probe *probe)
{
	struct answer states = {0};
	struct answer events = {0};
	struct error error;

	if (geteuid() != 0 && access("/dev/ipmi0", W_OK) < 0) {
		probe_warn(probe, "asking the BMC needs root");
		return;
	}
	if (paths_prepare_state(&error) < 0) {
		probe_unknown(probe, "%s", error.text);
		return;
	}
	const struct ipmi_rows *sensors = ask(probe, IPMI_SENSORS, "--shared-sensors", &states);

	states_judge(probe, sensors);
	if (sensors && probe->finding.status == STATUS_FAIL)
		probe_remember(probe, "failed", "yes");
	if (section_bool(probe->options, "events"))
		events_judge(probe, sensors ? ask_for_log(probe, &events) : NULL);
	probe_ok(probe, "%zu sensor%s", states.rows.count, text_plural(states.rows.count));
	answer_free(&states);
	answer_free(&events);
}

static void suggest(struct draft *draft)
{
	if (access("/dev/ipmi0", F_OK) < 0)
		return;
	draft_begin(draft, "ipmi", NULL);
	draft_end(draft);
}

const struct check_kind ipmi_kind = {
	.name = "ipmi",
	.help = "the BMC's sensors, power supplies and new critical events, through FreeIPMI",
	.description =
		"Fails while a temperature, voltage, fan, power supply, processor, DIMM or drive "
		"is critical. A processor, memory or bus error that is logged after the first run "
		"of this boot fails until a reboot or nodevet clear. Lost redundancy warns; "
		"chassis intrusion and parts that were never fitted are no fault.",
	.options = options,
	.observe = observe,
	.suggest = suggest,
};
