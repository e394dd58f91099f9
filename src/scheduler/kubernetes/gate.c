/*
 * The gate as a plugin of node-problem-detector.  It starts no rescue: in a pod, the checks would
 * judge the pod and not the node.
 */
#include <stdio.h>
#include <unistd.h>

#include "kubernetes.h"
#include "nodevet/scheduler/gate.h"
#include "nodevet/scheduler/sync.h"
#include "nodevet/state/paths.h"

/* The exit codes that make the condition False, True and Unknown. */
enum {
	PLUGIN_OK,
	PLUGIN_PROBLEM,
	PLUGIN_UNKNOWN,
};

/* The reason has no prefix, since only 80 bytes of it are kept by default. */
static int serve_detector(void)
{
	struct result_file published;

	result_file_peek_system(&published, false);

	const char *reason = result_why_closed(&published.header);
	printf("%.*s\n", REASON_LIMIT, reason ? reason : "healthy");
	if (published.header.verdict == VERDICT_NONE)
		return PLUGIN_UNKNOWN;
	return reason ? PLUGIN_PROBLEM : PLUGIN_OK;
}

/*
 * Tells a release from a hold that a reboot has erased.  This takes a condition of its own, since
 * node-problem-detector drops the message of one that is False.
 */
static SLOW_PATH int report_hold_end(void)
{
	bool has_ended = paths_are_personal()
				 ? access(SYSTEM_STATE_DIR "/" SYNC_HOLD_ENDED, F_OK) == 0
				 : sync_has_flag(SYNC_HOLD_ENDED);

	return has_ended ? PLUGIN_PROBLEM : PLUGIN_OK;
}

static const struct gate_mode modes[] = {
	{PLUGIN_OPTION, "as its plugin: exit 0 healthy, 1 sick, 2 no verdict", serve_detector},
	{HOLD_ENDED_OPTION, "as its second plugin: exit 1 after nodevet release", report_hold_end},
	{0},
};

const struct gate_ops kubernetes_gate = {.modes = modes};
