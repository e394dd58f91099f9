/* process: a process is running, or is not, and stays within limits. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/check.h"
#include "nodevet/clock.h"
#include "nodevet/draft.h"
#include "nodevet/names.h"
#include "nodevet/offenders.h"
#include "nodevet/processes.h"
#include "nodevet/users.h"

#define COMMAND_LINE_LIMIT 4096

static const struct option_spec options[] = {
	{"name", OPTION_PATTERN,
	 "its name, or its executable's name or path; by default the title"},
	{"program", OPTION_PATTERN, "the first word of its command line, in place of the title"},
	{"command_line", OPTION_PATTERN,
	 "the first 4 KiB of its command line, in place of the title"},
	{"user", OPTION_PATTERN, "its owner, by name or uid", .list = true},
	{"system_users", OPTION_BOOL, "false passes over root's and daemons' processes", "true"},
	USERS_MIN_UID_OPTION,
	{"absent", OPTION_BOOL, "true fails if there is such a process", "false"},
	{"min_count", OPTION_COUNT, "how many there must be; 0 only holds them to the limits", "1"},
	{"max_count", OPTION_COUNT, "how many there may be"},
	{"max_cpu", OPTION_TEXT,
	 "share of one CPU over its life, such as 400%, that none may reach"},
	{"max_cpu_time", OPTION_DURATION, "CPU time that none may reach"},
	{"max_memory", OPTION_SIZE_OR_PERCENT, "resident memory that none may reach"},
	{"max_virtual_memory", OPTION_SIZE, "address space that none may reach"},
	{"max_age", OPTION_DURATION, "age that none may reach"},
	{0},
};

struct selector {
	const struct section *options;
	const char *plain_name; /* or else `name` */
	struct matcher *name;
	struct matcher *program;
	struct matcher *command_line;
	struct matcher *user;
	bool system_users;
	bool reads_blocked;
};

static const char *name_source(const char *title, const struct section *section)
{
	if (section_has(section, "name"))
		return section_text(section, "name");
	return section_has(section, "program") || section_has(section, "command_line") ? NULL
										       : title;
}

static struct selector selector_create(const struct probe *probe)
{
	const char *name = name_source(probe->title, probe->options);
	bool literal = name && pattern_is_literal(name);

	/* The kernel knows /sbin/sshd as /usr/sbin/sshd. */
	char *real_path = literal && name[0] == '/' ? realpath(name, NULL) : NULL;
	bool is_path = literal && name[0] == '/';
	struct selector selector = {
		.options = probe->options,
		.plain_name = literal && !is_path ? name : NULL,
		.name = matcher_create_one(real_path && pattern_is_literal(real_path) ? real_path
										      : name),
		.program = matcher_create_one(section_text(probe->options, "program")),
		.command_line = matcher_create_one(section_text(probe->options, "command_line")),
		.user = matcher_create(section_list(probe->options, "user")),
		.system_users = section_bool(probe->options, "system_users"),
	};

	free(real_path);
	return selector;
}

static void selector_free(struct selector *selector)
{
	matcher_destroy(selector->name);
	matcher_destroy(selector->program);
	matcher_destroy(selector->command_line);
	matcher_destroy(selector->user);
}

static bool reads_command_lines(const struct selector *selector)
{
	return !matcher_is_empty(selector->program) || !matcher_is_empty(selector->command_line);
}

static bool selects_owner(const struct selector *selector, const struct process *process)
{
	uid_t owner;

	if (selector->system_users && matcher_is_empty(selector->user))
		return true;
	return process_owner(process->pid, &owner) == 0 &&
	       (selector->system_users || users_is_person(selector->options, owner)) &&
	       matcher_accepts_user(selector->user, owner);
}

/* Our own command line may name the check, and must not pass for what it looks for. */
static bool is_ours(const struct process *process)
{
	pid_t supervisor = getppid();

	return process->pid == supervisor || process->parent == supervisor;
}

static bool selects_command_line(const struct selector *selector, const struct process *process)
{
	char line[COMMAND_LINE_LIMIT + 1];

	if (!reads_command_lines(selector))
		return true;
	if (is_ours(process) || (process->state == 'D' && !selector->reads_blocked) ||
	    process_command_line(process->pid, line, sizeof(line)) < 0)
		return false;
	if (!*line)
		snprintf(line, sizeof(line), "[%s]", process->name);
	if (!matcher_accepts_text(selector->command_line, line))
		return false;
	*strchrnul(line, ' ') = '\0';
	return matcher_accepts_text(selector->program, line);
}

