/*
 * The version of a scheduler's daemon as it runs, which after an upgrade is not that on disk.
 * We start its own binary through /proc and ask that, once for each process.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nodevet/file.h"
#include "nodevet/processes.h"
#include "nodevet/reading.h"
#include "nodevet/text.h"

#define MAPS_LIMIT ((size_t)16 << 20)
#define DELETED " (deleted)"
#define SCHEDULER_PATH "PATH=" CHILD_PATH ":/opt/slurm/sbin:/opt/pbs/sbin"

/* A setuid program that a user started through a link has the name and the uid, but no more. */
static bool is_the_daemon(const struct process *process, const void *name)
{
	char path[PATH_MAX];

	if (!process_is_daemon(process, name))
		return false;
	if (process_executable(process->pid, path, sizeof(path)) < 0)
		return errno != ENOENT;
	return text_after(basename(path), name); /* Debian's is slurmd-wlm */
}

static bool runs_replaced_binary(pid_t pid)
{
	char link[64];
	char path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	/* NFS renames a file that is still in use, in place of deleting it. */
	return readlink(link, path, sizeof(path) - 1) > 0 &&
	       (text_ends_with(path, DELETED) || text_after(basename(path), ".nfs"));
}

/* A daemon may have an account of its own, but a user's own program of that name is not it. */
static bool is_site_daemon(const struct process *process, const void *name)
{
	struct stat binary;
	char link[64];
	uid_t owner;

	if (!process_is_named(process, name) || process_owner(process->pid, &owner) < 0)
		return false;
	snprintf(link, sizeof(link), "/proc/%d/exe", process->pid);
	return owner == 0 || (stat(link, &binary) == 0 && file_is_trusted(&binary));
}

void reading_note_daemon(struct probe *probe, struct reading *reading, const char *name)
{
	struct process daemon;

	reading->replaced = processes_find(probe, "daemon", is_site_daemon, name, &daemon) &&
			    runs_replaced_binary(daemon.pid);
}

static bool is_scheduler_library(const char *path)
{
	const char *name = basename(path);

	return text_after(name, "libslurm") || text_after(name, "libpbs.") ||
	       text_after(name, "libtorque.");
}

/*
 * Slurm keeps its version in a library, so an old binary would print that of the new one, or not
 * start.  The kernel still has the old file, and LD_PRELOAD puts it first.
 */
static int preload_replaced_libraries(pid_t pid, struct buffer *setting)
{
	struct buffer maps = {0};
	const char *last = "";
	char path[128];

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	int status = file_read(path, MAPS_LIMIT, &maps);
	buffer_add_text(setting, "LD_PRELOAD=");
	for (char *rest = maps.data, *line; status == 0 && (line = text_next_line(&rest));) {
		const char *file = strchr(line, '/');

		if (!file || !text_ends_with(file, DELETED) || !is_scheduler_library(file) ||
		    strcmp(file, last) == 0)
			continue;
		last = file;
		unsigned long start = strtoul(line, &line, 16);
		snprintf(path, sizeof(path), "/proc/%d/map_files/%lx-%lx", pid, start,
			 strtoul(line + 1, NULL, 16));
		buffer_format(setting, "%s ", path);
		status = access(path, R_OK);
	}
	buffer_free(&maps);
	return status;
}

static void ask_running(struct probe *probe, struct reading *reading, const struct process *daemon,
			int binary_fd, const char *flag)
{
	struct buffer preload = {0};
	struct process again;
	char binary[64];

	/* The pid must not have passed to somebody else before we opened its binary. */
	if (process_read(daemon->pid, &again) < 0 || again.started_ms != daemon->started_ms) {
		error_set(&reading->problem, "%s has just exited", daemon->name);
	} else if (preload_replaced_libraries(daemon->pid, &preload) < 0) {
		error_set(&reading->problem, "cannot open the libraries of %s: %m", daemon->name);
	} else {
		snprintf(binary, sizeof(binary), "/proc/%d/fd/%d", getpid(), binary_fd);
		reading_ask(probe, reading,
			    (struct child_request){(const char *[]){binary, flag, NULL},
						   (const char *[]){preload.data, NULL}});
	}
	buffer_free(&preload);
}

static void read_running(struct probe *probe, struct reading *reading, const struct process *daemon,
			 int binary_fd, const char *flag)
{
	struct stat binary = {0};
	char stamp[128];

	/* The inode too, since a daemon that executes its new binary keeps its pid. */
	fstat(binary_fd, &binary);
	snprintf(stamp, sizeof(stamp), "%d %" PRId64 " %llu %lld", daemon->pid, daemon->started_ms,
		 (unsigned long long)binary.st_ino, (long long)binary.st_mtime);
	if (!reading_recall(probe, reading, stamp))
		ask_running(probe, reading, daemon, binary_fd, flag);
	reading_remember(probe, reading, stamp);
	reading->replaced = runs_replaced_binary(daemon->pid);
}

static void read_installed(struct probe *probe, struct reading *reading, const char *name,
			   const char *flag)
{
	const char *binary = section_text(probe->options, "binary");

	reading_ask(probe, reading,
		    (struct child_request){(const char *[]){binary ? binary : name, flag, NULL},
					   (const char *[]){SCHEDULER_PATH, NULL}});
}

static void read_daemon(struct probe *probe, struct reading *reading, const char *name,
			const char *flag)
{
	struct process daemon;
	char link[64];

	if (!processes_find(probe, name, is_the_daemon, name, &daemon)) {
		probe_detail(probe, "%s is not running, so this is the one on disk", name);
		read_installed(probe, reading, name, flag);
		return;
	}
	snprintf(link, sizeof(link), "/proc/%d/exe", daemon.pid);
	int binary_fd = open(link, O_PATH | O_CLOEXEC);
	if (binary_fd >= 0) {
		read_running(probe, reading, &daemon, binary_fd, flag);
		close(binary_fd);
	} else if (errno == EACCES && geteuid() != 0) {
		probe_detail(probe, "only root can ask the running %s, so this is the one on disk",
			     name);
		read_installed(probe, reading, name, flag);
	} else {
		error_set(&reading->problem, "cannot open the binary of %s: %m", name);
	}
}

void read_slurmd(struct probe *probe, struct reading *reading)
{
	read_daemon(probe, reading, "slurmd", "-V");
}

void read_pbs_mom(struct probe *probe, struct reading *reading)
{
	read_daemon(probe, reading, "pbs_mom", "--version");
}
