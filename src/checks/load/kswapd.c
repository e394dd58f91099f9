/* Judges the CPU time of kswapd, which rises when memory is short. */
#include <inttypes.h>
#include <sys/param.h>

#include "load.h"
#include "nodevet/check/counters.h"
#include "nodevet/system/meminfo.h"
#include "nodevet/system/pods.h"
#include "nodevet/system/processes.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

#define KSWAPD_WINDOW_MS (10 * MINUTE_MS)
#define JOB_KEY "kswapd.job"

/* Pods that have less than this share of the memory are the host's own services. */
#define LEAST_WORKLOAD_PERCENT 10

static bool is_kswapd(const struct process *process)
{
	return process->kernel_thread && text_after(process->name, "kswapd");
}

/* Cached files count, since they keep kswapd busy too. */
static bool pods_fill_memory(void)
{
	struct pods_memory pods = pods_read_memory(0);
	struct meminfo memory;

	return pods.held && meminfo_read(&memory, &(struct error){0}) == 0 &&
	       pods.held + pods.cached >= memory.total / 100 * LEAST_WORKLOAD_PERCENT;
}

static double kswapd_percent(struct probe *probe, const struct process *kswapd)
{
	struct counter cpu = {kswapd->name, (uint64_t)kswapd->cpu_ms,
			      .window_ms = KSWAPD_WINDOW_MS};

	return 100 * (double)counter_update(probe, &cpu).in_window / KSWAPD_WINDOW_MS;
}

/* Looks at pods only when a kswapd is busy, so that a normal run is cheap. */
static void judge_kswapd_cpu(struct probe *probe)
{
	bool excuses_jobs = !section_bool(probe->options, "during_jobs");
	int64_t since_job_ms = -1;

	FOR_EACH_PROCESS(process) {
		if (!is_kswapd(process))
			continue;

		double percent = kswapd_percent(probe, process);
		if (percent <= section_percent(probe->options, "max_kswapd_cpu"))
			continue;
		if (excuses_jobs && since_job_ms < 0)
			since_job_ms = load_time_since_job_ms(probe, JOB_KEY, pods_fill_memory());

		bool is_excused = excuses_jobs && since_job_ms < KSWAPD_WINDOW_MS * 3 / 2;
		probe_report(probe, is_excused ? STATUS_WARN : STATUS_FAIL,
			     "%s is busy: memory is short", process->name);
		probe_detail(probe, "%.1f%% of a CPU", percent);
	}

	/* A job that is here now may explain what a later run finds. */
	if (excuses_jobs && since_job_ms < 0)
		load_time_since_job_ms(probe, JOB_KEY, false);
}

/* If one kswapd has used no time there is no ratio, so the time limit is halved instead. */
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

void judge_kswapd(struct probe *probe)
{
	int64_t least_ms = INT64_MAX;
	int64_t most_ms = 0;
	size_t count = 0;

	if (section_has(probe->options, "max_kswapd_cpu"))
		judge_kswapd_cpu(probe);
	FOR_EACH_PROCESS(process) {
		if (!is_kswapd(process))
			continue;
		count++;
		least_ms = MIN(least_ms, process->cpu_ms);
		most_ms = MAX(most_ms, process->cpu_ms);
	}
	if (count > 1)
		judge_kswapd_balance(probe, least_ms / SECOND_MS, most_ms / SECOND_MS);
}
