/*
 * stray: processes of people who have no job here.  Whose jobs these are is told from the node
 * alone, so trouble with the controller can never make a job look stray.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "nodevet/check.h"
#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/jobs.h"
#include "nodevet/names.h"
#include "nodevet/offenders.h"
#include "nodevet/processes.h"
#include "nodevet/text.h"
#include "nodevet/users.h"

static const struct option_spec options[] = {
	{"outside_jobs", OPTION_BOOL, "true also counts what a job's owner runs outside the job",
	 "false"},
	{"ignore_users", OPTION_PATTERN, "people who may always be here, by name or uid",
	 .list = true},
	{"ignore", OPTION_PATTERN, "processes that anyone may run, by name or executable",
	 "systemd,(sd-pam),dbus-daemon,dbus-broker*", .list = true},
	{"launchers", OPTION_PATTERN, "more processes of root's whose descendants are jobs",
	 .list = true},
	{"min_age", OPTION_DURATION, "younger processes are passed over", "0"},
	USERS_MIN_UID_OPTION,
	{0},
};

struct member {
	const struct process *process;
	uid_t owner;
	bool gone;
	bool is_launcher;
	bool traced;
	struct member *launcher; /* the nearest above it, once traced */
	bool has_task;           /* of a launcher: one of its descendants shows whose job it is */
};

struct census {
	struct member *members; /* in order of pid */
	size_t count;
	bool has_launcher;
	struct strings job_owners; /* by uid */
};

static int compare_pid(const void *pid, const void *member)
{
	return *(const pid_t *)pid - ((const struct member *)member)->process->pid;
}

static struct member *parent_of(const struct census *census, const struct member *member)
{
	return bsearch(&member->process->parent, census->members, census->count, sizeof(*member),
		       compare_pid);
}

/* Each process is walked over twice at most, however deep the tree is. */
static void trace(const struct census *census, struct member *member)
{
	struct member *top = member;
	size_t steps = 0;

	for (; top && !top->is_launcher && !top->traced; steps++) {
		top->traced = true;
		top = parent_of(census, top);
	}
	struct member *launcher = top && !top->is_launcher ? top->launcher : top;
	for (; steps--; member = parent_of(census, member))
		member->launcher = launcher;
}

