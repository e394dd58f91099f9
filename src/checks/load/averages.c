/* Judges the load averages.  A high one fails only once it has lasted with no job here. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "load.h"
#include "nodevet/system/pods.h"
#include "nodevet/system/processes.h"
#include "nodevet/system/topology.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"

/* After this many of its periods, an average has lost 99% of what a job added. */
#define PERIODS_TO_SETTLE 5

/* A high average with no visible cause must last this many of its periods, and this many runs. */
#define PERIODS_TO_LAST 3
#define RUNS_TO_LAST 3

/* The kernel takes a sample every 5 s, so two values may be that much closer than they seem. */
#define SAMPLING_SLACK_MS (10 * SECOND_MS)

/* Runs may come at any pace.  One that is this close to the last tells nothing about the trend. */
#define SHORTEST_STEP_MS (50 * SECOND_MS)

/* Pods whose threads make less than this share of the limit are the host's own services. */
#define LEAST_WORKLOAD_SHARE 0.25

static const struct average {
	const char *name;
	const char *option;
	int minutes;
} averages[] = {{"1m", "max_1m", 1}, {"5m", "max_5m", 5}, {"15m", "max_15m", 15}};

int averages_read(struct loads *loads)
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
	long runnable = strtol(cursor, NULL, 10);
	loads->runnable = MAX(runnable, 0) - 1;
	return 0;
}

/* Returns the number of nodes (1), cores or threads, as the option `per` says. */
static int count_units(struct probe *probe)
{
	struct topology cpus;
	struct error error;

	if (section_is(probe->options, "per", "node"))
		return 1;
	int units = (int)sysconf(_SC_NPROCESSORS_ONLN);
	if (section_is(probe->options, "per", "thread"))
		return units;
	if (topology_read_cached(probe, &cpus, &error) < 0)
		probe_unknown(probe, "%s", error.text);
	else if (cpus.cores)
		units = cpus.cores;
	topology_free(&cpus);
	return units;
}

/* Returns the limit for this average, or -1 if there is none. */
static double limit_of(const struct section *section, const struct average *average, int units)
{
	double limit = section_has(section, average->option)
			       ? section_number(section, average->option) * units
			       : -1;
	bool per_cpu_is_set = section_has(section, "max_per_cpu");

	if (average->minutes != 5 || (!per_cpu_is_set && load_sets_a_limit(section)))
		return limit;
	double per_cpu =
		per_cpu_is_set ? section_number(section, "max_per_cpu") : DEFAULT_MAX_PER_CPU;
	double scaled = per_cpu * (double)sysconf(_SC_NPROCESSORS_ONLN);
	return limit < 0 ? scaled : MIN(limit, scaled);
}

/* A time during which an average stays high, does not decay, and no job is seen. */
struct overload {
	int64_t read_ms;
	double load; /* at that time */
	int64_t since_ms;
	long runs;
	int64_t busy_since_ms; /* since when every run has seen enough active tasks; or 0 */
	bool lasting;
};

static bool recall_overload(const struct probe *probe, const char *key, struct overload *overload)
{
	const char *text = probe_recall(probe, key);
	char *rest;

	if (!text)
		return false;
	overload->read_ms = strtoll(text, &rest, 10);
	overload->load = strtod(rest, &rest);

	/* Release 0.1.0 kept only the two fields above, from the first high run. */
	overload->since_ms = *rest ? strtoll(rest, &rest, 10) : overload->read_ms;
	overload->runs = *rest ? strtol(rest, &rest, 10) : RUNS_TO_LAST;
	overload->busy_since_ms = strtoll(rest, &rest, 10);
	overload->lasting = strtol(rest, NULL, 10);
	return true;
}

/* The average counts the tasks that are runnable, and those in uninterruptible sleep. */
static double count_active(const struct loads *loads)
{
	long active = loads->runnable;

	FOR_EACH_PROCESS(process)
		active += process->state == 'D';
	return (double)active;
}

/* Whether pods are at work, and the load would be within the limit without them. */
static bool is_due_to_pods(const struct loads *loads, double limit)
{
	double in_pods = (double)pods_count_active();

	return in_pods > 0 && in_pods >= LEAST_WORKLOAD_SHARE * limit &&
	       count_active(loads) - in_pods < limit;
}

/* Short jobs may run unseen between checks, but a lasting load has its tasks in every run. */
static void extend_overload(struct overload *overload, int64_t period_ms, double load, double limit,
			    bool busy, bool settled)
{
	int64_t now_ms = clock_now_ms();
	double periods =
		(double)(now_ms - overload->read_ms - SAMPLING_SLACK_MS) / (double)period_ms;

	if (now_ms - overload->read_ms >= SHORTEST_STEP_MS) {
		/* Start again if the excess decays as a finished job's does. */
		if ((load - limit) * (1 + periods) < overload->load - limit) {
			overload->since_ms = now_ms;
			overload->runs = 0;
		}
		overload->read_ms = now_ms;
		overload->load = load;
		overload->runs++;
	}
	if (!busy || !overload->busy_since_ms)
		overload->busy_since_ms = busy ? now_ms : 0;
	overload->lasting |= (busy && now_ms - overload->busy_since_ms >= period_ms) ||
			     (settled && overload->runs >= RUNS_TO_LAST &&
			      now_ms - overload->since_ms >= PERIODS_TO_LAST * period_ms);
}

static bool is_lasting(struct probe *probe, const struct loads *loads, size_t which, double limit,
		       int64_t since_job_ms)
{
	const char *key = averages[which].name;
	int64_t period_ms = MINUTE_MS * averages[which].minutes;
	bool settled = since_job_ms >= PERIODS_TO_SETTLE * period_ms;
	int64_t now_ms = clock_now_ms();
	struct overload overload = {now_ms, loads->averages[which], now_ms, .runs = 1};

	if (since_job_ms) {
		if (!recall_overload(probe, key, &overload) && probe->read_only)
			return settled; /* `nodevet check` has no later run */
		extend_overload(&overload, period_ms, loads->averages[which], limit,
				count_active(loads) >= limit, settled);
	}
	probe_remember(probe, key, "%" PRId64 " %f %" PRId64 " %ld %" PRId64 " %d",
		       overload.read_ms, overload.load, overload.since_ms, overload.runs,
		       overload.busy_since_ms, overload.lasting);
	return overload.lasting;
}

/* Looks for jobs only when an average is high, so that a normal run is cheap. */
void averages_judge(struct probe *probe, const struct loads *loads)
{
	bool excuses_jobs = !section_bool(probe->options, "during_jobs");
	int units = count_units(probe);
	int64_t since_job_ms = -1;

	for (size_t i = 0; i < COUNT_OF(averages); i++) {
		double limit = limit_of(probe->options, &averages[i], units);

		probe_measure(probe, "load_average", averages[i].name, loads->averages[i]);
		if (limit < 0 || loads->averages[i] < limit)
			continue;
		if (excuses_jobs && since_job_ms < 0)
			since_job_ms =
				load_time_since_job_ms(probe, "job", is_due_to_pods(loads, limit));
		if (!excuses_jobs || is_lasting(probe, loads, i, limit, since_job_ms))
			probe_fail(probe, "%d-minute average of %g or more", averages[i].minutes,
				   limit);
	}
	probe_ok(probe, since_job_ms < 0 ? "within its limits" : "high, but due to a job");
	probe_detail(probe, "%.2f, %.2f, %.2f", loads->averages[0], loads->averages[1],
		     loads->averages[2]);
}
