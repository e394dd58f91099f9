/*
 * Measures the CPU time that others use during a test, and notices a job's arrival.  The time is
 * summed over processes, since the kernel's own threads work for the test, as in a disk's.
 */
#include "neighbours.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "nodevet/state/paths.h"
#include "nodevet/system/jobs.h"
#include "nodevet/system/process_tree.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/text.h"

/* An idle node's daemons may use this much: a fixed time, and a share of one CPU or of all. */
#define ALLOWED_MS 100
#define ALLOWED_SHARE_OF_ONE 0.2
#define ALLOWED_SHARE_OF_ALL 0.005

/* A job's first process takes its name and title within this time of its fork. */
#define YOUNG_MS SECOND_MS
#define FULL_SCAN_MS (2 * SECOND_MS)

/* It has a line for each of nodevet's own runs, with the milliseconds that the run used. */
#define EXCUSED_FILE "test-excused"
#define EXCUSED_LIMIT ((size_t)1 << 20)

static bool is_self(const struct process *process, const void *unused)
{
	(void)unused;
	return process->pid == getpid();
}

/* DCGM's tests run under its daemon, and not under the command that asks for them. */
static bool works_for_test(const struct process *process, const void *unused)
{
	return is_self(process, unused) || process_is_daemon(process, "nv-hostengine");
}

static int64_t read_excused_ms(void)
{
	struct buffer text = {0};
	struct path path;
	int64_t sum = 0;

	file_read(path_in_state(&path, EXCUSED_FILE), EXCUSED_LIMIT, &text);
	for (char *rest = text.data, *line; (line = text_next_line(&rest));)
		sum += strtol(line, NULL, 10);
	buffer_free(&text);
	return sum;
}

void cpu_use_forget_excused(void)
{
	struct path path;

	unlink(path_in_state(&path, EXCUSED_FILE));
}

static long used_ms(int who)
{
	struct rusage use;

	getrusage(who, &use);
	return (use.ru_utime.tv_sec + use.ru_stime.tv_sec) * 1000 +
	       (use.ru_utime.tv_usec + use.ru_stime.tv_usec) / 1000;
}

/* A run does not wait for a worker's exit, and getrusage() omits a child that is not reaped. */
static int64_t used_by_descendants_ms(void)
{
	int64_t sum = 0;

	processes_forget();

	struct process_tree tree = process_tree_trace(is_self, NULL);
	FOR_EACH_PROCESS(process)
		if (!is_self(process, NULL) && process_tree_ancestor(&tree, process))
			sum += process->cpu_ms + process->children_cpu_ms;
	process_tree_free(&tree);
	return sum;
}

