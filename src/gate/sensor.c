/*
 * The gate as Grid Engine's load sensor: a report for each line of input.  A queue's threshold on
 * nodevet_unhealthy stops dispatch and lifts by itself, so an admin's own disabling is never
 * touched.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gate.h"
#include "nodevet/host.h"
#include "nodevet/text.h"

static void report(const char *host)
{
	struct published published;

	published_glance(&published);

	bool healthy = verdict_is_healthy(published.head.verdict) ||
		       gate_passes_while_rescued(&published.head);
	const char *reason = published.head.reason ? published.head.reason : "unhealthy";

	printf("begin\n%s:nodevet_unhealthy:%d\n%s:nodevet_reason:%.*s\nend\n", host, !healthy,
	       host, REASON_LIMIT, healthy ? "none" : reason);
}

int gate_serve_execd(void)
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
