/*
 * The gate as slurmd's HealthCheckProgram, Prolog and Epilog.  Only a detached child talks to
 * Slurm.  A Prolog or an Epilog waits briefly for it, so that the drain has our reason and not
 * Slurm's.  The call at slurmd's start waits too: registering may start a job, or wipe a hold.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/scheduler/gate_calls.h"
#include "nodevet/state/history.h"
#include "nodevet/state/spared.h"
#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"
#include "slurm.h"

#define NODE_VARIABLE "SLURMD_NODENAME"
#define RECHECK_WAIT_MS 800
#define AFTER_REGISTRATION_MS (3 * SECOND_MS)

/* Closes `done` once the caller has no more to wait for. */
static void sync_in_child(const void *context, int done)
{
	struct sync_request request = *(const struct sync_request *)context;

	if (!request.at_daemon_start)
		close(done);
	slurm_leave_cgroups();
	gate_sync(&request, request.at_daemon_start ? GATE_WAIT_MS : 0);

	/* Registration can wipe a drain, and must come before a release. */
	if (request.at_daemon_start) {
		close(done);
		clock_sleep_ms(AFTER_REGISTRATION_MS);
		request.at_daemon_start = false;
		gate_sync(&request, SCHEDULER_READ_MS);
	}
}

/* Writes a byte if the sync has succeeded. */
static void drain_before_job(const void *node, int answer)
{
	const struct sync_request request = {&slurm_scheduler, node, .drain_only = true};

	slurm_leave_cgroups();
	if (gate_sync(&request, GATE_WAIT_MS))
		file_write_all(answer, "d", 1);
}

/* Writes a byte if the Prolog's job is known not to have begun. */
static void ask_about_job(const void *node, int answer)
{
	struct result_file published;

	result_file_read(&published, NULL);
	if (slurm_job_is_new(&published.header.scheduler, node, getenv("SLURM_JOB_ID")))
		file_write_all(answer, "n", 1);
}

static bool runs_in(const char *script)
{
	const char *context = getenv("SLURM_SCRIPT_CONTEXT");

	return context && strcmp(context, script) == 0;
}

static void set_flag(const char *flag)
{
	struct error error;

	if (sync_set_flag(flag, true, &error) < 0)
		log_message(LOG_ERR, "%s", error.text);
}

/* Records that the answer will fail a Prolog or an Epilog, if the caller is one. */
static void note_failed_script(const struct result_header *header)
{
	bool is_prolog = runs_in("prolog_slurmd");

	if ((is_prolog || runs_in("epilog_slurmd")) && !verdict_is_healthy(header->verdict))
		set_flag(is_prolog ? FAILED_PROLOG : FAILED_EPILOG);
}

/* A failed Prolog ends its job, so it fails only for one that is known not to have begun. */
static int serve_prolog(const char *node, struct result_file *published)
{
	const char *job = getenv("SLURM_JOB_ID");

	if (verdict_is_healthy(published->header.verdict))
		return 0;

	int64_t deadline_ms = clock_now_ms() + GATE_WAIT_MS;
	bool has_job = job && text_is_digits(job);
	int drain = gate_start_child(drain_before_job, node);
	bool refuses =
		!has_job || gate_await_child(gate_start_child(ask_about_job, node), deadline_ms);

	/* With no verdict, a sync may succeed and drain nothing. */
	bool is_drained =
		gate_await_child(drain, deadline_ms) && published->header.verdict == VERDICT_FAIL;
	result_file_peek(published);
	int exit_code = gate_answer(&published->header);
	if (exit_code && has_job && !refuses)
		log_message(LOG_NOTICE, "job %s goes on, since it may have begun", job);
	if (!exit_code || !refuses)
		return 0;

	/* Unless the node is drained by now, Slurm is about to write its own reason. */
	if (!is_drained)
		set_flag(SYNC_CAUSED_PROLOG_ERROR);
	note_failed_script(&published->header);
	return exit_code;
}

/* Only Slurm 25.11 and later have such jobs, and only they give a job a SLUID. */
static bool job_is_expedited(const struct scheduler_settings *settings, const char *job)
{
	struct error ignored;

	if (!job || !text_is_digits(job) || !getenv("SLURM_JOB_SLUID"))
		return false;
	char *text =
		SLURM_ASK(settings, SCHEDULER_READ_MS, &ignored, "scontrol", "show", "job", job);
	bool is_expedited = text && strstr(text, " ExpeditedRequeue=Yes");
	free(text);
	return is_expedited;
}

