/* Checks one GPU of any vendor: memory errors, slowdown and leftover processes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "gpu.h"
#include "nodevet/system/jobs.h"
#include "nodevet/system/pods.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/process.h"
#include "residency.h"

#define DEFERRED_ERRORS_LIMIT 50 /* in an hour; the driver retires memory for each */

/* A job's processes take a moment to exit.  This is a little less than cron's minute. */
#define LEFTOVER_GRACE_MS (45 * SECOND_MS)

bool gpu_is_twin(const struct gpu *gpu, const struct gpu *other)
{
	return !other->unusable && strcmp(gpu->model, other->model) == 0 &&
	       pci_read_id(gpu->address, "device") == pci_read_id(other->address, "device");
}

void gpu_measure(struct probe *probe, const struct gpu *gpu, const char *name,
		 struct gpu_value reading)
{
	if (reading.known)
		probe_measure(probe, name, gpu->address, (double)reading.value);
}

static struct counter counter_of(const char *key, struct gpu_value reading)
{
	return (struct counter){key, reading.value, .unread = !reading.known};
}

struct counter_change gpu_count(struct probe *probe, const struct gpu *gpu, const char *name,
				struct gpu_value reading)
{
	struct counter counter = counter_of(gpu_key(gpu, name), reading);

	gpu_measure(probe, gpu, name, reading);
	return counter_update(probe, &counter);
}

bool gpu_has_ecc(const struct gpu *gpu)
{
	return gpu->memory.ecc_enabled || gpu->memory.corrected.known;
}

bool gpu_twins_have_ecc(const struct gpus *gpus, const struct gpu *gpu)
{
	int balance = 0;

	FOR_EACH_TWIN(twin, gpus, gpu)
		balance += gpu_has_ecc(twin) ? 1 : -1;
	return balance > 0;
}

static void judge_retirement(struct probe *probe, const struct gpu_memory *memory)
{
	uint64_t limit = section_has(probe->options, "max_retired_pages")
				 ? section_count(probe->options, "max_retired_pages")
				 : memory->retired_pages_limit;

	if (memory->retirement_failed)
		probe_fail(probe, "bad memory could not be retired; replace it");
	if (memory->retired_pages.value > limit) {
		probe_fail(probe, "too many retired pages; replace it");
		probe_detail(probe, "%" PRIu64 " pages, limit %" PRIu64,
			     memory->retired_pages.value, limit);
	}
}

/*
 * Whether the count that outlasts a reset has errors that no admin has accepted.  `nodevet clear`
 * accepts those so far, and the errors of earlier boots are accepted from the start.
 */
static bool has_lasting_errors(struct probe *probe, const struct gpu *gpu)
{
	struct gpu_value count = gpu->memory.uncorrected_lasting;
	const char *key = gpu_key(gpu, "accepted errors");
	const char *recalled = probe_recall(probe, key);
	uint64_t accepted = (uint64_t)number_or(recalled, 0);

	if (!count.known || gpu->incomplete) {
		if (recalled && (gpu->incomplete || gpu->memory.counts_for_life))
			probe_remember(probe, key, "%s", recalled);
		return count.value > accepted && !gpu->memory.counts_for_life;
	}
	if (probe->cleared || (gpu->memory.counts_for_life && !recalled))
		accepted = count.value;
	else if (count.value < accepted)
		accepted = 0; /* it has started again */
	if (accepted || gpu->memory.counts_for_life)
		probe_remember(probe, key, "%" PRIu64, accepted);
	return count.value > accepted;
}

static void judge_uncorrected(struct probe *probe, const struct gpu *gpu)
{
	const struct gpu_memory *memory = &gpu->memory;
	bool lasting = has_lasting_errors(probe, gpu);

	if (lasting || memory->uncorrected.value)
		probe_fail_until_reboot(probe, "uncorrected ECC error; reset it");
	if (lasting)
		probe_detail(probe, "then run nodevet clear gpu");
	gpu_measure(probe, gpu, "uncorrected_errors_total",
		    memory->uncorrected.known ? memory->uncorrected : memory->uncorrected_lasting);
}

