/* What a worker does for one check, and how its answer travels. */
#include "answer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/jobs.h"
#include "nodevet/text.h"

static void observe(const struct check *check, struct probe *probe)
{
	int64_t started_us = clock_now_us();

	if (check->only_when_idle && jobs_running())
		probe_skip(probe, "a job is running");
	else
		check->kind->observe(probe);
	if (!probe->finding.summary.data)
		probe_unknown(probe, "the check reported nothing");

	/* One wording for every time-out, so that the reason holds still while a command is stuck.
	 */
	if (probe->finding.timed_out && !probe->finding.latch)
		answer_time_out(check, &probe->finding);
	probe->finding.duration_us = clock_now_us() - started_us;
}

bool answer_give(const struct task *task, size_t number, int64_t deadline_ms, bool read_only,
		 int fd)
{
	static const struct pairs nothing;
	struct buffer answer = {0};
	struct probe probe = {
		.title = task->check->title,
		.options = task->check->options,
		.read_only = read_only,
		.cleared = task->cleared,
		.deadline_ms = deadline_ms,
		.recalled = task->recalled ? task->recalled : &nothing,
	};

	/* Ends a worker whose supervisor has gone. */
	alarm((unsigned)(task->check->timeout_ms / SECOND_MS + 2));
	observe(task->check, &probe);

	buffer_format(&answer, "\nanswer %zu\n", number);
	finding_write(&probe.finding, &answer);
	buffer_add_text(&answer, "end\n");
	file_write_all(fd, answer.data, answer.length);

	bool in_time = !probe.finding.timed_out;
	buffer_free(&answer);
	finding_free(&probe.finding);
	return in_time;
}

bool answer_take(char **cursor, size_t *number, struct finding *finding)
{
	bool open = false;

	for (char *line; (line = text_next_line(cursor));) {
		const char *key = strsep(&line, " ");

		if (line && strcmp(key, "answer") == 0) {
			finding_free(finding);
			*number = strtoul(line, NULL, 10);
			open = true;
		} else if (open && strcmp(key, "end") == 0) {
			return true;
		} else if (open) {
			open = line && finding_read_line(finding, key, line) == 0;
		}
	}
	finding_free(finding);
	return false;
}

void answer_time_out(const struct check *check, struct finding *finding)
{
	finding_free(finding);
	finding->status = STATUS_FAIL;
	finding->timed_out = true;
	finding->duration_us = check->timeout_ms * 1000;
	buffer_add_text(&finding->summary, "not responding");
	buffer_format(&finding->detail, "timed out after %s",
		      units_duration(check->timeout_ms).text);
}
