/* The shared scan of /proc, and what /proc/PID/stat leaves out. */
#include "nodevet/processes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "nodevet/file.h"
#include "nodevet/text.h"

#define KERNEL_NAME_LENGTH 15

static struct {
	pid_t *pids;
	size_t pid_count;
	size_t pids_read;
	struct process *items;
	size_t count;
} scan;

const struct process *processes_at(size_t index)
{
	if (!scan.items) {
		scan.pids = process_list(&scan.pid_count);
		scan.items = xcalloc(scan.pid_count + 1, sizeof(*scan.items));
	}
	while (index >= scan.count && scan.pids_read < scan.pid_count)
		if (process_read(scan.pids[scan.pids_read++], &scan.items[scan.count]) == 0)
			scan.count++;
	return index < scan.count ? &scan.items[index] : NULL;
}

void processes_forget(void)
{
	free(scan.pids);
	free(scan.items);
	memset(&scan, 0, sizeof(scan));
}

bool processes_visible(struct probe *probe)
{
	if (processes_at(0))
		return true;
	probe_unknown(probe, "cannot list the processes in /proc");
	return false;
}

static bool recall(const struct probe *probe, const char *key, struct process *process)
{
	const char *remembered = probe_recall(probe, key);
	char *started;

	return remembered && process_read((pid_t)strtol(remembered, &started, 10), process) == 0 &&
	       process->started_ms == strtoll(started, NULL, 10);
}

bool processes_find(struct probe *probe, const char *key, process_test *test, const void *context,
		    struct process *found)
{
	if (!recall(probe, key, found) || found->state == 'Z' || !test(found, context)) {
		const struct process *process;

		for (size_t i = 0; (process = processes_at(i)); i++)
			if (process->state != 'Z' && test(process, context))
				break;
		if (!process)
			return false;
		*found = *process;
	}
	probe_remember(probe, key, "%d %" PRId64, found->pid, found->started_ms);
	return true;
}

bool process_is_named(const struct process *process, const char *name)
{
	char path[PATH_MAX];

	if (strcmp(process->name, name) == 0)
		return true;
	path[0] = '\0';
	if (!process->kernel_thread && process_executable(process->pid, path, sizeof(path)) == 0 &&
	    strcmp(basename(path), name) == 0)
		return true;

	/* A name that the kernel cut short counts, unless the executable shows another ending. */
	return strlen(process->name) == KERNEL_NAME_LENGTH && text_after(name, process->name) &&
	       !text_after(basename(path), process->name);
}

/* The real uid tells, since the daemons switch the other. */
bool process_is_daemon(const struct process *process, const char *name)
{
	char status[512];

	if (strcmp(process->name, name) != 0 || process->state == 'Z' ||
	    file_read_value(status, sizeof(status), "/proc/%d/status", process->pid) < 0)
		return false;
	uint64_t uid = text_number_after(status, "\nUid:\t", UINT64_MAX);
	return uid == 0 || uid == getuid();
}

int process_executable(pid_t pid, char *path, size_t size)
{
	static const char deleted[] = " (deleted)";
	char link[64];

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	ssize_t length = readlink(link, path, size - 1);
	if (length < 0)
		return -1;
	path[length] = '\0';
	if (text_ends_with(path, deleted))
		path[(size_t)length - strlen(deleted)] = '\0';
	return 0;
}

int process_owner(pid_t pid, uid_t *owner)
{
	char path[64];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d", pid);
	if (stat(path, &status) < 0)
		return -1;
	*owner = status.st_uid;
	return 0;
}

int process_command_line(pid_t pid, char *line, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	ssize_t length = read(fd, line, size - 1);
	close(fd);
	if (length < 0)
		return -1;
	while (length && (line[length - 1] == '\0' || line[length - 1] == ' '))
		length--;
	for (ssize_t i = 0; i < length; i++)
		if (line[i] == '\0')
			line[i] = ' ';
	line[length] = '\0';
	return 0;
}
