/*
 * Where nodevet keeps its files.  Root has the system's paths, any other user has paths of their
 * own, and NODEVET_RESULT and NODEVET_STATE_DIR override both.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "nodevet/util/error.h"

#define SYSTEM_CONFIG "/etc/nodevet/nodevet.conf"
#define SYSTEM_RESULT "/dev/shm/nodevet.result"
#define SYSTEM_STATE_DIR "/run/nodevet"
#define SYSTEM_DISK_DIR "/var/lib/nodevet"

/* In a run at a job's end, this variable lists the jobs that have ended, with spaces between. */
#define ENDED_JOBS_VARIABLE "NODEVET_ENDED_JOBS"

struct path {
	char text[PATH_MAX];
};

/* Each of these fills in `path` and returns its text. */
const char *path_join(struct path *path, const char *directory, const char *name);
const char *path_result(struct path *path);
const char *path_disk_folder(struct path *path);
const char *path_in_state(struct path *path, const char *name);   /* lasts for this boot */
const char *path_on_disk(struct path *path, const char *name);    /* outlives a reboot */
const char *path_of_program(struct path *path, const char *name); /* beside the running one */

/* Whether the caller is on an ordinary user's own paths, and may also read the system's. */
bool paths_are_personal(void);

/* Whether the folder for this boot is also the one that outlives a reboot. */
bool paths_share_one_folder(void);

/* Each makes its folder if need be, and fails if somebody else could write in it. */
int paths_prepare_state(struct error *error);
int paths_prepare_disk(struct error *error);

/* Whether the state folder has a file or a folder of that name. */
bool state_has_file(const char *name);
