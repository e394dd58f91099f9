/* Judges zombies, and processes that are stuck in uninterruptible sleep. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "load.h"
#include "nodevet/system/job_map.h"
#include "nodevet/system/offenders.h"
#include "nodevet/system/pods.h"
#include "nodevet/system/processes.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

/* Whose processes are excused. */
struct workloads {
	struct job_map jobs;
	bool excuses_pods;
};

static bool is_explained(const struct workloads *work, const struct process *process)
{
	return job_map_explains(&work->jobs, process) ||
	       (work->excuses_pods && pods_contain(process));
}

/* Returns how long its count of sleeps has stood still.  Any progress raises that count. */
static int64_t time_asleep_ms(struct probe *probe, const struct process *process, bool *killed)
{
	struct buffer status = {0};
	const char *key = TEXT("%d", process->pid);
	char *since = NULL;
	int64_t now_ms = clock_now_ms();

	process_read_status(process->pid, &status);
	uint64_t sleeps = text_number_after(buffer_text(&status), "\nvoluntary_ctxt_switches:", 0);
	const char *pending = strstr(buffer_text(&status), "\nShdPnd:");
	*killed = pending && strtoull(strchr(pending, ':') + 1, NULL, 16) >> (SIGKILL - 1) & 1;
	buffer_free(&status);

	const char *remembered = probe_recall(probe, key);
	bool same_sleep = remembered && strtoull(remembered, &since, 10) == sleeps;
	int64_t since_ms = same_sleep ? strtoll(since, NULL, 10) : now_ms;
	probe_remember(probe, key, "%" PRIu64 " %" PRId64, sleeps, since_ms);
	return now_ms - since_ms;
}

/* A job can cause this state, with vfork() for example.  It is excused unless SIGKILL failed. */
static void judge_stuck(struct probe *probe, const struct workloads *work)
{
	int64_t stuck_after_ms = section_duration(probe->options, "stuck_after");
	uint64_t limit = section_count(probe->options, "max_stuck");
	struct offenders stuck = {0};
	struct offenders in_jobs = {.by_uid = true};
	bool killed;

	/* Some drivers' threads idle in state D. */
	FOR_EACH_PROCESS(process)
		if (process->state == 'D' && !process->kernel_thread &&
		    time_asleep_ms(probe, process, &killed) >= stuck_after_ms)
			offenders_add(!killed && is_explained(work, process) ? &in_jobs : &stuck,
				      process, NULL);
	probe_measure(probe, "stuck_processes", NULL, (double)(stuck.count + in_jobs.count));
	if (stuck.count + in_jobs.count > limit)
		probe_report(probe, stuck.count > limit ? STATUS_FAIL : STATUS_WARN,
			     "processes stuck in uninterruptible sleep");
	offenders_publish(&stuck, probe);
	offenders_quote(&in_jobs, probe);
}

static void judge_zombies(struct probe *probe, const struct workloads *work)
{
	uint64_t limit = section_count(probe->options, "max_zombies");
	uint64_t zombies = 0;
	uint64_t in_jobs = 0;

	FOR_EACH_PROCESS(process) {
		zombies += process->state == 'Z';
		in_jobs += process->state == 'Z' && is_explained(work, process);
	}
	probe_measure(probe, "zombies", NULL, (double)zombies);
	if (zombies > limit) {
		probe_report(probe, zombies - in_jobs > limit ? STATUS_FAIL : STATUS_WARN,
			     "more than %" PRIu64 " zombies", limit);
		probe_detail(probe, "%" PRIu64 " zombies", zombies);
	}
}

void judge_stuck_processes(struct probe *probe)
{
	const struct section *section = probe->options;
	struct workloads work = {0};
	bool found = false;

	/* Mapping the jobs is costly, so do it only if there is a process to excuse. */
	FOR_EACH_PROCESS(process)
		found |= !process->kernel_thread && strchr("DZ", process->state);
	if (found && !section_bool(section, "during_jobs")) {
		work.jobs = job_map_create(NULL);
		work.excuses_pods = true;
	}
	if (section_has(section, "max_stuck"))
		judge_stuck(probe, &work);
	if (section_has(section, "max_zombies"))
		judge_zombies(probe, &work);
	job_map_free(&work.jobs);
}
