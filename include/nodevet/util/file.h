/*
 * Reads and writes whole files, and lists folders.  A failure returns -1 and sets errno.  Only
 * open(2) and opendir(3) are used, since a simulated InfiniBand fabric can redirect those.
 */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "nodevet/util/buffer.h"
#include "nodevet/util/list.h"

/* Appends what is left to read.  More than `limit` bytes is EFBIG, with the first `limit` kept. */
int file_read_fd(int fd, size_t limit, struct buffer *contents);

/* The same by path.  Never waits for a FIFO's writer. */
int file_read(const char *path, size_t limit, struct buffer *contents);

/* Reads a short value from sysfs or procfs in one read, without its trailing white space. */
int file_read_value(char *value, size_t size, const char *path_format, ...) PRINTF_LIKE(3);

/* The same for a decimal or 0x number.  Any other text is EINVAL. */
int file_read_number(uint64_t *number, const char *path_format, ...) PRINTF_LIKE(2);

/* Adds a folder's entries, less "." and "..", and sorts the list. */
int file_list(struct strings *names, const char *path_format, ...) PRINTF_LIKE(2);

int file_write_all(int fd, const void *bytes, size_t length);

/* Opens a new file that has no name, so that nothing is left even if the caller is killed. */
int file_create_nameless(int folder_fd);

enum durability {
	FILE_VOLATILE,
	FILE_DURABLE, /* the file and its folder are synced */
};

/*
 * Replaces a file atomically, through PATH.new, and never writes through a link.  Writers of
 * one path must take turns.
 */
int file_replace(const char *path, const struct buffer *contents, mode_t mode,
		 enum durability durability);

/* Makes the path's creation, renaming or removal outlast a crash. */
int file_sync_folder_of(const char *path);

/* Whether root or the caller owns it, and nobody else can write it. */
bool file_is_trusted(const struct stat *status);

/* Reads the file only if it is that.  Returns whether it has. */
bool file_read_trusted(const char *path, size_t limit, struct buffer *text);

/* Whether every user may read it: its mode, and that of each folder above it, says so. */
bool file_is_public(const char *path);

/*
 * Whether the kernel's cache of names shows that there is no such file.  It never waits for a disk
 * or a server.  False if the cache cannot tell, and always before Linux 5.12.
 */
bool file_is_known_absent(const char *path);

/*
 * Takes an exclusive lock, waiting up to `wait_ms` (then EWOULDBLOCK).  Closing the descriptor
 * that it returns unlocks; children never inherit the lock.
 */
int file_lock(const char *path, int64_t wait_ms);

/* The other process that holds such a lock, or 0.  The caller must not hold it itself. */
pid_t file_lock_holder(const char *path);