/* The counts for life have a key of their own, so that a change of mode is no jump. */
static void judge_corrected(struct probe *probe, const struct gpu *gpu)
{
	const char *name = "corrected_errors_total";
	struct counter counter =
		counter_of(gpu_key(gpu, gpu->memory.counts_for_life ? "corrected for life" : name),
			   gpu->memory.corrected);

	gpu_measure(probe, gpu, name, gpu->memory.corrected);
	counter_report(probe, counter_update(probe, &counter),
		       section_count(probe->options, "max_corrected"), "the last hour",
		       "many corrected ECC errors");
}

/* No program has read the bad data, and the driver retires its page.  So only a flood fails. */
static void judge_deferred(struct probe *probe, const struct gpu *gpu)
{
	const char *name = "deferred_errors_total";
	struct counter counter = counter_of(gpu_key(gpu, name), gpu->memory.deferred);

	counter.from_zero = true;
	gpu_measure(probe, gpu, name, gpu->memory.deferred);
	uint64_t errors = counter_update(probe, &counter).in_window;
	if (!errors)
		return;
	probe_report(probe, errors > DEFERRED_ERRORS_LIMIT ? STATUS_FAIL : STATUS_WARN,
		     "deferred memory errors");
	probe_detail(probe, "%" PRIu64 " in the last hour, limit %d", errors,
		     DEFERRED_ERRORS_LIMIT);
}

static void judge_memory(struct probe *probe, const struct gpus *gpus, const struct gpu *gpu)
{
	bool must_have_ecc = section_bool(probe->options, "ecc");

	judge_retirement(probe, &gpu->memory);
	judge_uncorrected(probe, gpu);
	if (gpu->memory.retirement_pending)
		probe_fail_until_reboot(probe, "bad memory waits to be retired; reset it");
	judge_corrected(probe, gpu);
	judge_deferred(probe, gpu);
	gpu_measure(probe, gpu, "retired_pages", gpu->memory.retired_pages);

	if (gpu_has_ecc(gpu) || gpu->incomplete)
		return;
	if (must_have_ecc)
		probe_fail(probe, "ECC is off");
	else if (!section_sets(probe->options, "ecc") && gpu_twins_have_ecc(gpus, gpu))
		probe_warn(probe, "ECC is off, but on in other GPUs of its model");
}

/*
 * Returns how long the GPU's own counters say that it was slowed since the last run, and sets the
 * main cause.  The memory is "TIME CLOCK", and then the counter of each cause.
 */
static int64_t measure_slowdown(struct probe *probe, const struct gpu *gpu, enum slowdown *cause)
{
	const struct slowdown_counters *now = &gpu->slowdown_counters;
	const char *key = gpu_key(gpu, "slowdown counters");
	const char *recalled = probe_recall_unless_cleared(probe, key);
	int64_t now_ms = clock_now_ms();
	struct buffer text = {0};
	uint64_t most = 0;
	char *rest;

	if (!now->clock)
		return 0;
	for (size_t i = 0; i < SLOWDOWN_COUNT; i++)
		buffer_format(&text, " %" PRIu64, now->slowed[i]);
	probe_remember(probe, key, "%" PRId64 " %" PRIu64 "%s", now_ms, now->clock, text.data);
	buffer_free(&text);
	if (!recalled)
		return 0;

	int64_t elapsed_ms = now_ms - strtoll(recalled, &rest, 10);
	uint64_t last_clock = strtoull(rest, &rest, 10);
	if (now->clock <= last_clock)
		return 0; /* the counters have wrapped, or the GPU was reset */
	for (enum slowdown each = 0; each < SLOWDOWN_COUNT; each++) {
		uint64_t last = strtoull(rest, &rest, 10);

		if (now->slowed[each] > last && now->slowed[each] - last > most) {
			most = now->slowed[each] - last;
			*cause = each;
		}
	}

	/* After a long pause, only a share of the time falls in the window. */
	int64_t window_ms =
		RESIDENCY_WINDOW_FACTOR * section_duration(probe->options, "max_slowdown");
	double share = (double)most / (double)(now->clock - last_clock);
	return (int64_t)(MIN(share, 1) * (double)MIN(elapsed_ms, window_ms));
}

