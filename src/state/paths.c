/* Where nodevet keeps its files.  Root's paths are built without printf, to keep the gate quick. */
#include "nodevet/state/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/util/file.h"
#include "nodevet/util/text.h"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static const char *choose(struct path *path, const char *override, const char *for_root,
			  const char *personal_format)
{
	if (override || geteuid() == 0)
		text_copy(path->text, sizeof(path->text), override ? override : for_root);
	else
		snprintf(path->text, sizeof(path->text), personal_format, geteuid());
	return path->text;
}

static const char *append(struct path *path, const char *name)
{
	size_t length = strnlen(path->text, sizeof(path->text) - 2);

	path->text[length++] = '/';
	text_copy(path->text + length, sizeof(path->text) - length, name);
	return path->text;
}

static const char *state_directory(struct path *path)
{
	return choose(path, variable("NODEVET_STATE_DIR"), SYSTEM_STATE_DIR, "/tmp/nodevet-%u");
}

const char *path_disk_folder(struct path *path)
{
	return choose(path, variable("NODEVET_STATE_DIR"), SYSTEM_DISK_DIR, "/var/tmp/nodevet-%u");
}

const char *path_join(struct path *path, const char *directory, const char *name)
{
	text_copy(path->text, sizeof(path->text), directory);
	return append(path, name);
}

const char *path_result(struct path *path)
{
	return choose(path, variable("NODEVET_RESULT"), SYSTEM_RESULT,
		      "/dev/shm/nodevet-%u.result");
}

const char *path_in_state(struct path *path, const char *name)
{
	state_directory(path);
	return append(path, name);
}

const char *path_on_disk(struct path *path, const char *name)
{
	path_disk_folder(path);
	return append(path, name);
}

const char *path_of_program(struct path *path, const char *name)
{
	ssize_t length = readlink("/proc/self/exe", path->text, sizeof(path->text) - 1);
	char *slash = length > 0 ? memrchr(path->text, '/', (size_t)length) : NULL;

	*(slash ? slash : path->text) = '\0';
	return append(path, name);
}

bool paths_are_personal(void)
{
	return geteuid() != 0 && !variable("NODEVET_RESULT") && !variable("NODEVET_STATE_DIR");
}

bool paths_share_one_folder(void)
{
	return variable("NODEVET_STATE_DIR");
}

static int prepare(const char *directory, struct error *error)
{
	struct stat status;

	/* A personal folder lies in /tmp, where anyone could have put a link first. */
	int (*inspect)(const char *, struct stat *) = geteuid() == 0 ? stat : lstat;

	/* Whatever the umask, every user may read the result. */
	if (mkdir(directory, 0755) == 0) {
		chmod(directory, 0755);
		file_sync_folder_of(directory);
	} else if (errno != EEXIST) {
		return error_set(error, "cannot make %s: %m", directory);
	}
	if (inspect(directory, &status) < 0)
		return error_set(error, "%s: %m", directory);
	errno = EPERM;
	if (!S_ISDIR(status.st_mode) || !file_is_trusted(&status))
		return error_set(error, "%s must be a folder that no other user can write",
				 directory);
	return 0;
}

int paths_prepare_state(struct error *error)
{
	struct path path;

	return prepare(state_directory(&path), error);
}

int paths_prepare_disk(struct error *error)
{
	struct path path;

	return prepare(path_disk_folder(&path), error);
}

bool state_has_file(const char *name)
{
	struct path path;

	return access(path_in_state(&path, name), F_OK) == 0;
}
