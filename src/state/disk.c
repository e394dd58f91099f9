/*
 * Reaches /var/lib/nodevet through a child, which holds disk.lock while it works.  If it gets
 * stuck, later callers see that from the age of the lock's holder, and start no other.
 */
#include "nodevet/state/disk.h"

#include <errno.h>
#include <libgen.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "nodevet/state/paths.h"
#include "nodevet/state/record.h"
#include "nodevet/util/child.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/process.h"

#define LOCK_NAME "disk.lock"

/* What the child sends for each file, before its contents. */
struct answer {
	enum disk_outcome outcome;
	struct error error;
	int error_number;
	size_t length;
};

struct disk_request {
	struct disk_file *files;
	size_t count;
	int64_t timeout_ms;
	void (*work)(struct disk_file *file, const struct disk_request *request);
	const struct buffer *contents; /* these two are for a write */
	mode_t mode;
};

/* The last child that this process gave up waiting for. */
static pid_t abandoned_child;

static void fail(struct disk_file *file, const char *verb, const char *path)
{
	file->outcome = DISK_FAILED;
	error_set(&file->error, "cannot %s %s: %m", verb, path);
}

static bool is_absent(int error_number)
{
	return error_number == ENOENT || error_number == ENOTDIR;
}

static void read_link(struct disk_file *file, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	if (length < 0)
		fail(file, "read", path);
	else
		buffer_add(&file->contents, target, (size_t)length);
}

static void read_file(struct disk_file *file, const struct disk_request *request)
{
	struct stat status;
	struct path path;

	(void)request;
	if (lstat(path_on_disk(&path, file->name), &status) < 0) {
		if (is_absent(errno))
			file->outcome = DISK_ABSENT;
		else
			fail(file, "read", path.text);
	} else if (S_ISLNK(status.st_mode) && status.st_uid == geteuid()) {
		read_link(file, path.text);
	} else if (!S_ISREG(status.st_mode) || !file_is_trusted(&status)) {
		file->outcome = DISK_UNSOUND;
		error_set(&file->error, "%s must be a file that no other user can write",
			  path.text);
	} else if (file_read(path.text, RECORDS_SIZE_LIMIT, &file->contents) < 0) {
		fail(file, "read", path.text);
	}
}

static void write_file(struct disk_file *file, const struct disk_request *request)
{
	struct stat status;
	struct path path;

	path_on_disk(&path, file->name);
	if (!request->contents) {
		/* Looks first, since a read-only mount refuses to remove even what is not there. */
		if ((lstat(path.text, &status) == 0 || !is_absent(errno)) &&
		    (unlink(path.text) < 0 || file_sync_folder_of(path.text) < 0))
			fail(file, "remove", path.text);
	} else if (paths_prepare_disk(&file->error) < 0) {
		file->outcome = DISK_FAILED;
	} else if (file_replace(path.text, request->contents, request->mode, FILE_DURABLE) < 0) {
		fail(file, "write", path.text);
	}
}

static void write_link(struct disk_file *file, const struct disk_request *request)
{
	struct path path;

	path_on_disk(&path, file->name);
	if (paths_prepare_disk(&file->error) < 0)
		file->outcome = DISK_FAILED;
	else if ((symlink(request->contents->data, path.text) < 0 && errno != EEXIST) ||
		 file_sync_folder_of(path.text) < 0)
		fail(file, "write", path.text);
}

static void serve(const void *context, int fd)
{
	const struct disk_request *request = context;
	struct path path;

	/* A lock that cannot be made, as in a full /run, must not hide a hold. */
	if (file_lock(path_in_state(&path, LOCK_NAME), request->timeout_ms) < 0 &&
	    errno == EWOULDBLOCK)
		return;
	FOR_EACH_IN(file, request->files, request->count) {
		struct answer answer = {0};

		file->outcome = DISK_DONE;
		request->work(file, request);
		answer.error_number = errno;
		answer.outcome = file->outcome;
		answer.error = file->error;
		answer.length = file->contents.length;
		file_write_all(fd, &answer, sizeof(answer));
		file_write_all(fd, file->contents.data, file->contents.length);
	}
}