static bool selects(const struct process *process, const void *context)
{
	const struct selector *selector = context;
	bool named = selector->plain_name ? process_is_named(process, selector->plain_name)
					  : matcher_accepts_process(selector->name, process);

	return named && selects_owner(selector, process) && selects_command_line(selector, process);
}

enum resource {
	RESOURCE_CPU,
	RESOURCE_CPU_TIME,
	RESOURCE_MEMORY,
	RESOURCE_VIRTUAL_MEMORY,
	RESOURCE_AGE,
	RESOURCE_COUNT,
};

static const struct {
	const char *option;
	const char *noun;
} resources[] = {
	[RESOURCE_CPU] = {"max_cpu", "CPU use"},
	[RESOURCE_CPU_TIME] = {"max_cpu_time", "CPU time"},
	[RESOURCE_MEMORY] = {"max_memory", "memory"},
	[RESOURCE_VIRTUAL_MEMORY] = {"max_virtual_memory", "virtual memory"},
	[RESOURCE_AGE] = {"max_age", "age"},
};

struct limits {
	bool any;
	bool set[RESOURCE_COUNT];
	double value[RESOURCE_COUNT];
	bool reached[RESOURCE_COUNT];
};

/* Not an OPTION_PERCENT, since threads take it past 100.  Negative if it is not a share. */
static double cpu_limit(const struct section *section)
{
	const char *text = section_text(section, "max_cpu");
	char *end;

	if (!text)
		return 0;
	double percent = strtod(text, &end);
	return end > text && isfinite(percent) && strcmp(end + strspn(end, " "), "%") == 0 ? percent
											   : -1;
}

static struct limits limits_of(const struct section *section)
{
	struct limits limits = {0};

	for (size_t i = 0; i < RESOURCE_COUNT; i++) {
		limits.set[i] = section_has(section, resources[i].option);
		limits.any |= limits.set[i];
	}
	if (!limits.any)
		return limits;

	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	limits.value[RESOURCE_CPU] = cpu_limit(section);
	limits.value[RESOURCE_CPU_TIME] = (double)section_duration(section, "max_cpu_time");
	limits.value[RESOURCE_MEMORY] =
		(double)amount_of(section_amount(section, "max_memory"), memory);
	limits.value[RESOURCE_VIRTUAL_MEMORY] = (double)section_size(section, "max_virtual_memory");
	limits.value[RESOURCE_AGE] = (double)section_duration(section, "max_age");
	return limits;
}

/* Whether it reaches a limit, and then what it uses. */
static bool reaches_limit(struct limits *limits, const struct process *process,
			  struct short_text *shown)
{
	int64_t age_ms = clock_now_ms() - process->started_ms;
	const double use[] = {
		/* In its first second, a tick more or less would decide. */
		[RESOURCE_CPU] =
			age_ms < SECOND_MS ? 0 : 100 * (double)process->cpu_ms / (double)age_ms,
		[RESOURCE_CPU_TIME] = (double)process->cpu_ms,
		[RESOURCE_MEMORY] = (double)process->resident_bytes,
		[RESOURCE_VIRTUAL_MEMORY] = (double)process->virtual_bytes,
		[RESOURCE_AGE] = (double)age_ms,
	};

	for (size_t i = 0; i < RESOURCE_COUNT; i++) {
		if (!limits->set[i] || use[i] < limits->value[i])
			continue;
		if (i == RESOURCE_CPU)
			snprintf(shown->text, sizeof(shown->text), "%.0f%%", use[i]);
		else if (i == RESOURCE_CPU_TIME || i == RESOURCE_AGE)
			*shown = units_duration((int64_t)use[i]);
		else
			*shown = units_size((uint64_t)use[i]);
		limits->reached[i] = true;
		return true;
	}
	return false;
}

static void report_missing(struct probe *probe)
{
	char *users = strings_join(section_list(probe->options, "user"), " or ");

	probe_fail(probe, "not running%s%s", *users ? " as " : "", users);
	free(users);
}

/* The usual case, which need not look at every process. */
static void find_one(struct probe *probe, struct selector *selector)
{
	struct process process;
	bool found = processes_find(probe, "process", selects, selector, &process);

	if (!found && reads_command_lines(selector)) {
		selector->reads_blocked = true;
		found = processes_find(probe, "process", selects, selector, &process);
	}
	if (found) {
		probe_ok(probe, "running");
		probe_detail(probe, "pid %d", process.pid);
	} else if (processes_visible(probe)) {
		report_missing(probe);
	}
}

static uint64_t survey(const struct selector *selector, struct limits *limits,
		       struct offenders *offenders)
{
	bool absent = section_bool(selector->options, "absent");
	const struct process *process;
	struct short_text use;
	uint64_t count = 0;

