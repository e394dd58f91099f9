/* Running nodevet: for the checks when cron has not run them, and for a hold that was lost. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gate.h"
#include "nodevet/child.h"
#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/journal.h"
#include "nodevet/paths.h"
#include "nodevet/process.h"

#define RESCUE_MS (2 * MINUTE_MS)

static void run_checks(const struct head *head)
{
	struct path runner;
	const char *argv[8] = {path_of_program(&runner, "nodevet"), "run", "--rescue"};
	size_t count = 3;
	struct child_result answer;
	struct error error;

	if (head->config && !getenv("NODEVET_CONFIG")) {
		argv[count++] = "--config";
		argv[count++] = head->config;
	}
	if (head->node) {
		argv[count++] = "--node";
		argv[count++] = head->node;
	}
	const struct child_request request = {argv, .timeout_ms = RESCUE_MS,
					      .inherit_environment = true};
	if (child_run_checked(&request, &answer, &error) < 0)
		journal_log(LOG_ERR, "no verdict, and %s", error.text);
	child_result_free(&answer);
}

/* One at a time, or a stuck runner would be joined by another at every call. */
static void rescue(struct published *published, int64_t wait_ms)
{
	struct error ignored;
	struct path path;

	paths_prepare_state(&ignored);
	int lock = file_lock(path_in_state(&path, "rescue.lock"), 0);
	bool is_under_way = lock < 0 && errno == EWOULDBLOCK;

	if (is_under_way)
		lock = file_lock(path.text, wait_ms);
	published_read(published, NULL);
	if (!is_under_way && published->head.verdict == VERDICT_NONE) {
		run_checks(&published->head);
		published_read(published, NULL);
	}
	if (lock >= 0)
		close(lock);
}

void gate_rescue(struct published *published)
{
	published_read(published, NULL);
	if (published->head.verdict == VERDICT_NONE)
		rescue(published, RESCUE_MS);
}

void gate_start_rescue(void)
{
	struct published published;

	if (child_fork_detached(-1) == 0) {
		rescue(&published, 0);
		_exit(0);
	}
}

bool gate_restore_hold(struct buffer *text)
{
	struct published published;
	struct child_result answer;
	struct error error;
	struct path runner;

	/* With no verdict, the node may still have the hold. */
	published_glance(&published);
	if (!text->length || published.head.hold || published.head.verdict == VERDICT_NONE)
		return false;

	const struct child_request request = {(const char *[]){path_of_program(&runner, "nodevet"),
							       "hold", "--", text->data, NULL},
					      .timeout_ms = RESCUE_MS, .inherit_environment = true};
	if (child_run_checked(&request, &answer, &error) < 0)
		journal_log(LOG_ERR, "cannot restore the hold: %s", error.text);
	child_result_free(&answer);
	buffer_free(text);
	return true;
}

/* It uses popen(3), whose shell may stay in between. */
bool gate_is_called_by_torque(void)
{
	struct process caller;

	if (process_read(getppid(), &caller) < 0 ||
	    (strcmp(caller.name, "sh") == 0 && process_read(caller.parent, &caller) < 0))
		return false;
	return strcmp(caller.name, "pbs_mom") == 0;
}
