/*
 * What the pods on a Kubernetes host use.  A pod is no job, since some always run, and the host
 * cannot tell those from workloads.  But a shortage or a load that pods explain is not a fault.
 */
#pragma once

#include "nodevet/util/list.h"
#include "nodevet/util/process.h"

/*
 * Adds the cgroup of each pod, but not of one that runs a scheduler's daemon: what that uses with
 * no job was left behind.  This reads a file for each process, so ask it last.
 */
void pods_list(struct strings *pods);

/* Whether the process is in one of these pods. */
bool pods_contain(const struct strings *pods, const struct process *process);

struct pods_memory {
	uint64_t held;   /* bytes that only the pods' end would free */
	uint64_t cached; /* bytes of files, which the kernel can drop */
	uint64_t swap;
	uint64_t huge_pages; /* a count */
};

/* Sums the memory of the pods that pods_list() finds. */
struct pods_memory pods_read_memory(uint64_t huge_page_size);

/* Counts their threads that are runnable or in uninterruptible sleep, as the load average does. */
long pods_count_active(void);
