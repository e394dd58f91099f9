/*
 * What doctor examines for HTCondor: the startd's cron job, and each slot's ClassAd.  It asks the
 * running startd, so a config that was never loaded does not pass, and no collector is needed.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "htcondor.h"
#include "nodevet/scheduler/examine.h"
#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define CRON_ID "htcondor:cron"
#define ANSWER_ID "htcondor:answer"
#define START_ID "htcondor:start"
#define HOLDS_ID "htcondor:holds"
#define INSTALL_SAMPLE \
	"install nodevet's htcondor.conf as the last file in HTCondor's config.d, then " \
	"condor_reconfig"

/* Jobs can start on a sick node for this long before doctor objects. */
#define LONGEST_PERIOD_MS MINUTE_MS

/* An answer may be late by two periods, and by this. */
#define LATENESS_MS (30 * SECOND_MS)

/* Returns the startd's address for the caller to free, or NULL. */
static char *find_startd(struct doctor *doctor, struct error *error)
{
	char *path = doctor_reach(doctor, ARGV("condor_config_val", "STARTD_ADDRESS_FILE"), error);
	struct buffer file = {0};

	if (!path)
		return NULL;
	if (file_read(text_trim(path), DOCTOR_FILE_LIMIT, &file) < 0 || !file.length ||
	    *file.data != '<') {
		error_set(error, "the startd has not written its address to %s", text_trim(path));
		buffer_free(&file);
	}
	free(path);
	if (!file.length)
		return NULL;
	file.data[strcspn(file.data, "\n")] = '\0';
	return buffer_take(&file);
}

/* Returns a setting of the running startd, or "" if it has none.  The findings own the text. */
static const char *ask_setting(struct doctor *doctor, const char *address, const char *name)
{
	char *answer = doctor_ask(doctor, ARGV("condor_config_val", "-address", address, name),
				  &(struct error){0});
	const char *value = result_keep(doctor->findings, answer ? text_trim(answer) : "");

	free(answer);
	return text_after(value, "Not defined") ? "" : value;
}

static const char *ask_job_setting(struct doctor *doctor, const char *address, const char *job,
				   const char *name)
{
	return ask_setting(doctor, address, TEXT("STARTD_CRON_%s_%s", job, name));
}

/* A period is a number of seconds, or has the suffix s, m or h. */
static int64_t period_ms(const char *text)
{
	char *unit;
	int64_t number = strtoll(text, &unit, 10);

	number = MAX(MIN(number, INT32_MAX), 0);
	if (*unit == 'h' || *unit == 'H')
		return number * HOUR_MS;
	return number * (*unit == 'm' || *unit == 'M' ? MINUTE_MS : SECOND_MS);
}

/* Returns the period of a job that calls the gate, or 0 if the job is of no use. */
static int64_t examine_job(struct doctor *doctor, const char *address, const char *job,
			   const char *program)
{
	const char *mode = ask_job_setting(doctor, address, job, "MODE");
	int64_t every_ms = period_ms(ask_job_setting(doctor, address, job, "PERIOD"));

	if (!strstr(ask_job_setting(doctor, address, job, "ARGS"), HTCONDOR_OPTION) &&
	    !script_has_line(program, HTCONDOR_OPTION, NULL)) {
		doctor_note(doctor, CRON_ID, STATUS_FAIL,
			    "%s calls the gate without " HTCONDOR_OPTION, job);
		doctor_advise(doctor, "set STARTD_CRON_%s_ARGS = " HTCONDOR_OPTION, job);
		return 0;
	}
	if (!every_ms ||
	    (*mode && strcasecmp(mode, "Periodic") != 0 && strcasecmp(mode, "WaitForExit") != 0)) {
		doctor_note(doctor, CRON_ID, STATUS_FAIL, "%s has no period, so it is not repeated",
			    job);
		doctor_advise(doctor,
			      "set STARTD_CRON_%s_MODE = Periodic and STARTD_CRON_%s_PERIOD = 10s",
			      job, job);
		return 0;
	}
	if (every_ms > LONGEST_PERIOD_MS) {
		doctor_note(doctor, CRON_ID, STATUS_WARN,
			    "a node that is known to be sick starts jobs for up to %s",
			    units_duration(every_ms).text);
		doctor_advise(doctor, "set STARTD_CRON_%s_PERIOD = 10s", job);
	} else {
		doctor_note(doctor, CRON_ID, STATUS_OK, "%s calls the gate every %s", job,
			    units_duration(every_ms).text);
	}
	return every_ms;
}

/* Returns how often the startd calls the gate, or 0. */
static int64_t examine_cron(struct doctor *doctor, const char *address)
{
	char *jobs = xstrdup(ask_setting(doctor, address, "STARTD_CRON_JOBLIST"));
	int64_t every_ms = -1;

	for (char *rest = jobs, *job; every_ms < 0 && (job = strtok_r(rest, ", \t", &rest));) {
		const char *program = ask_job_setting(doctor, address, job, "EXECUTABLE");

		if (!callout_fault(program))
			every_ms = examine_job(doctor, address, job, program);
	}
	free(jobs);
	if (every_ms >= 0)
		return every_ms;
	doctor_note(doctor, CRON_ID, STATUS_FAIL, "no job in STARTD_CRON_JOBLIST calls the gate");
	doctor_advise(doctor, INSTALL_SAMPLE);
	return 0;
}

