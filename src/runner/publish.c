/* Ends a run: applies the hold and the silences, publishes the result, and logs what changed. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/runner/judge.h"
#include "nodevet/runner/overrides.h"
#include "nodevet/runner/tests.h"
#include "nodevet/scheduler/sync.h"
#include "nodevet/state/history.h"
#include "nodevet/state/lock.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/step_failure.h"
#include "nodevet/system/jobs.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "test_records.h"

/* Longer than any run waits for its workers. */
#define LOCK_WAIT_MS (50 * SECOND_MS)
#define PUBLISH_WAIT_MS (5 * SECOND_MS)
#define JOB_LIST_MS 500
#define SYNC_MS (30 * SECOND_MS)

int runner_lock(struct error *error)
{
	return lock_take("run", LOCK_WAIT_MS, "another run is still under way", error);
}

int publish_lock(void)
{
	return lock_take("publish", PUBLISH_WAIT_MS, NULL, NULL);
}

void publish_unlock(int lock)
{
	if (lock >= 0)
		close(lock);
}

static void apply_silences(struct result *result, const struct strings *silenced)
{
	FOR_EACH_IN(record, result->records, result->count) {
		record->silenced = false;
		for (size_t j = 0; j < silenced->count && check_can_be_silenced(record->id); j++)
			record->silenced |= check_id_matches(silenced->items[j], record->id);
	}
}

/* With no usable config nothing is checked, and with no readable hold nothing may be released. */
bool check_can_be_silenced(const char *id)
{
	return !check_id_names(id, CONFIG_RECORD) && !check_id_names(id, STATE_RECORD);
}

/* `kept_out` is a further reason to keep a healthy node closed, or NULL. */
static void judge_and_keep_out(struct result *result, const char *hold, const char *kept_out)
{
	struct result_header *header = &result->published.header;

	judge_node(result, hold);
	if (verdict_is_healthy(header->verdict) && !header->kept_out)
		header->kept_out = kept_out;
}

enum status *publish_prepare(struct result *result, const struct result *previous, bool booting)
{
	struct overrides overrides = {0};

	overrides_read(&overrides, previous->published.header.hold);
	if (overrides.trouble > STATUS_OK)
		result_add_own(result, previous, STATE_RECORD, overrides.trouble,
			       overrides.error.text);
	else
		result_remove(result, STATE_RECORD);
	result_show_failed_steps(result, previous);
	apply_silences(result, &overrides.silenced);

	const char *kept_out = tests_keep_node_out(result, previous, &overrides, booting);
	enum status *before = xcalloc(result->count, sizeof(*before));
	for (size_t i = 0; i < result->count; i++)
		before[i] = result->records[i].status;
	judge_and_keep_out(result, overrides.hold, kept_out);
	overrides_free(&overrides);
	return before;
}

void runner_load_status(struct result *result)
{
	const struct result_header *header = &result->published.header;

	result_load(result);
	if (header->verdict == VERDICT_NONE || paths_are_personal())
		return;

	result_show_failed_steps(result, result);
	judge_and_keep_out(result, header->hold, header->kept_out);
}

static void write_job_ids(const void *unused, int fd)
{
	struct strings ids = {0};

	(void)unused;
	jobs_list_ids(&ids);
	char *text = strings_join(&ids, " ");
	file_write_all(fd, text, strlen(text));
	free(text);
	strings_free(&ids);
}

/* Through a child, since a read of /proc or of a scheduler's spool can hang. */
static void find_jobs(struct buffer *jobs)
{
	int fd;
	pid_t pid = child_start(write_job_ids, NULL, &fd);

	buffer_add_text(jobs, "");
	if (pid > 0)
		child_collect(pid, fd, JOB_LIST_MS, jobs);
}

/* The first change fills `jobs`. */
static void log_change(const struct check_record *record, enum status before, struct buffer *jobs)
{
	if (record->status == before || (record->status <= STATUS_OK && before <= STATUS_OK))
		return;
	if (!jobs->data)
		find_jobs(jobs);

	const struct event event = {
		"changed",
		.check = record->id,
		.old_state = status_name(before),
		.new_state = status_name(record->status),
		.reason = buffer_text(&record->finding.summary),
		.jobs = jobs->length ? jobs->data : NULL,
		.quote = record->finding.quote.data,
	};
	char *line = check_record_describe(record, FOR_EVERYONE);
	int priority = record->status == STATUS_FAIL ? LOG_ERR : LOG_WARNING;
	history_add(record->status <= STATUS_OK ? LOG_NOTICE : priority, event, "%s", line);
	free(line);
}

int publish_and_log(struct result *result, const enum status *before, struct error *error)
{
	struct buffer jobs = {0};
	struct records faults = {0};

	fault_log_find_new(result, before, &faults);
	if (result_publish(result, error) < 0) {
		records_free(&faults);
		log_message(LOG_ERR, "%s", error->text);
		return -1;
	}

	/* Before the events, since a head node that sees one asks for its evidence. */
	fault_log_append(&faults);
	records_free(&faults);
	for (size_t i = 0; i < result->count; i++)
		log_change(&result->records[i], before[i], &jobs);
	buffer_free(&jobs);
	return 0;
}

int publish_again(struct result *result, struct error *error)
{
	/* A hold that has just ended stays in the result until the checks have run again. */
	const char *hold = hold_has_just_ended() ? result->published.header.hold : NULL;
	enum status *before = publish_prepare(result, result, false);

	if (hold && !result->published.header.hold)
		judge_node(result, hold);
	int status = publish_and_log(result, before, error);
	free(before);
	return status;
}

int runner_republish(struct error *error)
{
	struct result result = {0};
	int lock = publish_lock();
	int status = result_load_own(&result) ? publish_again(&result, error) : 0;

	publish_unlock(lock);
	result_free(&result);
	return status;
}

static int call_gate(const struct result_header *header, struct buffer *said, struct error *error)
{
	struct child_result answer;
	struct path gate;

	/* A user's own result knows no hold or latch, and that user may well be an operator. */
	if (paths_are_personal())
		return 0;
	if (!scheduler_find(header->scheduler.type) ||
	    !sync_is_needed(header, sync_node_name(header)))
		return 0;

	const struct child_request request = {
		(const char *[]){path_of_program(&gate, "nodevet-gate"), "--sync", NULL},
		.timeout_ms = SYNC_MS, .inherit_environment = true};
	int status = child_run_checked(&request, &answer, error);
	buffer_add_text(said, buffer_text(&answer.output));

	/* A gate that ran to its end has noted its own failure. */
	if (status < 0 && answer.exit_code != VERDICT_NONE)
		step_failure_set(RUN_STEP_SYNC, error->text);
	child_result_free(&answer);
	return status;
}

int runner_sync(const struct result_header *header, struct buffer *said, struct error *error)
{
	int status = call_gate(header, said, error);

	tests_start_if_due(header);
	return status;
}
