/* load: the load average, and what lies behind a bad one: stuck tasks, zombies and kswapd. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/check.h"
#include "nodevet/clock.h"
#include "nodevet/counters.h"
#include "nodevet/draft.h"
#include "nodevet/file.h"
#include "nodevet/jobs.h"
#include "nodevet/offenders.h"
#include "nodevet/processes.h"
#include "nodevet/text.h"
#include "nodevet/topology.h"

#define DEFAULT_MAX_PER_CPU 2.0
#define KSWAPD_WINDOW_MS (10 * MINUTE_MS)
#define STATUS_LIMIT 65536

/* After this many of its periods, an average has shed 99% of what a job added. */
#define PERIODS_TO_SETTLE 5

/* The kernel takes a sample every 5 s, so two readings may be that much closer than they seem. */
#define SAMPLING_SLACK_MS (10 * SECOND_MS)

static const struct option_spec options[] = {
	{"max_per_cpu", OPTION_NUMBER,
	 "the 5-minute average for each hardware thread at which it fails; 2 if no limit is set"},
	{"max_1m", OPTION_NUMBER, "the 1-minute average at which it fails"},
	{"max_5m", OPTION_NUMBER, "the 5-minute average at which it fails"},
	{"max_15m", OPTION_NUMBER, "the 15-minute average at which it fails"},
	{"per", OPTION_CHOICE, "what max_1m, max_5m and max_15m are counted for", "node",
	 .choices = "node|core|thread"},
	{"during_jobs", OPTION_BOOL, "true judges the averages while jobs run, too", "false"},
	{"max_stuck", OPTION_COUNT, "how many processes may be stuck in uninterruptible sleep"},
	{"stuck_after", OPTION_DURATION, "how long such a sleep must last to count", "5m"},
	{"max_zombies", OPTION_COUNT, "how many zombies there may be"},
	{"max_kswapd_cpu", OPTION_PERCENT, "share of a CPU that a kswapd may take over 10 minutes"},
	{"max_kswapd_time", OPTION_DURATION,
	 "CPU time since boot that one of several NUMA nodes' kswapd may take"},
	{"max_kswapd_ratio", OPTION_COUNT,
	 "how many times the idlest kswapd's CPU time the busiest may take"},
	{0},
};

static const struct average {
	const char *name;
	const char *option;
	int minutes;
} averages[] = {{"1m", "max_1m", 1}, {"5m", "max_5m", 5}, {"15m", "max_15m", 15}};

static int read_averages(double *loads)
{
	char line[128];

	if (file_read_value(line, sizeof(line), "/proc/loadavg") < 0)
		return -1;
	char *cursor = line;
	for (size_t i = 0; i < COUNT_OF(averages); i++) {
		const char *start = cursor;

		loads[i] = strtod(start, &cursor);
		if (cursor == start)
			return -1;
	}
	return 0;
}

static bool sets_a_limit(const struct section *section)
{
	for (const struct option_spec *option = options; option->name; option++)
		if (text_after(option->name, "max_") && section_has(section, option->name))
			return true;
	return false;
}

/* How many there are of what `per` names. */
static int count_units(struct probe *probe)
{
	struct topology cpus;
	struct error error;

	if (section_is(probe->options, "per", "node"))
		return 1;
	int units = (int)sysconf(_SC_NPROCESSORS_ONLN);
	if (section_is(probe->options, "per", "thread"))
		return units;
	if (topology_get(probe, &cpus, &error) < 0)
		probe_unknown(probe, "%s", error.text);
	else if (cpus.cores)
		units = cpus.cores;
	topology_free(&cpus);
	return units;
}

/* Negative if there is none. */
static double limit_of(const struct section *section, const struct average *average, int units)
{
	double limit = section_has(section, average->option)
			       ? section_number(section, average->option) * units
			       : -1;
	bool per_cpu_is_set = section_has(section, "max_per_cpu");

	if (average->minutes != 5 || (!per_cpu_is_set && sets_a_limit(section)))
		return limit;
	double per_cpu =
		per_cpu_is_set ? section_number(section, "max_per_cpu") : DEFAULT_MAX_PER_CPU;
	double scaled = per_cpu * (double)sysconf(_SC_NPROCESSORS_ONLN);
	return limit < 0 ? scaled : MIN(limit, scaled);
}

