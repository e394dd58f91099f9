/* Looks for a coming reboot in the files of systemd, at and the package managers, and in /proc. */
#include "nodevet/system/reboot_signs.h"

#include <glob.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "nodevet/system/processes.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/text.h"

/* systemd-logind keeps this file from `shutdown +N` until the shutdown, or `shutdown -c`. */
#define SHUTDOWN_SCHEDULE "/run/systemd/shutdown/scheduled"

/* A job's name is its queue's letter, or = while it runs, and then hex digits. */
#define AT_JOB "[a-zA-Z=][0-9a-f][0-9a-f]*"
#define AT_JOBS_DEBIAN "/var/spool/cron/atjobs/" AT_JOB
#define AT_JOBS_EL "/var/spool/at/" AT_JOB

#define WORD_SEPARATORS " \t\n;&|()<>'\"`"

static const char *const shutdown_programs[] = {"shutdown", "reboot", "poweroff", "kexec", NULL};
static const char *const interpreters[] = {"sh",  "bash", "dash", "ksh",    "zsh",
					   "csh", "tcsh", "perl", "python", NULL};

/* Each runs another command, and ends with it. */
static const char *const wrappers[] = {"timeout", "flock", "sudo", "su",   "runuser",
				       "SCREEN",  "tmux",  "ssh",  "pdsh", NULL};

/* Changes the text. */
static bool names_shutdown_program(char *text)
{
	for (char *word; (word = strsep(&text, WORD_SEPARATORS));)
		if (text_is_one_of(basename(word), shutdown_programs))
			return true;
	return false;
}

/* A version in the name, as in python3.11, does not count.  `ssh -W` only carries a connection. */
static bool runs_script(const char *line)
{
	char first[256];

	text_copy(first, MIN(sizeof(first), strcspn(line, " ") + 1), line);

	char *name = basename(first);
	name[strcspn(name, "0123456789")] = '\0';
	return text_is_one_of(name, interpreters) ||
	       (text_is_one_of(name, wrappers) && !strstr(line, " -W "));
}

/* Reading the command line of a process in state D could block. */
static bool read_command(const struct process *process, char *line, size_t size)
{
	return !process->kernel_thread && process->state != 'Z' && process->state != 'D' &&
	       process_started_by_root(process) &&
	       process_command_line(process->pid, line, size) == 0;
}

bool process_may_reboot(const struct process *process)
{
	char line[4096];

	return read_command(process, line, sizeof(line)) &&
	       (runs_script(line) || names_shutdown_program(line));
}

/* What a login leaves running stays in sshd's service where pam_systemd is not used. */
static bool is_in_service(pid_t pid)
{
	char cgroups[4096];

	file_read_value(cgroups, sizeof(cgroups), "/proc/%d/cgroup", pid);
	return strstr(cgroups, ".service") && !strstr(cgroups, "/run-") && !strstr(cgroups, "/ssh");
}

/* init, or a user's systemd, adopts a process whose parent ends. */
static bool is_orphan(const struct process *process)
{
	struct process parent;

	return process_read(process->parent, &parent) == 0 &&
	       (parent.pid == 1 || strcmp(parent.name, "systemd") == 0) &&
	       getpgid(process->pid) != getpgid(parent.pid);
}

static bool is_our_ancestor(pid_t pid)
{
	struct process ancestor = {.parent = getpid()};

	while (ancestor.parent != pid)
		if (process_read(ancestor.parent, &ancestor) < 0)
			return false;
	return true;
}

/* Many services are scripts, so one counts only if its command line has a reboot. */
static bool is_leftover(const struct process *process)
{
	char line[4096];

	return !process->kernel_thread && is_orphan(process) &&
	       read_command(process, line, sizeof(line)) &&
	       ((runs_script(line) && !is_in_service(process->pid)) ||
		names_shutdown_program(line)) &&
	       !is_our_ancestor(process->pid);
}