static pid_t working_child(void)
{
	struct path path;

	return file_lock_holder(path_in_state(&path, LOCK_NAME));
}

bool disk_is_in_use(void)
{
	return working_child() != 0;
}

static bool is_known_to_hang(int64_t timeout_ms)
{
	struct process holder;
	pid_t pid = working_child();

	return pid > 0 && process_read(pid, &holder) == 0 &&
	       (pid == abandoned_child || clock_now_ms() - holder.started_ms >= timeout_ms);
}

/* Takes the file's answer from *offset, if it is there whole. */
static void take_answer(const struct buffer *answers, size_t *offset, struct disk_file *file)
{
	struct answer answer;

	if (answers->length - *offset < sizeof(answer))
		return;
	memcpy(&answer, answers->data + *offset, sizeof(answer));
	if (answers->length - *offset - sizeof(answer) < answer.length)
		return;
	file->outcome = answer.outcome;
	file->error = answer.error;
	file->error_number = answer.error_number;
	buffer_add(&file->contents, answers->data + *offset + sizeof(answer), answer.length);
	*offset += sizeof(answer) + answer.length;
}

static void run_request(const struct disk_request *request)
{
	struct buffer answers = {0};
	struct path folder;
	struct error cause;
	size_t offset = 0;
	int fd;

	error_set(&cause, "%s is not responding", path_disk_folder(&folder));
	pid_t pid = is_known_to_hang(request->timeout_ms) ? 0 : child_start(serve, request, &fd);
	if (pid < 0)
		error_set(&cause, "cannot start a process to reach %s: %m", folder.text);
	if (pid > 0 && !child_collect(pid, fd, request->timeout_ms, &answers))
		abandoned_child = pid;
	FOR_EACH_IN(file, request->files, request->count) {
		file->outcome = DISK_NO_ANSWER;
		file->error = cause;
		take_answer(&answers, &offset, file);
	}
	buffer_free(&answers);
}

/* A child that is at work may be about to write one of them, or may be stuck. */
static bool are_known_absent(const struct disk_file *files, size_t count)
{
	struct path path;

	if (disk_is_in_use())
		return false;
	for (size_t i = 0; i < count; i++)
		if (!file_is_known_absent(path_on_disk(&path, files[i].name)))
			return false;
	return true;
}

void disk_read(struct disk_file *files, size_t count, int64_t wait_ms)
{
	/* Most runs find no hold and no silence, and so need no child. */
	if (!are_known_absent(files, count)) {
		run_request(&(struct disk_request){files, count, wait_ms, read_file});
		return;
	}
	FOR_EACH_IN(file, files, count) {
		file->outcome = DISK_ABSENT;
		file->error.text[0] = '\0';
		file->error_number = ENOENT;
	}
}

int disk_write(const char *name, const struct buffer *contents, mode_t mode, struct error *error)
{
	struct disk_file file = {name};

	run_request(&(struct disk_request){&file, 1, DISK_WRITE_MS, write_file, contents, mode});
	buffer_free(&file.contents);
	error_set(error, "%s", file.error.text);
	errno = file.error_number;
	return file.outcome == DISK_DONE ? 0 : -1;
}

enum disk_outcome disk_write_as_link(const char *name, const struct buffer *contents)
{
	struct disk_file file = {name};

	run_request(&(struct disk_request){&file, 1, DISK_WRITE_MS, write_link, contents});
	buffer_free(&file.contents);
	return file.outcome;
}

bool node_is_diskless(void)
{
	struct statfs stats;
	struct path folder;

	path_disk_folder(&folder);
	if (statfs(folder.text, &stats) < 0 &&
	    (errno != ENOENT || statfs(dirname(folder.text), &stats) < 0))
		return false;
	return stats.f_flags & ST_RDONLY || stats.f_type == TMPFS_MAGIC ||
	       (uint32_t)stats.f_type == RAMFS_MAGIC || stats.f_type == OVERLAYFS_SUPER_MAGIC;
}
