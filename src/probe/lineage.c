/* The tree of processes. */
#include "nodevet/lineage.h"

#include <stdlib.h>

static size_t index_of(const struct process *process)
{
	return (size_t)(process - processes_at(0));
}

static int compare_pid(const void *pid, const void *process)
{
	return *(const pid_t *)pid - ((const struct process *)process)->pid;
}

static const struct process *parent_of(const struct lineage *lineage, const struct process *child)
{
	return bsearch(&child->parent, processes_at(0), lineage->count, sizeof(*child),
		       compare_pid);
}

/* Each process is walked over twice at most, however deep the tree is. */
static void trace(const struct lineage *lineage, const struct process *process, bool *traced)
{
	const struct process *top = process;
	size_t steps = 0;

	for (; top && !traced[index_of(top)] && !lineage_ancestor(lineage, top); steps++) {
		traced[index_of(top)] = true;
		top = parent_of(lineage, top);
	}
	const struct process *ancestor = top ? lineage_ancestor(lineage, top) : NULL;
	for (; steps--; process = parent_of(lineage, process))
		lineage->ancestors[index_of(process)] = ancestor;
}

struct lineage lineage_trace(process_test *is_chosen, const void *context)
{
	struct lineage lineage = {0};

	while (processes_at(lineage.count))
		lineage.count++;
	for (size_t i = 0; i < lineage.count; i++) {
		const struct process *process = processes_at(i);

		if (process->kernel_thread || process->state == 'Z' || !is_chosen(process, context))
			continue;
		if (!lineage.ancestors)
			lineage.ancestors = xcalloc(lineage.count, sizeof(const struct process *));
		lineage.ancestors[i] = process;
	}
	if (!lineage.ancestors)
		return lineage;

	bool *traced = xcalloc(lineage.count, sizeof(*traced));
	for (size_t i = 0; i < lineage.count; i++)
		trace(&lineage, processes_at(i), traced);
	free(traced);
	return lineage;
}

void lineage_free(struct lineage *lineage)
{
	free(lineage->ancestors);
	*lineage = (struct lineage){0};
}

const struct process *lineage_ancestor(const struct lineage *lineage, const struct process *process)
{
	return lineage->ancestors ? lineage->ancestors[index_of(process)] : NULL;
}
