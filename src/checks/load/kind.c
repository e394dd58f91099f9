/* load: the load average, and the causes of a bad one: stuck tasks, zombies and kswapd. */
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "load.h"
#include "nodevet/check/check.h"
#include "nodevet/system/jobs.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

static const struct option_spec options[] = {
	{"max_per_cpu", OPTION_NUMBER,
	 "the 5-minute average per hardware thread at which it fails; 2 if no limit is set"},
	{"max_1m", OPTION_NUMBER, "the 1-minute average at which it fails"},
	{"max_5m", OPTION_NUMBER, "the 5-minute average at which it fails"},
	{"max_15m", OPTION_NUMBER, "the 15-minute average at which it fails"},
	{"per", OPTION_CHOICE, "the unit of max_1m, max_5m and max_15m", "node",
	 .choices = "node|core|thread"},
	{"during_jobs", OPTION_BOOL, "true also fails for what a running job causes", "false"},
	{"max_stuck", OPTION_COUNT, "how many processes may be stuck in uninterruptible sleep"},
	{"stuck_after", OPTION_DURATION, "how long such a sleep must last to count", "5m"},
	{"max_zombies", OPTION_COUNT, "how many zombies there may be"},
	{"max_kswapd_cpu", OPTION_PERCENT, "share of a CPU that a kswapd may take over 10 minutes"},
	{"max_kswapd_time", OPTION_DURATION,
	 "CPU time since boot that a kswapd may take, on a node with several"},
	{"max_kswapd_ratio", OPTION_COUNT,
	 "limit on the busiest kswapd's CPU time divided by the idlest's"},
	{0},
};

bool load_sets_a_limit(const struct section *section)
{
	for (const struct option_spec *option = options; option->name; option++)
		if (text_after(option->name, "max_") && section_has(section, option->name))
			return true;
	return false;
}

int64_t load_time_since_job_ms(struct probe *probe, const char *key, bool pods_are_busy)
{
	int64_t now_ms = clock_now_ms();
	int64_t seen_ms = pods_are_busy || probe->follows_job || jobs_running()
				  ? now_ms
				  : number_or(probe_recall(probe, key), 0);

	probe_remember(probe, key, "%" PRId64, seen_ms);
	return seen_ms ? now_ms - seen_ms : INT64_MAX;
}

static void observe(struct probe *probe)
{
	const struct section *section = probe->options;
	struct loads loads;

	if (averages_read(&loads) < 0) {
		probe_unknown(probe, "cannot read /proc/loadavg");
		return;
	}
	averages_judge(probe, &loads);
	if (section_has(section, "max_stuck") || section_has(section, "max_zombies"))
		judge_stuck_processes(probe);
	if (section_has(section, "max_kswapd_cpu") || section_has(section, "max_kswapd_time") ||
	    section_has(section, "max_kswapd_ratio"))
		judge_kswapd(probe);
}

static void suggest(struct draft *draft)
{
	struct loads loads;

	if (averages_read(&loads) < 0)
		return;

	/* If the node is busy without a job, allow twice its present load. */
	double per_cpu =
		MAX(loads.averages[0], loads.averages[1]) / (double)sysconf(_SC_NPROCESSORS_ONLN);
	draft_comment(draft, "Judged only while no job runs.");
	draft_begin(draft, "load", NULL);
	draft_option(draft, "max_per_cpu", "%.0f",
		     jobs_running() ? DEFAULT_MAX_PER_CPU : MAX(DEFAULT_MAX_PER_CPU, 2 * per_cpu));
	draft_end(draft);
}

const struct check_kind load_kind = {
	.name = "load",
	.help = "the load average, stuck processes, zombies and kswapd",
	.description =
		"With no options, the 5-minute average must stay below twice the number of "
		"hardware threads. A high average fails only once it has lasted with no job on "
		"the node. A process is stuck if it has not woken for `stuck_after`; one that "
		"works on a slow disk does wake. A job's zombies, its stuck processes that have "
		"not been killed, and a kswapd that it keeps busy only warn. "
		"What Kubernetes pods use is excused in the same way.",
	ANY_TITLE,
	.options = options,
	.observe = observe,
	.suggest = suggest,
};