struct slot {
	const char *name;
	const char *healthy;
	const char *time;
	const char *reason;
	const char *start;
};

static void examine_answer(struct doctor *doctor, const struct slot *slot, int64_t every_ms)
{
	int64_t answered_ms = text_is_digits(slot->time)
				      ? MIN(strtoll(slot->time, NULL, 10), UINT32_MAX) * SECOND_MS
				      : 0;

	if (clock_wall_ms() - answered_ms > 2 * every_ms + LATENESS_MS) {
		doctor_note(doctor, ANSWER_ID, STATUS_FAIL, "the gate %s",
			    answered_ms ? "has stopped answering the startd"
					: "has not answered the startd");
		doctor_advise(doctor, "run %s " HTCONDOR_OPTION " as condor, and read the StartLog",
			      doctor->gate.text);
	} else if (strcmp(slot->healthy, "true") == 0) {
		doctor_note(doctor, ANSWER_ID, STATUS_OK,
			    "the startd knows that the node is healthy");
	} else {
		doctor_note(doctor, ANSWER_ID, STATUS_SKIP, "the startd knows of a fault: %s",
			    slot->reason);
	}
}

/* Returns false after a finding.  A slot type can have a START of its own. */
static bool examine_start(struct doctor *doctor, const struct slot *slot)
{
	if (!strcasestr(slot->start, HEALTHY_ATTRIBUTE))
		doctor_note(doctor, START_ID, STATUS_FAIL,
			    "START of %s does not test " HEALTHY_ATTRIBUTE
			    ", so jobs start on a sick node",
			    slot->name);
	else if (!strcasestr(slot->start, TIME_ATTRIBUTE))
		doctor_note(doctor, START_ID, STATUS_FAIL,
			    "START of %s does not test " TIME_ATTRIBUTE
			    ", so the node stays open if the gate stops answering",
			    slot->name);
	else
		return true;
	doctor_advise(doctor,
		      "add && $(NODEVET_IS_HEALTHY), from nodevet's htcondor.conf, to the last "
		      "START and to each SLOT_TYPE_n_START, then condor_reconfig");
	return false;
}

static void examine_slots(struct doctor *doctor, char *table, int64_t every_ms)
{
	size_t count = 0;

	for (char *line; (line = text_next_line(&table));) {
		struct slot slot = {strsep(&line, "\t")};

		slot.healthy = strsep(&line, "\t");
		slot.time = strsep(&line, "\t");
		slot.reason = strsep(&line, "\t");
		if (!(slot.start = line))
			continue;
		if (count++ == 0 && every_ms)
			examine_answer(doctor, &slot, every_ms);
		if (!examine_start(doctor, &slot))
			return;
	}
	if (count) {
		doctor_note(doctor, START_ID, STATUS_OK,
			    "each slot tests the gate's answer and its age");
	} else {
		doctor_note(doctor, START_ID, STATUS_UNKNOWN, "the startd shows no slot");
		doctor_advise(doctor, "try again when it has started");
	}
}

static void examine_node(struct doctor *doctor)
{
	struct error error;

	if (!doctor->daemon || !doctor_locate(doctor, "condor_config_val", false))
		return;

	char *address = find_startd(doctor, &error);
	char *table = address ? doctor_ask(doctor,
					   ARGV("condor_status", "-direct", address, "-af:t",
						"Name", HEALTHY_ATTRIBUTE, TIME_ATTRIBUTE,
						REASON_ATTRIBUTE, "unparse(Start)"),
					   &error)
			      : NULL;
	if (table) {
		examine_slots(doctor, table, examine_cron(doctor, address));
	} else {
		doctor_note(doctor, "htcondor:startd", STATUS_UNKNOWN, "%s", error.text);
		doctor_advise(doctor, "try again when the startd answers, and lets this host READ");
	}
	free(table);
	free(address);
}

static void examine_head(struct doctor *doctor)
{
	struct error error;
	char *constraint = doctor_ask(
		doctor, ARGV("condor_config_val", "-raw", "NEGOTIATOR_SLOT_CONSTRAINT"), &error);

	if (constraint && strstr(constraint, HELD_SETTING)) {
		doctor_note(doctor, HOLDS_ID, STATUS_OK, "the negotiator passes over held nodes");
	} else {
		doctor_note(
			doctor, HOLDS_ID, STATUS_WARN,
			"a held node that boots without its hold starts jobs until the next sync");
		doctor_advise(doctor, "run fleet sync on the central manager, install nodevet's "
				      "htcondor-manager.conf as the last file in its config.d, "
				      "then condor_reconfig");
	}
	free(constraint);
}

const struct doctor_ops htcondor_doctor = {examine_node, .examine_head = examine_head};