	for (size_t i = 0; (process = processes_at(i)); i++) {
		if (process->state == 'Z' || !selects(process, selector))
			continue;
		count++;
		if (!offenders)
			continue;
		if (absent)
			offenders_add(offenders, process, NULL);
		else if (limits->any && reaches_limit(limits, process, &use))
			offenders_add(offenders, process, use.text);
	}
	return count;
}

static void judge_count(struct probe *probe, uint64_t count)
{
	const struct section *section = probe->options;
	uint64_t min_count = section_count(section, "min_count");
	uint64_t max_count = section_count(section, "max_count");

	probe_measure(probe, "processes", NULL, (double)count);
	if (section_bool(section, "absent")) {
		probe_report(probe, count ? STATUS_FAIL : STATUS_OK,
			     count ? "running, and must not be" : "not running");
		return;
	}
	if (min_count && !count) {
		report_missing(probe);
		return;
	}
	if (count < min_count)
		probe_fail(probe, "fewer than %" PRIu64 " running", min_count);
	else if (section_has(section, "max_count") && count > max_count)
		probe_fail(probe, "more than %" PRIu64 " running", max_count);
	else
		probe_ok(probe, "within its limits");
	probe_detail(probe, "%" PRIu64 " running", count);
}

static void judge_all(struct probe *probe, struct selector *selector, struct limits *limits)
{
	const struct section *section = probe->options;
	struct offenders offenders = {0};
	uint64_t count = survey(selector, limits, &offenders);

	if (reads_command_lines(selector) && !section_bool(section, "absent") &&
	    count < section_count(section, "min_count")) {
		selector->reads_blocked = true;
		count = survey(selector, limits, NULL);
	}
	judge_count(probe, count);
	for (size_t i = 0; i < RESOURCE_COUNT; i++)
		if (limits->reached[i])
			probe_fail(probe, "%s of %s or more", resources[i].noun,
				   section_text(section, resources[i].option));
	offenders_publish(&offenders, probe);
}

static void observe(struct probe *probe)
{
	const struct section *section = probe->options;
	struct selector selector = selector_create(probe);
	struct limits limits = limits_of(section);

	if (!limits.any && section_count(section, "min_count") == 1 &&
	    !section_has(section, "max_count") && !section_bool(section, "absent"))
		find_one(probe, &selector);
	else if (processes_visible(probe))
		judge_all(probe, &selector, &limits);
	selector_free(&selector);
}

static int validate(const char *title, const struct section *section, struct error *error)
{
	bool absent = section_bool(section, "absent");
	uint64_t min_count = section_count(section, "min_count");
	const char *name = name_source(title, section);

	if (!absent && section_has(section, "max_count") &&
	    section_count(section, "max_count") < min_count)
		return error_set(error,
				 "max_count is below min_count; for none, set absent = true");
	if (cpu_limit(section) < 0)
		return error_set(error, "max_cpu: \"%s\" is not like 90%% or 400%%",
				 section_text(section, "max_cpu"));
	return name ? pattern_validate(name, error) : 0;
}

/* Under systemd, `service` knows what will be back after a reboot, and suggests these instead. */
static void suggest(struct draft *draft)
{
	static const char *const daemons[] = {"sshd", "munged", "chronyd", "sssd"};
	const struct process *process;

	if (access("/run/systemd/system", F_OK) == 0)
		return;
	for (size_t d = 0; d < COUNT_OF(daemons); d++) {
		uid_t owner = 0;

		for (size_t i = 0; (process = processes_at(i)); i++)
			if (process->parent == 1 && process->state != 'Z' &&
			    strcmp(process->name, daemons[d]) == 0 &&
			    process_owner(process->pid, &owner) == 0)
				break;
		if (!process)
			continue;
		draft_begin(draft, "process", daemons[d]);
		draft_option(draft, "user", "%s", users_name(owner));
		draft_end(draft);
	}
}

const struct check_kind process_kind = {
	.name = "process",
	.help = "a process is running, or is not, and stays within limits",
	.description =
		"With no options, a process of this name must be running.  The name is the "
		"kernel's or the executable's, so it matches a daemon that retitles itself.  A "
		"zombie does not count.  Reading a command line can block, so that is done only "
		"for "
		"`program` and `command_line`, and for a process in uninterruptible sleep only if "
		"too few are found without it.  A `repair` finds those that must be absent or that "
		"reach a limit in NODEVET_PIDS.",
	.title = TITLE_REQUIRED,
	.title_help = "a name, an executable's path, or a pattern for either",
	.options = options,
	.validate = validate,
	.observe = observe,
	.suggest = suggest,
};
