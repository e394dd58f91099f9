/*
 * The processes and owners of jobs.  They are told from the node alone, so trouble with the
 * controller can never make a job's process look like anything else.
 */
#include "nodevet/job_map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "nodevet/file.h"
#include "nodevet/jobs.h"
#include "nodevet/text.h"

static bool is_launcher(const struct process *process, const void *more)
{
	return jobs_started_by(process) ||
	       (more && !matcher_is_empty(more) && matcher_accepts_process(more, process) &&
		process_started_by_root(process));
}

/* This finds what has left its parent, and logins that pam_slurm_adopt has taken in. */
static bool is_in_job_cgroup(pid_t pid)
{
	static const char *const marks[] = {"slurmstepd.scope/", "/job_", "/jobid/", "/torque/"};
	char cgroups[4096];

	file_read_value(cgroups, sizeof(cgroups), "/proc/%d/cgroup", pid);
	for (char *rest = cgroups, *line; (line = text_next_line(&rest));)
		for (size_t i = 0; i < COUNT_OF(marks); i++)
			if (strstr(line, marks[i]) && !strstr(line, "/user.slice/"))
				return true;
	return false;
}

bool job_map_contains(const struct job_map *map, const struct process *process)
{
	return lineage_ancestor(&map->launchers, process) ||
	       (map->launchers.ancestors && is_in_job_cgroup(process->pid));
}

struct tasks {
	bool *has_task;     /* for each launcher, by its place in the scan */
	size_t first_level; /* users' processes whose parent is a launcher */
};

static void find_owners(struct job_map *map, struct tasks *tasks)
{
	const struct process *process;
	uid_t owner;

	for (size_t i = 0; map->launchers.ancestors && (process = processes_at(i)); i++) {
		const struct process *launcher = lineage_ancestor(&map->launchers, process);

		if (process->kernel_thread || process->state == 'Z' ||
		    process_owner(process->pid, &owner) < 0)
			continue;
		/* Slurm keeps a job's extern step alive with a sleep of root's. */
		if (launcher && launcher != process &&
		    (owner != 0 || strcmp(process->name, "sleep") != 0))
			tasks->has_task[launcher - processes_at(0)] = true;
		tasks->first_level += owner != 0 && launcher && launcher->pid == process->parent;
		if (owner != 0 && !uid_set_contains(&map->owners, owner) &&
		    job_map_contains(map, process))
			uid_set_add(&map->owners, owner);
	}
}

/* As when salloc holds the node between two steps. */
static bool has_slurm_job_without_task(const struct tasks *tasks)
{
	struct strings jobs = {0};
	struct strings with_task = {0};
	const struct process *process;
	bool found = false;

	for (size_t i = 0; (process = processes_at(i)); i++) {
		char *id = jobs_slurm_id(process);
		struct strings *list = tasks->has_task[i] ? &with_task : &jobs;

		if (id)
			*ARRAY_APPEND(list->items, list->count) = id;
	}
	for (size_t i = 0; i < jobs.count; i++)
		found |= !strings_contain(&with_task, jobs.items[i]);
	strings_free(&jobs);
	strings_free(&with_task);
	return found;
}

/* A batch job's script is its owner's.  An interactive job has none, but has a task. */
static bool has_pbs_job_without_owner(struct job_map *map, const struct tasks *tasks)
{
	struct strings jobs = {0};
	size_t scripts = 0;

	jobs_list_spooled(&jobs);
	for (size_t i = 0; i < jobs.count; i++) {
		char *script = xformat("%s.SC", jobs.items[i]);
		struct stat status;

		if (stat(script, &status) == 0 && status.st_uid != 0) {
			uid_set_add(&map->owners, status.st_uid);
			scripts++;
		}
		free(script);
	}
	bool found = scripts < jobs.count && tasks->first_level < jobs.count;
	strings_free(&jobs);
	return found;
}

struct job_map job_map_create(const struct matcher *launchers)
{
	struct job_map map = {lineage_trace(is_launcher, launchers)};
	struct tasks tasks = {xcalloc(map.launchers.count + 1, sizeof(bool))};

	find_owners(&map, &tasks);
	map.owner_unknown =
		has_pbs_job_without_owner(&map, &tasks) || has_slurm_job_without_task(&tasks);
	free(tasks.has_task);
	return map;
}

void job_map_free(struct job_map *map)
{
	lineage_free(&map->launchers);
	free(map->owners.items);
}

bool job_map_explains(const struct job_map *map, const struct process *process)
{
	uid_t owner;

	/* A mom that is idle is not a job, and may itself be what a check is about. */
	if (lineage_ancestor(&map->launchers, process) == process)
		return false;
	return job_map_contains(map, process) ||
	       (process_owner(process->pid, &owner) == 0 && owner != 0 &&
		(map->owner_unknown || uid_set_contains(&map->owners, owner)));
}