/*
 * A job may come and go between two runs.  What it left above the limit shrinks exponentially, and
 * so by more than 1 + t/period, which a load with a lasting cause does not.
 */
static bool is_dying_away(struct probe *probe, const struct average *average, double load,
			  double limit)
{
	const char *remembered = probe_recall(probe, average->name);
	char *rest;

	if (!remembered) {
		probe_remember(probe, average->name, "%" PRId64 " %f", clock_now_ms(), load);
		return !probe->read_only; /* which gets no second look */
	}
	probe_remember(probe, average->name, "%s", remembered);
	int64_t passed_ms = clock_now_ms() - strtoll(remembered, &rest, 10) - SAMPLING_SLACK_MS;
	double periods = (double)passed_ms / (double)(MINUTE_MS * average->minutes);
	return (load - limit) * (1 + periods) < strtod(rest, NULL) - limit;
}

/* Looks for jobs only when an average is high, so that a quiet run reads one file. */
static void judge_averages(struct probe *probe, const double *loads)
{
	const char *remembered = probe_recall(probe, "job");
	int64_t job_seen_ms = remembered ? strtoll(remembered, NULL, 10) : 0;
	int units = count_units(probe);
	bool spares_jobs = !section_bool(probe->options, "during_jobs");
	bool spared = false;

	for (size_t i = 0; i < COUNT_OF(averages); i++) {
		double limit = limit_of(probe->options, &averages[i], units);
		int64_t settling_ms = PERIODS_TO_SETTLE * MINUTE_MS * averages[i].minutes;

		probe_measure(probe, "load_average", averages[i].name, loads[i]);
		if (limit < 0 || loads[i] < limit)
			continue;
		bool dying_away = false;
		if (spares_jobs && jobs_running())
			job_seen_ms = clock_now_ms();
		else if (spares_jobs)
			dying_away = is_dying_away(probe, &averages[i], loads[i], limit);
		if (dying_away || (job_seen_ms && clock_now_ms() - job_seen_ms < settling_ms))
			spared = true;
		else
			probe_fail(probe, "%d-minute average of %g or more", averages[i].minutes,
				   limit);
	}
	if (spared)
		probe_remember(probe, "job", "%" PRId64, job_seen_ms);
	probe_ok(probe, spared ? "high, but put down to a job" : "within its limits");
	probe_detail(probe, "%.2f, %.2f, %.2f", loads[0], loads[1], loads[2]);
}

/* How often it has gone to sleep.  A process that makes any progress does so again and again. */
static uint64_t count_sleeps(pid_t pid)
{
	struct buffer status = {0};
	char *path = xformat("/proc/%d/status", pid);

	file_read(path, STATUS_LIMIT, &status);
	uint64_t sleeps = text_number_after(buffer_text(&status), "\nvoluntary_ctxt_switches:", 0);
	buffer_free(&status);
	free(path);
	return sleeps;
}

static int64_t time_asleep_ms(struct probe *probe, const struct process *process)
{
	char key[16];
	char *since = NULL;
	uint64_t sleeps = count_sleeps(process->pid);
	int64_t now_ms = clock_now_ms();

	snprintf(key, sizeof(key), "%d", process->pid);
	const char *remembered = probe_recall(probe, key);
	bool same_sleep = remembered && strtoull(remembered, &since, 10) == sleeps;
	int64_t since_ms = same_sleep ? strtoll(since, NULL, 10) : now_ms;
	probe_remember(probe, key, "%" PRIu64 " %" PRId64, sleeps, since_ms);
	return now_ms - since_ms;
}

static void judge_stuck(struct probe *probe)
{
	int64_t stuck_after_ms = section_duration(probe->options, "stuck_after");
	struct offenders stuck = {0};
	const struct process *process;

	/* Some drivers' threads idle in that state. */
	for (size_t i = 0; (process = processes_at(i)); i++)
		if (process->state == 'D' && !process->kernel_thread &&
		    time_asleep_ms(probe, process) >= stuck_after_ms)
			offenders_add(&stuck, process, NULL);
	probe_measure(probe, "stuck_processes", NULL, (double)stuck.count);
	if (stuck.count > section_count(probe->options, "max_stuck"))
		probe_fail(probe, "processes stuck in uninterruptible sleep");
	offenders_publish(&stuck, probe);
}

