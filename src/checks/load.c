/* load: the load average, and what lies behind a bad one: stuck tasks, zombies and kswapd. */
#include <inttypes.h>
#include <signal.h>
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
#include "nodevet/job_map.h"
#include "nodevet/jobs.h"
#include "nodevet/offenders.h"
#include "nodevet/processes.h"
#include "nodevet/text.h"
#include "nodevet/topology.h"

#define DEFAULT_MAX_PER_CPU 2.0
#define KSWAPD_WINDOW_MS (10 * MINUTE_MS)

/* After this many of its periods, an average has shed 99% of what a job added. */
#define PERIODS_TO_SETTLE 5

/* A high average with no cause in sight must last this many of its periods, and this many runs. */
#define PERIODS_TO_LAST 3
#define RUNS_TO_LAST 3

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
	{"during_jobs", OPTION_BOOL, "true fails for what a running job causes, too", "false"},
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

struct loads {
	double averages[COUNT_OF(averages)];
	long runnable; /* threads at this moment, other than ours */
};

static int read_loads(struct loads *loads)
{
	char line[128];

	if (file_read_value(line, sizeof(line), "/proc/loadavg") < 0)
		return -1;
	char *cursor = line;
	for (size_t i = 0; i < COUNT_OF(averages); i++) {
		const char *start = cursor;

		loads->averages[i] = strtod(start, &cursor);
		if (cursor == start)
			return -1;
	}
	loads->runnable = strtol(cursor, NULL, 10) - 1;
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

/* A spell in which an average stays high, does not die away, and no job is seen. */
struct spell {
	int64_t read_ms;
	double load; /* at that time */
	int64_t since_ms;
	long runs;
	int64_t busy_since_ms; /* from when each run has seen the tasks that cause it; or 0 */
	bool lasting;
};

static bool recall_spell(const struct probe *probe, const char *key, struct spell *spell)
{
	const char *text = probe_recall(probe, key);
	char *rest;

	if (!text)
		return false;
	spell->read_ms = strtoll(text, &rest, 10);
	spell->load = strtod(rest, &rest);

	/* Version 0.1.0 kept only those two, from the spell's first run. */
	spell->since_ms = *rest ? strtoll(rest, &rest, 10) : spell->read_ms;
	spell->runs = *rest ? strtol(rest, &rest, 10) : RUNS_TO_LAST;
	spell->busy_since_ms = strtoll(rest, &rest, 10);
	spell->lasting = strtol(rest, NULL, 10);
	return true;
}

/* The average counts the tasks that are runnable, and those in uninterruptible sleep. */
static double count_active(const struct loads *loads)
{
	const struct process *process;
	long active = loads->runnable;

	for (size_t i = 0; (process = processes_at(i)); i++)
		active += process->state == 'D';
	return (double)active;
}

/* Jobs may come and go between runs, but the tasks of a lasting load are there in every run. */
static void extend_spell(struct spell *spell, int64_t period_ms, double load, double limit,
			 bool busy, bool settled)
{
	int64_t now_ms = clock_now_ms();
	double periods = (double)(now_ms - spell->read_ms - SAMPLING_SLACK_MS) / (double)period_ms;

	if (periods > 0) {
		/* What a job left above the limit shrinks exponentially: by over 1 + periods. */
		if ((load - limit) * (1 + periods) < spell->load - limit) {
			spell->since_ms = now_ms;
			spell->runs = 0;
		}
		spell->read_ms = now_ms;
		spell->load = load;
	}
	spell->runs++;
	if (!busy || !spell->busy_since_ms)
		spell->busy_since_ms = busy ? now_ms : 0;
	spell->lasting |= (busy && now_ms - spell->busy_since_ms >= period_ms) ||
			  (settled && spell->runs >= RUNS_TO_LAST &&
			   now_ms - spell->since_ms >= PERIODS_TO_LAST * period_ms);
}

/* How long ago a run last saw a job; INT64_MAX if none did.  Scans, so ask only when it matters. */
static int64_t time_since_job_ms(struct probe *probe, const char *key)
{
	const char *remembered = probe_recall(probe, key);
	int64_t now_ms = clock_now_ms();
	int64_t seen_ms =
		jobs_running() ? now_ms : strtoll(remembered ? remembered : "0", NULL, 10);

	probe_remember(probe, key, "%" PRId64, seen_ms);
	return seen_ms ? now_ms - seen_ms : INT64_MAX;
}

static bool is_lasting(struct probe *probe, const struct loads *loads, size_t which, double limit,
		       int64_t since_job_ms)
{
	const char *key = averages[which].name;
	int64_t period_ms = MINUTE_MS * averages[which].minutes;
	bool settled = since_job_ms >= PERIODS_TO_SETTLE * period_ms;
	int64_t now_ms = clock_now_ms();
	struct spell spell = {now_ms, loads->averages[which], now_ms, .runs = !since_job_ms};

	if (since_job_ms) {
		if (!recall_spell(probe, key, &spell) && probe->read_only)
			return settled; /* `nodevet check` gets no second look */
		extend_spell(&spell, period_ms, loads->averages[which], limit,
			     count_active(loads) >= limit, settled);
	}
	probe_remember(probe, key, "%" PRId64 " %f %" PRId64 " %ld %" PRId64 " %d", spell.read_ms,
		       spell.load, spell.since_ms, spell.runs, spell.busy_since_ms, spell.lasting);
	return spell.lasting;
}

/* Looks for jobs only when an average is high, so that a quiet run reads one file. */
static void judge_averages(struct probe *probe, const struct loads *loads)
{
	bool spares_jobs = !section_bool(probe->options, "during_jobs");
	int units = count_units(probe);
	int64_t since_job_ms = -1;

	for (size_t i = 0; i < COUNT_OF(averages); i++) {
		double limit = limit_of(probe->options, &averages[i], units);

		probe_measure(probe, "load_average", averages[i].name, loads->averages[i]);
		if (limit < 0 || loads->averages[i] < limit)
			continue;
		if (spares_jobs && since_job_ms < 0)
			since_job_ms = time_since_job_ms(probe, "job");
		if (!spares_jobs || is_lasting(probe, loads, i, limit, since_job_ms))
			probe_fail(probe, "%d-minute average of %g or more", averages[i].minutes,
				   limit);
	}
	probe_ok(probe, since_job_ms < 0 ? "within its limits" : "high, but put down to a job");
	probe_detail(probe, "%.2f, %.2f, %.2f", loads->averages[0], loads->averages[1],
		     loads->averages[2]);
}

/* A process that makes any progress goes to sleep again and again, and the kernel counts that. */
static int64_t time_asleep_ms(struct probe *probe, const struct process *process, bool *killed)
{
	struct buffer status = {0};
	char key[16];
	char *since = NULL;
	int64_t now_ms = clock_now_ms();

	process_read_status(process->pid, &status);
	uint64_t sleeps = text_number_after(buffer_text(&status), "\nvoluntary_ctxt_switches:", 0);
	const char *pending = strstr(buffer_text(&status), "\nShdPnd:");
	*killed = pending && strtoull(strchr(pending, ':') + 1, NULL, 16) >> (SIGKILL - 1) & 1;
	buffer_free(&status);

	snprintf(key, sizeof(key), "%d", process->pid);
	const char *remembered = probe_recall(probe, key);
	bool same_sleep = remembered && strtoull(remembered, &since, 10) == sleeps;
	int64_t since_ms = same_sleep ? strtoll(since, NULL, 10) : now_ms;
	probe_remember(probe, key, "%" PRIu64 " %" PRId64, sleeps, since_ms);
	return now_ms - since_ms;
}

/* A job can put itself in that state, as vfork() does.  It cannot make itself survive SIGKILL. */
static void judge_stuck(struct probe *probe, const struct job_map *jobs)
{
	int64_t stuck_after_ms = section_duration(probe->options, "stuck_after");
	uint64_t limit = section_count(probe->options, "max_stuck");
	struct offenders stuck = {0};
	struct offenders in_jobs = {.by_uid = true};
	const struct process *process;
	bool killed;

	/* Some drivers' threads idle in that state. */
	for (size_t i = 0; (process = processes_at(i)); i++)
		if (process->state == 'D' && !process->kernel_thread &&
		    time_asleep_ms(probe, process, &killed) >= stuck_after_ms)
			offenders_add(!killed && job_map_explains(jobs, process) ? &in_jobs
										 : &stuck,
				      process, NULL);
	probe_measure(probe, "stuck_processes", NULL, (double)(stuck.count + in_jobs.count));
	if (stuck.count + in_jobs.count > limit)
		probe_report(probe, stuck.count > limit ? STATUS_FAIL : STATUS_WARN,
			     "processes stuck in uninterruptible sleep");
	offenders_publish(&stuck, probe);
	offenders_quote(&in_jobs, probe);
}

static void judge_zombies(struct probe *probe, const struct job_map *jobs)
{
	uint64_t limit = section_count(probe->options, "max_zombies");
	const struct process *process;
	uint64_t zombies = 0;
	uint64_t in_jobs = 0;

	for (size_t i = 0; (process = processes_at(i)); i++) {
		zombies += process->state == 'Z';
		in_jobs += process->state == 'Z' && job_map_explains(jobs, process);
	}
	probe_measure(probe, "zombies", NULL, (double)zombies);
	if (zombies > limit) {
		probe_report(probe, zombies - in_jobs > limit ? STATUS_FAIL : STATUS_WARN,
			     "more than %" PRIu64 " zombies", limit);
		probe_detail(probe, "%" PRIu64 " zombies", zombies);
	}
}

static void judge_processes(struct probe *probe)
{
	const struct section *section = probe->options;
	const struct process *process;
	struct job_map jobs = {0};
	size_t i = 0;

	/* With no such process, it does not matter which are jobs'. */
	while ((process = processes_at(i)) &&
	       (process->kernel_thread || !strchr("DZ", process->state)))
		i++;
	if (process && !section_bool(section, "during_jobs"))
		jobs = job_map_create(NULL);
	if (section_has(section, "max_stuck"))
		judge_stuck(probe, &jobs);
	if (section_has(section, "max_zombies"))
		judge_zombies(probe, &jobs);
	job_map_free(&jobs);
}

static void judge_kswapd_cpu(struct probe *probe, const struct process *kswapd, bool excused)
{
	struct counter cpu = {kswapd->name, (uint64_t)kswapd->cpu_ms,
			      .window_ms = KSWAPD_WINDOW_MS};
	double percent = 100 * (double)counter_update(probe, &cpu).in_window / KSWAPD_WINDOW_MS;

	if (percent > section_percent(probe->options, "max_kswapd_cpu")) {
		probe_report(probe, excused ? STATUS_WARN : STATUS_FAIL,
			     "%s is busy: memory is short", kswapd->name);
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
	bool judges_cpu = section_has(probe->options, "max_kswapd_cpu");
	bool excused =
		judges_cpu && !section_bool(probe->options, "during_jobs") &&
		time_since_job_ms(probe, "kswapd.job") < KSWAPD_WINDOW_MS + KSWAPD_WINDOW_MS / 2;

	for (size_t i = 0; (process = processes_at(i)); i++) {
		if (!process->kernel_thread || !text_after(process->name, "kswapd"))
			continue;
		count++;
		least_ms = MIN(least_ms, process->cpu_ms);
		most_ms = MAX(most_ms, process->cpu_ms);
		if (judges_cpu)
			judge_kswapd_cpu(probe, process, excused);
	}
	if (count > 1)
		judge_kswapd_balance(probe, least_ms / SECOND_MS, most_ms / SECOND_MS);
}

static void observe(struct probe *probe)
{
	const struct section *section = probe->options;
	struct loads loads;

	if (read_loads(&loads) < 0) {
		probe_unknown(probe, "cannot read /proc/loadavg");
		return;
	}
	judge_averages(probe, &loads);
	if (section_has(section, "max_stuck") || section_has(section, "max_zombies"))
		judge_processes(probe);
	if (section_has(section, "max_kswapd_cpu") || section_has(section, "max_kswapd_time") ||
	    section_has(section, "max_kswapd_ratio"))
		judge_kswapd(probe);
}

static void suggest(struct draft *draft)
{
	struct loads loads;

	if (read_loads(&loads) < 0)
		return;

	/* A node that is busy without a job is taken as known good too, with room to spare. */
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
		"hardware threads.  A job may load its node as it likes, so a high average fails "
		"only once it has lasted with no job here.  A process is stuck once it has not "
		"woken for `stuck_after`; one that is only busy with a slow disk is not.  A job's "
		"zombies, its stuck processes that have not been killed, and a kswapd that it "
		"keeps "
		"busy are only a warning.",
	.title = TITLE_OPTIONAL,
	.title_help = "a label, to tell several apart",
	.options = options,
	.observe = observe,
	.suggest = suggest,
};