static void census_take(struct census *census, const struct section *section)
{
	struct matcher *launchers = matcher_create(section_list(section, "launchers"));
	const struct process *process;

	for (size_t i = 0; (process = processes_at(i)); i++) {
		struct member *member = ARRAY_APPEND(census->members, census->count);

		member->process = process;
		member->gone = process->kernel_thread || process->state == 'Z' ||
			       process_owner(process->pid, &member->owner) < 0;
		member->is_launcher =
			!member->gone && (jobs_started_by(process) ||
					  (!matcher_is_empty(launchers) && member->owner == 0 &&
					   matcher_accepts_process(launchers, process)));
		census->has_launcher |= member->is_launcher;
	}
	for (size_t i = 0; census->has_launcher && i < census->count; i++)
		trace(census, &census->members[i]);
	matcher_destroy(launchers);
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

static bool is_in_job(const struct census *census, const struct member *member)
{
	return member->is_launcher || member->launcher ||
	       (census->has_launcher && is_in_job_cgroup(member->process->pid));
}

static bool owns_job(const struct census *census, uid_t uid)
{
	char number[16];

	snprintf(number, sizeof(number), "%u", uid);
	return strings_contain(&census->job_owners, number);
}

static void add_job_owner(struct census *census, uid_t uid)
{
	if (!owns_job(census, uid))
		*ARRAY_APPEND(census->job_owners.items, census->job_owners.count) =
			xformat("%u", uid);
}

static void find_job_owners(struct census *census)
{
	for (size_t i = 0; i < census->count; i++) {
		const struct member *member = &census->members[i];

		if (member->gone)
			continue;
		/* Slurm keeps a job's extern step alive with a sleep of root's. */
		if (member->launcher &&
		    (member->owner != 0 || strcmp(member->process->name, "sleep") != 0))
			member->launcher->has_task = true;
		if (member->owner != 0 && !owns_job(census, member->owner) &&
		    is_in_job(census, member))
			add_job_owner(census, member->owner);
	}
}

/* As when salloc holds the node between two steps. */
static bool has_slurm_job_without_task(const struct census *census)
{
	struct strings jobs = {0};
	struct strings with_task = {0};
	bool found = false;

	for (size_t i = 0; i < census->count; i++) {
		const struct member *member = &census->members[i];
		char *id = member->is_launcher ? jobs_slurm_id(member->process) : NULL;
		struct strings *list = member->has_task ? &with_task : &jobs;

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
static bool has_pbs_job_without_owner(struct census *census)
{
	struct strings jobs = {0};
	size_t scripts = 0;
	size_t tasks = 0;

	jobs_list_spooled(&jobs);
	for (size_t i = 0; i < jobs.count; i++) {
		char *script = xformat("%s.SC", jobs.items[i]);
		struct stat status;

		if (stat(script, &status) == 0 && status.st_uid != 0) {
			add_job_owner(census, status.st_uid);
			scripts++;
		}
		free(script);
	}
	for (size_t i = 0; i < census->count; i++) {
		const struct member *member = &census->members[i];

		tasks += member->launcher && member->owner != 0 &&
			 member->launcher->process->pid == member->process->parent;
	}
	bool found = scripts < jobs.count && tasks < jobs.count;
	strings_free(&jobs);
	return found;
}

static void find_strays(const struct census *census, const struct section *section,
			struct offenders *strays, struct strings *users)
{
	struct matcher *ignored_users = matcher_create(section_list(section, "ignore_users"));
	struct matcher *ignored = matcher_create(section_list(section, "ignore"));
	int64_t started_by_ms = clock_now_ms() - section_duration(section, "min_age");

	for (size_t i = 0; i < census->count; i++) {
		const struct member *member = &census->members[i];

		if (member->gone || member->process->started_ms > started_by_ms ||
		    !users_is_person(section, member->owner) || owns_job(census, member->owner) ||
		    is_in_job(census, member))
			continue;
		if (!matcher_is_empty(ignored) && matcher_accepts_process(ignored, member->process))
			continue;
		if (!matcher_is_empty(ignored_users) &&
		    matcher_accepts_user(ignored_users, member->owner))
			continue;
		offenders_add(strays, member->process, NULL);
		if (!strings_contain(users, users_name(member->owner)))
			strings_add(users, users_name(member->owner));
	}
	matcher_destroy(ignored_users);
	matcher_destroy(ignored);
}

static void observe(struct probe *probe)
{
	bool outside_jobs = section_bool(probe->options, "outside_jobs");
	struct census census = {0};
	struct offenders strays = {0};
	struct strings users = {0};
	bool owner_unknown = false;

	if (!processes_visible(probe))
		return;
	census_take(&census, probe->options);
	if (!outside_jobs && census.has_launcher)
		find_job_owners(&census);
	if (!outside_jobs)
		owner_unknown =
			has_pbs_job_without_owner(&census) || has_slurm_job_without_task(&census);
	find_strays(&census, probe->options, &strays, &users);

	if (strays.count && owner_unknown) {
		probe_skip(probe, "cannot tell whose job is here until it starts a task");
		strays.count = 0;
	} else if (strays.count) {
		strings_sort(&users);
		char *names = strings_join(&users, " ");
		probe_fail(probe, "processes %s: %s",
			   outside_jobs ? "outside any job" : "of users with no job here", names);
		probe_fact(probe, "users", "%s", names);
		free(names);
	} else {
		probe_ok(probe, "none");
	}
	probe_measure(probe, "processes", NULL, (double)strays.count);
	offenders_publish(&strays, probe);
	strings_free(&users);
	strings_free(&census.job_owners);
	free(census.members);
}

const struct check_kind stray_kind = {
	.name = "stray",
	.help = "nobody runs a process here without a job",
	.description =
		"Fails while a person who has no job here has a process here.  A job is what "
		"descends from slurmstepd, pbs_mom or sge_shepherd, or sits in a job's cgroup; the "
		"controller is never asked.  While a job has no task that shows whose it is, "
		"nobody "
		"is accused.  Nothing is killed: a `repair` is given NODEVET_PIDS and "
		"NODEVET_USERS.",
	.title = TITLE_OPTIONAL,
	.title_help = "a label, to tell several apart",
	.options = options,
	.observe = observe,
};
