/*
 * What the pods on a Kubernetes host use.  A pod is no job, since some always run, and the host
 * cannot tell those from workloads.  But a shortage or a load that pods explain is not a fault.
 */
#pragma once

#include "nodevet/util/process.h"

/*
 * Whether the process is in a pod.  A pod that runs a scheduler's daemon never counts, here or
 * below: what it uses with no job was left behind.
 */
bool pods_contain(const struct process *process);

struct pods_memory {
	uint64_t held;   /* bytes that only the pods' end would free */
	uint64_t cached; /* bytes of files, which the kernel can drop */
	uint64_t swap;
	uint64_t huge_pages; /* a count */
};

/* Sums the pods' memory.  This and the next read a file for each process, so ask them last. */
struct pods_memory pods_read_memory(uint64_t huge_page_size);

/* Counts their threads that are runnable or in uninterruptible sleep, as the load average does. */
long pods_count_active(void);
