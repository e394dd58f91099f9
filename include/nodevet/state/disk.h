/*
 * Reads and writes files in /var/lib/nodevet.  That folder may be on a mount that hangs, so a child
 * with a deadline does all that could wait, and at most one such child is ever stuck.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "nodevet/util/buffer.h"
#include "nodevet/util/error.h"

#define DISK_WAIT_MS 5000
#define DISK_WRITE_MS 10000 /* a sync can wait behind a job's writes */

enum disk_outcome {
	DISK_DONE,
	DISK_ABSENT,
	DISK_UNSOUND, /* the file is there, but is damaged or others could have written it */
	DISK_FAILED,
	DISK_NO_ANSWER, /* it hangs, or no child could start */
};

/* Start from {NAME}, and free the contents. */
struct disk_file {
	const char *name;
	struct buffer contents;
	enum disk_outcome outcome;
	struct error error; /* from DISK_UNSOUND on */
	int error_number;
};

/* Reads the files, with one child for them all. */
void disk_read(struct disk_file *files, size_t count, int64_t wait_ms);

/* Replaces and syncs a file, or removes it if `contents` is NULL. Sets errno. */
int disk_write(const char *name, const struct buffer *contents, mode_t mode, struct error *error);

/*
 * For a disk with no free block: makes the file as a link whose target is its contents, since a
 * short link needs only an inode.  Every user can read it.  Leaves a file that is there as it is.
 */
enum disk_outcome disk_write_as_link(const char *name, const struct buffer *contents);

/* Whether a child, of this process or another, is at work or stuck. */
bool disk_is_in_use(void);

/*
 * Whether a reboot wipes the folder: it is in memory, or an overlay, or takes no writes.  This asks
 * the filesystem itself, with no child, so it can hang with a network mount.
 */
bool node_is_diskless(void);