/* Checks, and drains a sick node.  Writes a byte if the Epilog must then fail. */
static void check_and_drain(const void *node, int answer)
{
	const struct sync_request request = {&slurm_scheduler, node, .drain_only = true};
	const char *job = getenv("SLURM_JOB_ID");
	struct result_file published;
	const struct result_header *header = &published.header;

	slurm_leave_cgroups();
	result_file_peek(&published);
	gate_check_after_job(header, job);
	result_file_peek(&published);
	if (verdict_is_healthy(header->verdict))
		return;

	bool is_told = gate_sync(&request, GATE_WAIT_MS);
	result_file_peek(&published);
	if (header->verdict == VERDICT_FAIL &&
	    (is_told ? !header->hold && job_is_expedited(&header->scheduler, job)
		     : sync_has_flag(NODE_IS_SPARED)))
		file_write_all(answer, "f", 1);
}

/*
 * Slurm holds a failed job of --requeue=expedite, unless an Epilog fails too.  A failure is also
 * the last way to drain a node that cannot send its drain, and that no head node is about to ask.
 * Otherwise the Epilog succeeds, since a failure would keep the site's later Epilogs from running.
 */
static int serve_epilog(const char *node, struct result_file *published)
{
	int64_t deadline_ms = clock_now_ms() + GATE_WAIT_MS;
	bool must_fail = gate_await_child(gate_start_child(check_and_drain, node), deadline_ms);

	result_file_peek(published);
	int exit_code = gate_answer(&published->header);
	if (!must_fail)
		return 0;
	if (exit_code && sync_has_flag(NODE_IS_SPARED))
		set_flag(SYNC_CAUSED_EPILOG_ERROR);
	note_failed_script(&published->header);
	return exit_code;
}

static void recheck(const void *header, int done)
{
	(void)done;
	slurm_leave_cgroups();
	gate_run_checks(header, NULL);
}

/* A check that failed because slurmd was not running must not drain the node when it starts. */
static void recheck_slurmd(struct result_file *published)
{
	const struct result_header *header = &published->header;

	if (header->verdict != VERDICT_FAIL || !header->missed_daemon ||
	    strcmp(header->missed_daemon, "slurmd") != 0 || !slurmd_is_calling_at_start())
		return;
	gate_await_child(gate_start_child(recheck, header), clock_now_ms() + RECHECK_WAIT_MS);
	result_file_peek(published);
}

/* From 26.05.2 the controller can say with each call whether the node is in service. */
static void heed_controller(const struct result_header *header, const char *node)
{
	const char *word = getenv("SLURM_NODE_IS_HEALTHY");

	if (word && verdict_is_healthy(header->verdict))
		sync_note_in_service(header, node, strcmp(word, "yes") == 0);
}

static int serve(struct result_file *published, bool may_act)
{
	const struct result_header *header = &published->header;
	const char *node = getenv(NODE_VARIABLE);

	if (!may_act)
		note_failed_script(header);
	if (!may_act || !node || !*node)
		return GATE_NOT_HANDLED;
	if (runs_in("prolog_slurmd"))
		return serve_prolog(node, published);
	if (runs_in("epilog_slurmd"))
		return serve_epilog(node, published);

	/* A job inherits the node's name too, but is only asking. */
	if (getenv("SLURM_SCRIPT_CONTEXT") || getenv("SLURM_JOB_ID"))
		return gate_answer(header);

	int64_t called_ms = clock_now_ms();
	gate_calls_note();
	recheck_slurmd(published);
	heed_controller(header, node);
	bool is_healthy = verdict_is_healthy(header->verdict);

	/* Finding out which of slurmd's calls this is costs time, so a settled node skips it. */
	if (!is_healthy || !sync_is_settled(header, node)) {
		const struct sync_request request = {
			&slurm_scheduler, node, .at_daemon_start = slurmd_is_calling_at_start()};

		/* Only a reboot loses a hold, so one look in each boot is enough to rule that out.
		 */
		int64_t wait_ms = is_healthy && !sync_may_find_lost_hold(node) ? 0 : GATE_WAIT_MS;

		if (gate_needs_sync(&request, header))
			gate_await_child(gate_start_child(sync_in_child, &request),
					 called_ms + wait_ms);
	}
	return gate_answer(header);
}

const struct gate_ops slurm_gate = {serve, NODE_VARIABLE};
