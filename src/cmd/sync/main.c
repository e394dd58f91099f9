/*
 * nodevet-sync: drains or releases this node, to match its result.  Only nodevet-gate starts it
 * for that.  It links libc alone and reads no config, so it works where an upgrade has broken
 * nodevet.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/scheduler/gate.h"
#include "nodevet/state/history.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/text.h"

static const char usage[] =
	"nodevet-sync is for nodevet-gate to start.  Use nodevet-gate --sync.\n";

/* Restores a hold that a sync found lost, and empties the text.  False if there was no need. */
static bool restore_hold(struct buffer *text)
{
	struct result_file published;
	struct path runner;

	/* With no verdict, the node may still have the hold. */
	result_file_peek(&published);
	if (!text->length || published.header.hold || published.header.verdict == VERDICT_NONE)
		return false;
	gate_run_program(
		ARGV(path_of_program(&runner, "nodevet"), "hold", "--restored", "--", text->data),
		"cannot restore the hold: ");
	buffer_free(text);
	return true;
}

static int sync_and_report(const struct sync_request *request, struct error *error)
{
	struct result_file published;
	struct buffer outcome = {0};
	int lock = -1;

	if (!request->dry_run && (lock = sync_lock(request->node, SCHEDULER_READ_MS, error)) < 0) {
		/* If the lock is busy, the sync that holds it records any failure itself. */
		if (errno != EWOULDBLOCK)
			sync_note_failure(error);
		return -1;
	}

	/* The result may have changed while we waited for the lock. */
	result_file_read(&published, NULL);
	int status = sync_node(request, &published.header, &outcome, error);

	if (status == 0)
		puts(buffer_text(&outcome));
	if (lock >= 0)
		close(lock);
	buffer_free(&outcome);
	return status;
}

/* For `nodevet-gate --sync`, whose caller waits and reads what was done. */
static int serve_command(struct sync_request request)
{
	struct result_file published;
	const struct result_header *header = &published.header;
	struct error error;
	int status;

	result_file_read(&published, NULL);
	if (!request.scheduler) {
		request.scheduler = scheduler_find(header->scheduler.type);
		request.node = sync_node_name(header);
	}
	if (request.scheduler)
		status = sync_and_report(&request, &error);
	else if (scheduler_named(header->scheduler.type))
		status = scheduler_is_needed(header->scheduler.type, "--sync", &error);
	else
		status = error_set(&error, "no scheduler: add a scheduler section to the config, "
					   "then run \"nodevet run\"");
	if (!request.dry_run)
		restore_hold(request.lost_hold);
	return status == 0 ? 0 : gate_complain(&error);
}

/* Looks for a lost hold before a rescue, whose checks may take longer than the daemon waits. */
static void find_lost_hold(struct sync_request request)
{
	struct result_file published;
	struct buffer outcome = {0};
	struct error ignored;

	result_file_read(&published, NULL);
	request.dry_run = true;
	if (published.header.verdict == VERDICT_NONE)
		sync_node(&request, &published.header, &outcome, &ignored);
	buffer_free(&outcome);
}

/* Returns whether the scheduler has been told all that it needs to know. */
static bool rescue_and_sync(const struct sync_request *request, int64_t lock_wait_ms)
{
	struct result_file published;
	struct buffer outcome = {0};
	struct error error;
	int lock = sync_lock(request->node, lock_wait_ms, &error);

	/* A busy lock means that another sync does the work.  No other failure stops a drain. */
	if (lock < 0 && errno == EWOULDBLOCK)
		return false;
	if (lock < 0)
		log_message(LOG_ERR, "%s", error.text);

	gate_rescue(&published);
	bool is_told = (request->drain_only && verdict_is_healthy(published.header.verdict)) ||
		       !gate_needs_sync(request, &published.header) ||
		       sync_node(request, &published.header, &outcome, &error) == 0;
	buffer_free(&outcome);
	if (lock >= 0)
		close(lock);
	return is_told;
}

/* For gate_sync(), in a scheduler's call. */
static int serve_call(const struct sync_request *request, int64_t lock_wait_ms)
{
	if (request->at_daemon_start)
		find_lost_hold(*request);
	bool is_told = rescue_and_sync(request, lock_wait_ms);
	if (restore_hold(request->lost_hold))
		is_told = rescue_and_sync(request, lock_wait_ms);
	return is_told ? SYNC_EXIT_TOLD : SYNC_EXIT_NOT_TOLD;
}

/*
 * For a script that drains by what nodes report, and must not return one that has lost a part.
 * Exits 1 with the counts only while the node may return, so those of a sick node never count.
 */
static int report_parts(void)
{
	struct result_file published;
	const struct result_header *header = &published.header;

	result_file_peek_system(&published, false);
	if (result_why_closed(header))
		return 0;
	puts(header->parts_open ? header->parts_open : "none");
	return 1;
}

/* The arguments are MODE [SCHEDULER NODE [LOCK_WAIT_MS]].  Only a scheduler's call has the last. */
int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	struct buffer lost_hold = {0};
	const struct sync_request request = {
		argc > 3 ? scheduler_find(argv[2]) : NULL,
		argc > 3 ? argv[3] : NULL,
		.dry_run = strcmp(mode, SYNC_MODE_DRY_RUN) == 0,
		.drain_only = strcmp(mode, SYNC_MODE_DRAIN_ONLY) == 0,
		.at_daemon_start = strcmp(mode, SYNC_MODE_DAEMON_START) == 0,
		.lost_hold = &lost_hold,
	};
	bool has_mode = request.dry_run || request.drain_only || request.at_daemon_start ||
			strcmp(mode, SYNC_MODE_USUAL) == 0;

	if (strcmp(mode, "--version") == 0)
		return puts("nodevet-sync " PACKAGE_VERSION) < 0;
	if (strcmp(mode, "--parts") == 0)
		return report_parts();
	if (!has_mode || argc > 5 || (argc > 2 && !request.scheduler)) {
		fputs(usage, stderr);
		return GATE_EXIT_WRONG_CALL;
	}

	int exit_code = argc == 5 ? serve_call(&request, strtoll(argv[4], NULL, 10))
				  : serve_command(request);
	buffer_free(&lost_hold);
	return exit_code;
}
