/*
 * The gate as Grid Engine's load sensor and prolog.  The sensor reports once for each line of
 * input.  A queue's threshold on nodevet_unhealthy stops dispatch and lifts by itself, so a queue
 * that an admin has disabled is never touched.  The prolog refuses jobs between two reports.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gridengine.h"
#include "nodevet/scheduler/gate.h"
#include "nodevet/util/host.h"
#include "nodevet/util/text.h"

/* Any other failure of a prolog puts the queue or the job into an error state. */
#define EXIT_RESCHEDULE 99

static void report(const char *host)
{
	struct result_file published;
	const char *reason = gate_poll(&published);

	printf("begin\n%s:" UNHEALTHY_VALUE ":%d\n%s:" REASON_VALUE ":%.*s\nend\n", host,
	       reason != NULL, host, REASON_LIMIT, reason ? reason : "none");
}

static int serve_execd(void)
{
	/* The name under which sge_execd reports, which may differ from the kernel's. */
	const char *host = getenv("HOST");
	char *line = NULL;
	size_t size = 0;

	signal(SIGCHLD, SIG_IGN); /* a rescue leaves no zombie */
	while (getline(&line, &size, stdin) >= 0 && strcmp(text_trim(line), "quit") != 0) {
		report(host && *host ? host : host_full_name());
		if (fflush(stdout) != 0)
			break;
	}
	free(line);
	return 0;
}

/*
 * This runs as the job's owner, with the job's output files, so it starts and prints nothing.  With
 * no verdict it accepts the job: the sensor may still report 0, and a refused job would then come
 * back for ever.
 */
static int serve_prolog(void)
{
	return gate_host_has_failed() ? EXIT_RESCHEDULE : 0;
}

/* Grid Engine passes a load sensor no arguments, so a link's name selects that mode. */
static const struct gate_mode modes[] = {
	{"--load-sensor", "serve Grid Engine, as it also does by the name nodevet-load-sensor",
	 serve_execd, "nodevet-load-sensor"},
	{"--sge-prolog", "as a Grid Engine prolog: exit 99 on a failed or held host, else 0",
	 serve_prolog},
	{0},
};

const struct gate_ops gridengine_gate = {.modes = modes};