static void judge_slowdown(struct probe *probe, const struct gpu *gpu)
{
	static const char *const causes[SLOWDOWN_COUNT] = {
		[SLOWDOWN_NONE] = "",
		[SLOWDOWN_OTHER] = "",
		[SLOWDOWN_PROCHOT] = ": the board signals PROCHOT",
		[SLOWDOWN_POWER_BRAKE] = ": the power supply brakes it",
		[SLOWDOWN_TOO_HOT] = ": too hot",
	};
	const char *cause_key = gpu_key(gpu, "slowdown cause");
	enum slowdown cause = SLOWDOWN_NONE;
	struct residency slowed = {gpu_key(gpu, "slowed"),
				   section_duration(probe->options, "max_slowdown"),
				   .active = gpu->slowdown != SLOWDOWN_NONE,
				   .measured_ms = measure_slowdown(probe, gpu, &cause)};
	enum status status = residency_update(probe, &slowed);

	gpu_measure(probe, gpu, "temperature_celsius", gpu->celsius);
	if (!slowed.active && !slowed.total_ms)
		return;

	/* The reason keeps the most specific cause for as long as the window holds any. */
	uint64_t earlier = (uint64_t)number_or(probe_recall_unless_cleared(probe, cause_key), 0);
	cause = MAX(cause, gpu->slowdown);
	if (earlier > cause && earlier < SLOWDOWN_COUNT)
		cause = (enum slowdown)earlier;
	probe_remember(probe, cause_key, "%d", cause);
	if (status == STATUS_OK)
		return;
	probe_report(probe, status, "hardware slowdown%s", causes[cause]);
	residency_detail(probe, &slowed);
	if (gpu->celsius.known)
		probe_detail(probe, "%" PRIu64 " C", gpu->celsius.value);
}

/*
 * Returns for how long one of these processes has been left.  The memory is "TIME PID", so that the
 * exits of two jobs do not add up.
 */
static int64_t time_left_over(struct probe *probe, const struct gpu *gpu, const pid_t *pids,
			      size_t count)
{
	const char *key = gpu_key(gpu, "left since");
	const char *recalled = probe_recall_unless_cleared(probe, key);
	int64_t now_ms = clock_now_ms();
	char *rest;
	int64_t since_ms = strtoll(recalled ? recalled : "", &rest, 10);
	pid_t watched = (pid_t)strtol(rest, NULL, 10);
	bool remains = false;

	for (size_t i = 0; recalled && i < count; i++)
		remains |= pids[i] == watched;
	if (!remains) {
		since_ms = now_ms;
		watched = pids[0];
	}
	probe_remember(probe, key, "%" PRId64 " %d", since_ms, watched);
	return now_ms - since_ms;
}

static void judge_leftovers(struct probe *probe, const struct gpu *gpu)
{
	const struct strings *allowed = section_list(probe->options, "allow_processes");
	struct buffer list = {0};
	pid_t pids[GPU_PROCESS_LIMIT];
	size_t count = 0;

	if (!gpu->process_count || section_is(probe->options, "leftovers", "ignore"))
		return;
	for (size_t i = 0; i < gpu->process_count; i++) {
		struct process process;
		bool alive = process_read(gpu->processes[i], &process) == 0;

		if (alive && allowed->count && patterns_accept(allowed, process.name))
			continue;
		if (!count && jobs_running())
			return;
		if (alive && pods_contain(&process))
			continue;
		pids[count++] = gpu->processes[i];
		buffer_separate(&list, ", ");
		buffer_format(&list, "%s (%d)", alive ? process.name : "?", gpu->processes[i]);
	}
	if (count) {
		bool fails = time_left_over(probe, gpu, pids, count) >= LEFTOVER_GRACE_MS &&
			     section_is(probe->options, "leftovers", "fail");

		probe_report(probe, fails ? STATUS_FAIL : STATUS_WARN,
			     "in use, though no job runs");
		probe_quote(probe, "by %s", list.data);
	}
	buffer_free(&list);
}

void gpu_judge(struct probe *probe, struct inventory *inventory, const struct gpus *gpus,
	       const struct gpu *gpu)
{
	if (*gpu->serial)
		probe_fact(probe, gpu_key(gpu, "serial"), "%s", gpu->serial);
	if (gpu->unusable)
		return;
	probe->prefix = gpu->label;
	judge_memory(probe, gpus, gpu);
	gpu_pcie_judge(probe, gpus, gpu);
	gpu_links_judge(probe, inventory, gpus, gpu);
	judge_slowdown(probe, gpu);
	judge_leftovers(probe, gpu);
	probe->prefix = NULL;
}
