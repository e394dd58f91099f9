/*
 * Named things that outlive a reboot: a header, then NAME<tab>VALUE lines, both escaped.  A copy
 * in the state folder exists only while the disk refuses writes, so it is the newer one.
 */
#include "nodevet/store.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/entries.h"
#include "nodevet/file.h"
#include "nodevet/paths.h"
#include "nodevet/text.h"

/* An entry that is missing, or that somebody else could have written, does not exist. */
static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && file_is_trusted(&status);
}

int store_read(const char *name, struct pairs *entries, struct error *error)
{
	struct buffer contents = {0};
	struct path path;
	int status = 0;

	if (!exists(path_in_state(&path, name)) && !exists(path_in_keep(&path, name)))
		return 0;
	if (file_read(path.text, ENTRIES_SIZE_LIMIT, &contents) < 0)
		status = errno == ENOENT ? 0 : error_set(error, "cannot read %s: %m", path.text);
	else if (entries_parse(name, &contents, entries) < 0)
		status = error_set(error, "%s is damaged or from another version", path.text);
	buffer_free(&contents);
	return status;
}

static int write_to_disk(const char *path, const struct buffer *contents, bool empty)
{
	struct error ignored;

	if (empty)
		return unlink(path) == 0 || !exists(path) ? 0 : -1;
	if (paths_prepare_keep(&ignored) < 0)
		return -1;
	return file_replace(path, contents, 0600, FILE_DURABLE);
}

int store_write(const char *name, const struct pairs *entries, struct error *error)
{
	struct buffer contents = {0};
	struct path kept;
	struct path for_this_boot;
	int status = 0;

	entries_format(name, entries, &contents);

	path_in_state(&for_this_boot, name);
	if (write_to_disk(path_in_keep(&kept, name), &contents, !entries->count) == 0) {
		if (strcmp(kept.text, for_this_boot.text) != 0)
			unlink(for_this_boot.text);
	} else if (paths_prepare_state(error) < 0) {
		status = -1;
	} else if (file_replace(for_this_boot.text, &contents, 0600, FILE_VOLATILE) < 0) {
		status = error_set(error, "cannot write %s: %m", for_this_boot.text);
	}
	buffer_free(&contents);
	return status;
}
