/* Running a command whose output may be far longer than what is worth keeping. */
#ifndef NODEVET_SIEVE_H
#define NODEVET_SIEVE_H

#include "nodevet/probe.h"

/*
 * As probe_run(), for a line of /bin/sh's.  However long the output is, the result has its first
 * line of text, and the first line that each pattern matches, less any !.  With patterns,
 * `truncated` says that a single line was over CHILD_OUTPUT_LIMIT.
 */
int sieve_run(struct probe *probe, const char *command, const struct strings *patterns,
	      struct child_result *result);

#endif