static void judge_zombies(struct probe *probe)
{
	uint64_t limit = section_count(probe->options, "max_zombies");
	const struct process *process;
	uint64_t zombies = 0;

	for (size_t i = 0; (process = processes_at(i)); i++)
		zombies += process->state == 'Z';
	probe_measure(probe, "zombies", NULL, (double)zombies);
	if (zombies > limit) {
		probe_fail(probe, "more than %" PRIu64 " zombies", limit);
		probe_detail(probe, "%" PRIu64 " zombies", zombies);
	}
}

static void judge_kswapd_cpu(struct probe *probe, const struct process *kswapd)
{
	struct counter cpu = {kswapd->name, (uint64_t)kswapd->cpu_ms,
			      .window_ms = KSWAPD_WINDOW_MS};
	double percent = 100 * (double)counter_update(probe, &cpu).in_window / KSWAPD_WINDOW_MS;

	if (percent > section_percent(probe->options, "max_kswapd_cpu")) {
		probe_fail(probe, "%s is busy: memory is short", kswapd->name);
		probe_detail(probe, "%.1f%% of a CPU", percent);
	}
}

/* A ratio to nothing means nothing, so an idle kswapd beside a busy one halves the time allowed. */
static void judge_kswapd_balance(struct probe *probe, int64_t least_s, int64_t most_s)
{
	const struct section *section = probe->options;
	int64_t limit_s = section_duration(section, "max_kswapd_time") / SECOND_MS;
	bool too_long = section_has(section, "max_kswapd_time") &&
			most_s > (least_s ? limit_s : limit_s / 2);
	bool uneven = section_has(section, "max_kswapd_ratio") && least_s &&
		      (uint64_t)(most_s / least_s) > section_count(section, "max_kswapd_ratio");

	if (too_long || uneven) {
		probe_fail(probe, "kswapd is overworked on a NUMA node");
		probe_detail(probe, "CPU times from %" PRId64 "s to %" PRId64 "s", least_s, most_s);
	}
}

static void judge_kswapd(struct probe *probe)
{
	const struct process *process;
	int64_t least_ms = INT64_MAX;
	int64_t most_ms = 0;
	size_t count = 0;

	for (size_t i = 0; (process = processes_at(i)); i++) {
		if (!process->kernel_thread || !text_after(process->name, "kswapd"))
			continue;
		count++;
		least_ms = MIN(least_ms, process->cpu_ms);
		most_ms = MAX(most_ms, process->cpu_ms);
		if (section_has(probe->options, "max_kswapd_cpu"))
			judge_kswapd_cpu(probe, process);
	}
	if (count > 1)
		judge_kswapd_balance(probe, least_ms / SECOND_MS, most_ms / SECOND_MS);
}

static void observe(struct probe *probe)
{
	const struct section *section = probe->options;
	double loads[COUNT_OF(averages)];

	if (read_averages(loads) < 0) {
		probe_unknown(probe, "cannot read /proc/loadavg");
		return;
	}
	judge_averages(probe, loads);
	if (section_has(section, "max_stuck"))
		judge_stuck(probe);
	if (section_has(section, "max_zombies"))
		judge_zombies(probe);
	if (section_has(section, "max_kswapd_cpu") || section_has(section, "max_kswapd_time") ||
	    section_has(section, "max_kswapd_ratio"))
		judge_kswapd(probe);
}

static void suggest(struct draft *draft)
{
	double loads[COUNT_OF(averages)];

	if (read_averages(loads) < 0)
		return;

	/* A node that is busy without a job is taken as known good too, with room to spare. */
	double per_cpu = MAX(loads[0], loads[1]) / (double)sysconf(_SC_NPROCESSORS_ONLN);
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
		"hardware "
		"threads.  A job may load its node as it likes, so an average is not judged while "
		"one runs, nor for five of its periods after.  A process is stuck once it has not "
		"woken for `stuck_after`; one that is only busy with a slow disk is not.",
	.title = TITLE_OPTIONAL,
	.title_help = "a label, to tell several apart",
	.options = options,
	.observe = observe,
	.suggest = suggest,
};
