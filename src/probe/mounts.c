/* The mount table, through libmount.  It gets no path cache, which would block on a dead server. */
#include "nodevet/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libmount.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "nodevet/file.h"
#include "nodevet/pattern.h"
#include "nodevet/text.h"

#define MOUNTINFO "/proc/self/mountinfo"
#define READ_ATTEMPTS 5

static struct {
	FILE *file; /* kept open, since polling it tells of a change */
	struct libmnt_table *table;
	struct mounts mounts;
} cache;

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

static bool is_among(const char *type, const char *const *types)
{
	while (*types && strcmp(*types, type) != 0)
		types++;
	return *types;
}

static bool is_incidental(struct libmnt_fs *entry, const struct mount *mount)
{
	/* libmount calls these pseudo filesystems, but they can be a node's root or scratch. */
	static const char *const hold_data[] = {"tmpfs",   "ramfs",    "rootfs",
						"overlay", "virtiofs", NULL};

	if (strstr(mount->options, ",user_id="))
		return !strstr(mount->options, ",user_id=0,");
	return mnt_fs_is_pseudofs(entry) &&
	       (!is_among(mount->type, hold_data) || text_after(mount->target, "/dev/") ||
		text_after(mount->target, "/run/") || text_after(mount->target, "/sys/"));
}

static void add_mount(struct libmnt_fs *entry)
{
	struct mount *mount = ARRAY_APPEND(cache.mounts.items, cache.mounts.count);

	*mount = (struct mount){
		.id = mnt_fs_get_id(entry),
		.target = or_empty(mnt_fs_get_target(entry)),
		.source = or_empty(mnt_fs_get_source(entry)),
		.type = or_empty(mnt_fs_get_fstype(entry)),
		.options = or_empty(mnt_fs_get_options(entry)),
	};
	mount->is_incidental = is_incidental(entry, mount);
}

static void forget(void)
{
	if (cache.file)
		fclose(cache.file);
	mnt_unref_table(cache.table);
	free(cache.mounts.items);
	memset(&cache, 0, sizeof(cache));
}

static bool is_current(void)
{
	return cache.file && poll(&(struct pollfd){fileno(cache.file), POLLPRI}, 1, 0) == 0;
}

const struct mounts *mounts_get(struct error *error)
{
	struct libmnt_fs *entry;

	if (is_current())
		return &cache.mounts;
	forget();
	cache.file = fopen(MOUNTINFO, "re");
	cache.table = mnt_new_table();
	if (!cache.file || mnt_table_parse_stream(cache.table, cache.file, MOUNTINFO) < 0) {
		error_set(error, "cannot read " MOUNTINFO ": %m");
		forget();
		return NULL;
	}
	struct libmnt_iter *cursor = mnt_new_iter(MNT_ITER_FORWARD);
	while (mnt_table_next_fs(cache.table, cursor, &entry) == 0)
		add_mount(entry);
	mnt_free_iter(cursor);
	return &cache.mounts;
}

int mounts_find(int fd, const struct mount **found, struct error *error)
{
	int id = mount_id_of(fd);

	*found = NULL;
	/* Before Linux 5.8, reading the table while a job unmounts something can skip a line. */
	for (int attempt = 0; attempt < READ_ATTEMPTS && !*found; attempt++) {
		const struct mounts *mounts = mounts_get(error);

		if (!mounts)
			return -1;
		for (size_t i = 0; i < mounts->count && !*found; i++)
			if (mounts->items[i].id == id)
				*found = &mounts->items[i];
	}
	return 0;
}

int mount_id_of(int fd)
{
	char text[256];

	file_read_value(text, sizeof(text), "/proc/self/fdinfo/%d", fd);
	const char *field = strstr(text, "mnt_id:");
	return field ? (int)strtol(field + strlen("mnt_id:"), NULL, 10) : -1;
}

bool mount_is_network(const struct mount *mount)
{
	/* libmount knows NFS, SMB and a few more, but not these. */
	static const char *const shared[] = {"lustre", "gpfs",  "beegfs",   "ceph", "panfs",
					     "wekafs", "pvfs2", "virtiofs", "gfs2", "ocfs2",
					     "dvs",    "cvfs",  "smb3",     "fuse", NULL};

	return mnt_fstype_is_netfs(mount->type) || is_among(mount->type, shared) ||
	       text_after(mount->type, "fuse.");
}

bool mount_is_read_only(const struct mount *mount)
{
	return text_after(mount->options, "ro");
}

static void add_split(struct strings *list, const char *text)
{
	char *copy = xstrdup(text);

	for (char *rest = copy; rest;) {
		const char *item = text_trim(strsep(&rest, ","));

		if (*item)
			strings_add(list, item);
	}
	free(copy);
}

char *mount_unmet_option(const struct mount *mount, const struct strings *patterns)
{
	struct strings wanted = {0};
	struct strings present = {0};
	char *offender = NULL;

	if (!patterns->count)
		return NULL;
	for (size_t i = 0; i < patterns->count; i++) {
		if (pattern_is_literal(patterns->items[i]))
			add_split(&wanted, patterns->items[i]);
		else
			strings_add(&wanted, patterns->items[i]);
	}
	add_split(&present, mount->options);
	strings_add(&present, mount->options);
	char *lines = strings_join(&present, "\n");
	const char *unmet = patterns_unmet_by_lines(&wanted, lines, &offender);
	char *copy = unmet ? xstrdup(unmet) : NULL;
	free(offender);
	free(lines);
	strings_free(&present);
	strings_free(&wanted);
	return copy;
}

/* A file with no name, so that nothing stays behind even if the write hangs and we are killed. */
static int create_nameless(int folder_fd)
{
	int fd = openat(folder_fd, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	uint64_t random = 0;
	char name[32];

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;
	if (getrandom(&random, sizeof(random), 0) < 0)
		return -1;
	snprintf(name, sizeof(name), ".nodevet-%016" PRIx64, random);
	fd = openat(folder_fd, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	if (fd >= 0)
		unlinkat(folder_fd, name, 0);
	return fd;
}

int mount_try_write(int folder_fd)
{
	static const char text[] = "nodevet\n";
	int fd = create_nameless(folder_fd);

	if (fd < 0)
		return -1;
	int status = file_write_all(fd, text, strlen(text)) < 0 ? -1 : fsync(fd);
	int saved_errno = errno;
	close(fd);
	errno = saved_errno;
	return status;
}
