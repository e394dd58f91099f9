/*
 * The gate as slurmd's callout.  Whatever talks to Slurm runs in a detached child, and only a
 * Prolog or Epilog waits for it, briefly, so that the drain carries our reason and not Slurm's.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gate.h"
#include "nodevet/clock.h"
#include "nodevet/journal.h"
#include "nodevet/sync.h"

#define CALLER_WAIT_MS 1800
#define AFTER_REGISTRATION_MS (3 * SECOND_MS)

static void bring_in_line(const struct sync_request *request, int64_t lock_wait_ms)
{
	struct published published;
	struct buffer outcome = {0};
	struct error error;
	int lock = sync_lock(request->node, lock_wait_ms, &error);

	/* Another change under way is no trouble.  A lock that cannot be had must not stop a drain.
	 */
	if (lock < 0 && errno == EWOULDBLOCK)
		return;
	if (lock < 0)
		journal_log(LOG_ERR, "%s", error.text);

	gate_rescue(&published);
	if (!(request->drain_only && verdict_is_healthy(published.head.verdict)) &&
	    sync_is_needed(&published.head, request->node))
		sync_node(request, &published.head, &outcome, &error);
	buffer_free(&outcome);
	if (lock >= 0)
		close(lock);
}

static _Noreturn void act(struct sync_request request)
{
	bring_in_line(&request, request.drain_only ? CALLER_WAIT_MS : 0);

	/* Registration can wipe a drain, and must come before a release. */
	if (request.at_daemon_start) {
		clock_sleep_ms(AFTER_REGISTRATION_MS);
		request.at_daemon_start = false;
		bring_in_line(&request, 0);
	}
	_exit(0);
}

/* Returns once the child is out of slurmd's reach; for a drain_only request, once it is done. */
static void act_in_child(const struct sync_request *request)
{
	int alive[2];

	if (pipe2(alive, O_CLOEXEC) < 0) {
		journal_log(LOG_ERR, "cannot make a pipe: %m");
		return;
	}
	pid_t child = child_fork_detached(request->drain_only ? alive[1] : -1);
	if (child == 0)
		act(*request);
	if (child < 0)
		journal_log(LOG_ERR, "cannot fork: %m");
	close(alive[1]);
	poll(&(struct pollfd){alive[0], POLLIN}, 1, CALLER_WAIT_MS);
	close(alive[0]);
}

static int serve_job_script(const char *node, bool is_prolog, struct published *published)
{
	const struct sync_request request = {&slurm_scheduler, node, .drain_only = true};
	struct error error;

	if (verdict_is_healthy(published->head.verdict))
		return 0;
	act_in_child(&request);
	published_glance(published);

	/* If the drain did not get through, Slurm is about to write its own reason. */
	if (is_prolog && !verdict_is_healthy(published->head.verdict) &&
	    sync_set_flag(SYNC_CAUSED_PROLOG_ERROR, true, &error) < 0)
		journal_log(LOG_ERR, "%s", error.text);
	int exit_code = gate_answer(&published->head);
	return is_prolog ? exit_code : 0;
}

int gate_serve_slurmd(const char *node, struct published *published)
{
	const char *context = getenv("SLURM_SCRIPT_CONTEXT");

	if (context && strcmp(context, "prolog_slurmd") == 0)
		return serve_job_script(node, true, published);
	if (context && strcmp(context, "epilog_slurmd") == 0)
		return serve_job_script(node, false, published);

	/* A job inherits the node's name too, but is only asking. */
	if (!context && !getenv("SLURM_JOB_ID") && sync_is_needed(&published->head, node))
		act_in_child(&(struct sync_request){
			&slurm_scheduler, node, .at_daemon_start = slurmd_is_calling_at_start()});
	return gate_answer(&published->head);
}
