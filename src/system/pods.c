/* Finds pods by their processes' cgroups, and reads their use under either version of cgroups. */
#include "nodevet/system/pods.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/scheduler/scheduler.h"
#include "nodevet/system/processes.h"
#include "nodevet/util/file.h"
#include "nodevet/util/list.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define CGROUPS "/sys/fs/cgroup"
#define CGROUPS_SIZE 4096
#define COUNTS_SIZE 8192

/* Returns the cgroup of the process's pod, for the caller to free, or NULL. */
static char *pod_of(const struct process *process)
{
	char cgroups[CGROUPS_SIZE];

	/* Under version 1 a zombie has left its cgroups. */
	file_read_value(cgroups, sizeof(cgroups), "/proc/%d/cgroup",
			process->state == 'Z' ? process->parent : process->pid);
	for (char *rest = cgroups, *line; (line = text_next_line(&rest));) {
		const char *path = strchr(line, '/');

		/* Users can give their own cgroups any name. */
		if (!path || strstr(path, "/user.slice/"))
			continue;
		FOR_EACH_SCHEDULER(scheduler) {
			const struct node_software *software = scheduler->software;
			size_t length = software->pod_length ? software->pod_length(path) : 0;

			if (length)
				return xstrndup(path, length);
		}
	}
	return NULL;
}

static bool is_batch_daemon(const struct process *process)
{
	FOR_EACH_SCHEDULER(scheduler) {
		const struct node_software *software = scheduler->software;

		if (!software->pod_length && *software->daemons &&
		    process_is_daemon(process, *software->daemons))
			return true;
	}
	return false;
}

static bool runs_batch_daemon(const char *pod)
{
	bool found = false;

	FOR_EACH_PROCESS(process) {
		char *its_pod = is_batch_daemon(process) ? pod_of(process) : NULL;

		found |= its_pod && strcmp(its_pod, pod) == 0;
		free(its_pod);
	}
	return found;
}

static void pods_list(struct strings *pods)
{
	struct strings all = {0};

	FOR_EACH_PROCESS(process) {
		char *pod = process->kernel_thread ? NULL : pod_of(process);

		if (pod && !strings_contain(&all, pod))
			strings_add(&all, pod);
		free(pod);
	}
	FOR_EACH_STRING(pod, &all)
		if (!runs_batch_daemon(pod))
			strings_add(pods, pod);
	strings_free(&all);
}

bool pods_contain(const struct process *process)
{
	char *pod = pod_of(process);
	bool found = pod && !runs_batch_daemon(pod);

	free(pod);
	return found;
}

/* Returns 0 if there is no such file. */
static uint64_t read_bytes(const char *folder, const char *file)
{
	uint64_t bytes;

	return file_read_number(&bytes, "%s/%s", folder, file) < 0 ? 0 : bytes;
}

/* Version 1 has other names, and `prefix` before the counts that include the cgroups below. */
static void add_memory(struct pods_memory *sum, const char *folder, const char *usage_file,
		       const char *prefix)
{
	uint64_t used = read_bytes(folder, usage_file);
	char counts[COUNTS_SIZE];

	file_read_value(counts, sizeof(counts), "%s/memory.stat", folder);
	uint64_t cached = text_number_after(counts, TEXT("\n%sactive_file ", prefix), 0) +
			  text_number_after(counts, TEXT("\n%sinactive_file ", prefix), 0);

	sum->held += used - MIN(used, cached);
	sum->cached += cached;
	sum->swap += read_bytes(folder, "memory.swap.current") +
		     text_number_after(counts, "\ntotal_swap ", 0);
}

static uint64_t count_huge_pages(const char *pod, uint64_t page_size)
{
	int unit = page_size >> 30 ? 3 : page_size >> 20 ? 2 : 1;
	const char *name = TEXT("hugetlb.%" PRIu64 "%cB", page_size >> (10 * unit), " KMG"[unit]);
	uint64_t bytes =
		read_bytes(TEXT(CGROUPS "%s", pod), TEXT("%s.current", name)) +
		read_bytes(TEXT(CGROUPS "/hugetlb%s", pod), TEXT("%s.usage_in_bytes", name));

	return page_size ? bytes / page_size : 0;
}

struct pods_memory pods_read_memory(uint64_t huge_page_size)
{
	struct pods_memory sum = {0};
	struct strings pods = {0};

	pods_list(&pods);
	FOR_EACH_STRING(pod, &pods) {
		add_memory(&sum, TEXT(CGROUPS "%s", pod), "memory.current", "");
		add_memory(&sum, TEXT(CGROUPS "/memory%s", pod), "memory.usage_in_bytes", "total_");
		sum.huge_pages += count_huge_pages(pod, huge_page_size);
	}
	strings_free(&pods);
	return sum;
}

static long count_active_threads(pid_t pid)
{
	struct strings threads = {0};
	long active = 0;

	file_list(&threads, "/proc/%d/task", pid);
	FOR_EACH_STRING(thread, &threads) {
		const char *name_end = strrchr(SYSFS("/proc/%d/task/%s/stat", pid, thread), ')');

		active += name_end && (text_after(name_end, ") R") || text_after(name_end, ") D"));
	}
	strings_free(&threads);
	return active;
}

long pods_count_active(void)
{
	struct strings pods = {0};
	long active = 0;

	pods_list(&pods);
	FOR_EACH_PROCESS(process) {
		char *pod = pods.count ? pod_of(process) : NULL;

		if (pod && strings_contain(&pods, pod))
			active += count_active_threads(process->pid);
		free(pod);
	}
	strings_free(&pods);
	return active;
}