void cpu_use_excuse_self(void)
{
	struct path path;
	int fd = open(path_in_state(&path, EXCUSED_FILE),
		      O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return;

	int64_t unreaped_ms = used_by_descendants_ms();
	dprintf(fd, "%" PRId64 "\n", unreaped_ms + used_ms(RUSAGE_SELF) + used_ms(RUSAGE_CHILDREN));
	close(fd);
}

static bool is_poller(const struct pollers *pollers, const struct process *process)
{
	FOR_EACH(pid, pollers)
		if (*pid == process->pid)
			return true;
	return false;
}

void cpu_use_read(struct cpu_use *use, const struct pollers *pollers)
{
	processes_forget();

	struct process_tree tree = process_tree_trace(works_for_test, NULL);
	*use = (struct cpu_use){pollers, .excused_ms = read_excused_ms(),
				.time_ms = clock_now_ms()};
	FOR_EACH_PROCESS(process) {
		if (process->kernel_thread || process_tree_ancestor(&tree, process) ||
		    is_poller(pollers, process))
			continue;
		*ARRAY_APPEND(use->items, use->count) =
			(struct cpu_sample){process->pid, process->started_ms, process->cpu_ms};
		use->total_ms += process->cpu_ms + process->children_cpu_ms;
	}
	process_tree_free(&tree);
}

/* The key and each item start with a pid. */
static int compare_pids(const void *left, const void *right)
{
	return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

static int64_t used_since_ms(const struct cpu_use *before, const struct cpu_sample *now)
{
	const struct cpu_sample *then = before->count ? bsearch(now, before->items, before->count,
								sizeof(*now), compare_pids)
						      : NULL;

	return now->cpu_ms - (then && then->started_ms == now->started_ms ? then->cpu_ms : 0);
}

bool cpu_use_was_too_high(const struct cpu_use *before, struct buffer *detail)
{
	struct cpu_use now;
	struct cpu_sample busiest = {0};
	int64_t living_ms = 0;

	cpu_use_read(&now, before->pollers);
	FOR_EACH(sample, &now) {
		int64_t sample_ms = used_since_ms(before, sample);

		living_ms += sample_ms;
		if (sample_ms > busiest.cpu_ms)
			busiest = (struct cpu_sample){sample->pid, .cpu_ms = sample_ms};
	}
	free(now.items);

	/* The total falls when a process ends and nobody waits for it, so it is not enough. */
	int64_t all_ms = now.total_ms - before->total_ms - (now.excused_ms - before->excused_ms);
	int64_t others_ms = MAX(living_ms, all_ms);
	int64_t elapsed_ms = now.time_ms - before->time_ms;
	double share = MAX(ALLOWED_SHARE_OF_ONE,
			   ALLOWED_SHARE_OF_ALL * (double)sysconf(_SC_NPROCESSORS_ONLN));

	if ((double)others_ms <= ALLOWED_MS + share * (double)elapsed_ms)
		return false;
	buffer_format(detail, "they used %.1f s of CPU time in %.1f s", (double)others_ms / 1000,
		      (double)elapsed_ms / 1000);
	if (2 * busiest.cpu_ms > others_ms)
		buffer_format(detail, ", most of it in pid %d", busiest.pid);
	return true;
}

/* /proc/loadavg ends with the last pid that was given out. */
static bool has_forked(struct job_watch *watch)
{
	char line[128] = "";

	file_read_value(line, sizeof(line), "/proc/loadavg");

	const char *pid = strrchr(line, ' ');
	if (pid && strcmp(pid, watch->last_pid) == 0)
		return false;
	text_copy(watch->last_pid, sizeof(watch->last_pid), pid ? pid : "");
	return true;
}

static bool may_be_of_job(const struct process *process)
{
	struct process parent;

	return jobs_started_by(process) ||
	       (processes_read_one(process->parent, &parent) == 0 && jobs_started_by(&parent));
}

/* Reads only the young processes, and returns whether one of them may belong to a job. */
static bool look_at_young(struct job_watch *watch)
{
	size_t count;
	size_t settled = 0;
	pid_t *pids = process_list(&count);
	bool found = false;

	watch->has_young = false;
	for (size_t i = 0; i < count; i++) {
		struct process process;

		if (watch->settled_count && bsearch(&pids[i], watch->settled, watch->settled_count,
						    sizeof(*pids), compare_pids)) {
			pids[settled++] = pids[i];
		} else if (processes_read_one(pids[i], &process) == 0) {
			found = found || (!process.kernel_thread && may_be_of_job(&process));
			if (process.kernel_thread || clock_now_ms() - process.started_ms > YOUNG_MS)
				pids[settled++] = pids[i];
			else
				watch->has_young = true;
		}
	}
	free(watch->settled);
	watch->settled = pids;
	watch->settled_count = settled;
	return found;
}

/* A scan of all processes each time would itself slow one core down. */
bool job_watch_sees_job(struct job_watch *watch)
{
	bool is_suspect = (has_forked(watch) || watch->has_young) && look_at_young(watch);

	if (!is_suspect && watch->scanned_ms && clock_now_ms() - watch->scanned_ms < FULL_SCAN_MS)
		return false;
	watch->scanned_ms = clock_now_ms();
	return jobs_running_now();
}

size_t descendants_signal(int signal, pid_t spared)
{
	size_t alive = 0;

	processes_forget();

	struct process_tree tree = process_tree_trace(is_self, NULL);
	FOR_EACH_PROCESS(process) {
		if (is_self(process, NULL) || process->pid == spared ||
		    !process_tree_ancestor(&tree, process))
			continue;
		kill(process->pid, signal);
		alive += process->state != 'Z';
	}
	process_tree_free(&tree);
	return alive;
}