static void read_processes(struct reboot_signs *signs)
{
	int64_t *script_ms = &signs->since_ms[REBOOT_SIGN_SCRIPT];

	processes_forget();
	FOR_EACH_PROCESS(process) {
		if (text_is_one_of(process->name, shutdown_programs) &&
		    process_is_daemon(process, process->name))
			signs->shutdown_scheduled = true;
		else if (process->started_ms > *script_ms && is_leftover(process))
			*script_ms = process->started_ms;
	}
}

/* Podman makes a timer for the health check of each container that it starts. */
static bool timer_may_reboot(const char *timer)
{
	char service[4096];

	file_read_value(service, sizeof(service), "%.*s.service",
			(int)(strlen(timer) - strlen(".timer")), timer);
	return !strstr(service, "podman") || !strstr(service, "healthcheck");
}

/* The release is what the pattern's * stood for. */
static bool kernel_is_newer(const char *path)
{
	const char *in_boot = text_after(path, "/boot/vmlinuz-");
	const char *start = in_boot ? in_boot : path + strlen("/lib/modules/");
	struct utsname running;
	char release[sizeof(running.release)];

	text_copy(release, MIN(sizeof(release), strcspn(start, "/") + 1), start);
	return uname(&running) == 0 && strverscmp(release, running.release) > 0;
}

static const struct sign_file {
	const char *pattern;
	enum reboot_sign sign;
	bool (*counts)(const char *path); /* NULL if every such file does */
} sign_files[] = {
	{"/run/nologin", REBOOT_SIGN_NOLOGIN},
	{"/run/systemd/transient/*.timer", REBOOT_SIGN_TIMER, timer_may_reboot},
	{AT_JOBS_DEBIAN, REBOOT_SIGN_TIMER},
	{AT_JOBS_EL, REBOOT_SIGN_TIMER},
	{"/run/reboot-required", REBOOT_SIGN_REQUIRED}, /* Debian and Ubuntu */
	{"/run/reboot-needed", REBOOT_SIGN_REQUIRED},   /* SUSE */
	{"/boot/vmlinuz-[0-9]*", REBOOT_SIGN_KERNEL, kernel_is_newer},
	{"/lib/modules/[0-9]*/vmlinuz", REBOOT_SIGN_KERNEL, kernel_is_newer},
};

/* This takes ctime, since a package gives its files the mtime of its build. */
static void read_files(const struct sign_file *files, int64_t *since_ms)
{
	int64_t booted_wall_ms = clock_wall_ms() - clock_now_ms();
	struct stat status;
	glob_t found;

	if (glob(files->pattern, GLOB_NOSORT, NULL, &found) != 0)
		return;
	FOR_EACH_IN(path, found.gl_pathv, found.gl_pathc)
		if (stat(*path, &status) == 0 && (!status.st_uid || status.st_uid == getuid()) &&
		    (!files->counts || files->counts(*path)))
			*since_ms = MAX(*since_ms, status.st_ctim.tv_sec * SECOND_MS +
							   status.st_ctim.tv_nsec / 1000000 -
							   booted_wall_ms);
	globfree(&found);
}

void reboot_signs_read(struct reboot_signs *signs)
{
	*signs = (struct reboot_signs){0};

	/* The processes come first, since a script may leave one of the files and then end. */
	read_processes(signs);
	signs->shutdown_scheduled |= access(SHUTDOWN_SCHEDULE, F_OK) == 0;
	FOR_EACH_IN(files, sign_files, COUNT_OF(sign_files))
		read_files(files, &signs->since_ms[files->sign]);
}

void at_jobs_list(struct strings *paths)
{
	glob_t found;

	if (glob("{" AT_JOBS_DEBIAN "," AT_JOBS_EL "}", GLOB_BRACE, NULL, &found) != 0)
		return;
	FOR_EACH_IN(path, found.gl_pathv, found.gl_pathc)
		strings_add(paths, *path);
	globfree(&found);
}
