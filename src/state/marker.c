/* Stores short values as the names of empty files. */
#include "nodevet/state/marker.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "migrations.h"
#include "nodevet/state/history.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/file.h"
#include "nodevet/util/text.h"

static char *marker_path(struct path *path, const char *folder, const char *key, const char *value)
{
	const char *parts[] = {"/", key, value ? "/" : NULL, value};

	path_in_state(path, folder);
	for (size_t i = 0; i < COUNT_OF(parts) && parts[i]; i++) {
		size_t length = strlen(path->text);

		text_copy(path->text + length, sizeof(path->text) - length, parts[i]);
	}
	return path->text;
}

bool marker_is(const char *folder, const char *key, const char *value)
{
	struct path path;

	return access(marker_path(&path, folder, key, value), F_OK) == 0;
}

char *marker_read(const char *folder, const char *key)
{
	struct strings values = {0};
	struct path path;
	struct stat status;

	if (stat(marker_path(&path, folder, key, NULL), &status) < 0)
		return NULL;
	if (S_ISREG(status.st_mode))
		return xstrdup(migrate_marker(status.st_size));
	file_list(&values, "%s", path.text);

	char *value = values.count ? xstrdup(values.items[0]) : NULL;
	strings_free(&values);
	return value;
}

/* Makes the empty file, and the folders above it. */
static bool create(const char *folder, const char *key, const char *value)
{
	struct path path;
	size_t state_length = strlen(path_in_state(&path, ""));
	char *file = marker_path(&path, folder, key, value);

	for (char *slash = file + state_length; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(file, 0755);
	}

	int fd = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (fd < 0)
		log_message(LOG_WARNING, "cannot write %s: %m", file);
	return fd >= 0 && close(fd) == 0;
}

/* A new value is made before the old one goes, so another gate never finds the marker missing. */
bool marker_set(const char *folder, const char *key, const char *value)
{
	bool has_name = value && *value;
	struct strings old = {0};
	struct path path;

	if (has_name && marker_is(folder, key, value))
		return true;
	marker_path(&path, folder, key, NULL);
	if (has_name || !value)
		unlink(path.text);
	file_list(&old, "%s", path.text);

	bool is_set = !has_name || create(folder, key, value);
	FOR_EACH_STRING(name, &old)
		if (!has_name || strcmp(name, value) != 0)
			unlink(marker_path(&path, folder, key, name));
	strings_free(&old);
	if (has_name)
		return is_set;
	rmdir(marker_path(&path, folder, key, NULL));
	return !value || create(folder, key, NULL);
}

int64_t marker_read_number(const char *folder, const char *key)
{
	char *text = marker_read(folder, key);
	int64_t number = text ? strtoll(text, NULL, 10) : 0;

	free(text);
	return number;
}
