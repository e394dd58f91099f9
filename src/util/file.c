/* Reads, replaces and locks files. */
#include "nodevet/util/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>
#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#endif

#include "nodevet/util/clock.h"

#define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static void close_keeping_errno(int fd)
{
	int saved_errno = errno;

	close(fd);
	errno = saved_errno;
}

int file_read_fd(int fd, size_t limit, struct buffer *contents)
{
	char chunk[16384];
	ssize_t length;

	while ((length = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		if ((size_t)length > limit) {
			buffer_add(contents, chunk, limit);
			errno = EFBIG;
			return -1;
		}
		buffer_add(contents, chunk, (size_t)length);
		limit -= (size_t)length;
	}
	return length < 0 ? -1 : 0;
}

int file_read(const char *path, size_t limit, struct buffer *contents)
{
	int fd = open(path, READ_FLAGS);

	if (fd < 0)
		return -1;
	int status = file_read_fd(fd, limit, contents);
	close_keeping_errno(fd);
	return status;
}

static int read_value(char *value, size_t size, const char *path_format, va_list arguments)
{
	char path[PATH_MAX];

	value[0] = '\0';
	vsnprintf(path, sizeof(path), path_format, arguments);
	int fd = open(path, READ_FLAGS);
	if (fd < 0)
		return -1;
	ssize_t length = read(fd, value, size - 1);
	close_keeping_errno(fd);
	if (length < 0)
		return -1;
	while (length && isspace((unsigned char)value[length - 1]))
		length--;
	value[length] = '\0';
	return 0;
}

int file_read_value(char *value, size_t size, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	int status = read_value(value, size, path_format, arguments);
	va_end(arguments);
	return status;
}

int file_read_number(uint64_t *number, const char *path_format, ...)
{
	char value[64];
	char *end;
	va_list arguments;

	va_start(arguments, path_format);
	int status = read_value(value, sizeof(value), path_format, arguments);
	va_end(arguments);
	if (status < 0)
		return -1;
	errno = 0;
	uint64_t parsed = strtoull(value, &end, strncmp(value, "0x", 2) == 0 ? 16 : 10);
	if (!isdigit((unsigned char)value[0]) || *end || errno) {
		errno = EINVAL;
		return -1;
	}
	*number = parsed;
	return 0;
}

int file_list(struct strings *names, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	DIR *directory = opendir(path);
	if (!directory)
		return -1;
	for (const struct dirent *entry; errno = 0, (entry = readdir(directory));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			strings_add(names, entry->d_name);
	int read_errno = errno;
	closedir(directory);
	strings_sort(names);
	errno = read_errno;
	return read_errno ? -1 : 0;
}

int file_write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));

		if (written < 0)
			return -1;
		done += (size_t)written;
	}
	return 0;
}

static int create_exclusively(const char *path)
{
	const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
	int fd = open(path, flags, 0600);

	if (fd < 0 && errno == EEXIST && remove(path) == 0)
		fd = open(path, flags, 0600);
	return fd;
}

int file_sync_folder_of(const char *path)
{
	char *copy = xstrdup(path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(copy);
	if (fd < 0)
		return -1;

	/* EINVAL means that this filesystem has no need to sync a folder. */
	int status = fsync(fd) == 0 || errno == EINVAL ? 0 : -1;
	close_keeping_errno(fd);
	return status;
}

int file_replace(const char *path, const struct buffer *contents, mode_t mode,
		 enum durability durability)
{
	char *new_path = xformat("%s.new", path);
	int fd = create_exclusively(new_path);
	bool replaced = fd >= 0 && fchmod(fd, mode) == 0 &&
			file_write_all(fd, buffer_text(contents), contents->length) == 0 &&
			(durability == FILE_VOLATILE || fsync(fd) == 0) &&
			rename(new_path, path) == 0 &&
			(durability == FILE_VOLATILE || file_sync_folder_of(path) == 0);
	int saved_errno = errno;

	if (fd >= 0) {
		close(fd);
		if (!replaced)
			unlink(new_path);
	}
	free(new_path);
	errno = saved_errno;
	return replaced ? 0 : -1;
}

bool file_is_trusted(const struct stat *status)
{
	return (status->st_uid == 0 || status->st_uid == geteuid()) &&
	       !(status->st_mode & (S_IWGRP | S_IWOTH));
}

bool file_is_public(const char *path)
{
	char *real = realpath(path, NULL);
	struct stat status;
	bool is_public = real && stat(real, &status) == 0 && status.st_mode & S_IROTH;

	for (char *slash; is_public && (slash = strrchr(real, '/')) > real;) {
		*slash = '\0';
		is_public = stat(real, &status) == 0 && status.st_mode & S_IXOTH;
	}
	free(real);
	return is_public;
}

bool file_is_known_absent(const char *path)
{
#if defined(SYS_openat2) && defined(RESOLVE_CACHED)
	struct open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_CACHED};
	int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));

	if (fd < 0)
		return errno == ENOENT;
	close(fd);
#else
	(void)path;
#endif
	return false;
}

int file_lock(const char *path, int64_t wait_ms)
{
	/* The file is private, since any user who can read it could lock it and block us. */
	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	struct flock whole_file = {.l_type = F_WRLCK};
	int64_t deadline_ms = clock_now_ms() + wait_ms;

	if (fd < 0)
		return -1;
	while (fcntl(fd, F_SETLK, &whole_file) < 0) {
		if (errno != EWOULDBLOCK || clock_now_ms() >= deadline_ms) {
			close_keeping_errno(fd);
			return -1;
		}
		clock_sleep_ms(10);
	}
	return fd;
}

pid_t file_lock_holder(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	struct flock whole_file = {.l_type = F_WRLCK};

	if (fd < 0)
		return 0;
	bool held = fcntl(fd, F_GETLK, &whole_file) == 0 && whole_file.l_type != F_UNLCK;
	close(fd);
	return held ? whole_file.l_pid : 0;
}

int file_create_nameless(int folder_fd)
{
	int fd = openat(folder_fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	uint64_t random = 0;
	char name[32];

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;
	if (getrandom(&random, sizeof(random), 0) < 0)
		return -1;
	snprintf(name, sizeof(name), ".nodevet-%016" PRIx64, random);
	fd = openat(folder_fd, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	if (fd >= 0)
		unlinkat(folder_fd, name, 0);
	return fd;
}

bool file_read_trusted(const char *path, size_t limit, struct buffer *text)
{
	struct stat status;

	return lstat(path, &status) == 0 && file_is_trusted(&status) &&
	       file_read(path, limit, text) == 0;
}
