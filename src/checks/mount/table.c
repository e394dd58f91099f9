/* Keeps the mount table, and answers questions about a mount. */
#include "table.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "mountinfo.h"
#include "nodevet/util/file.h"
#include "nodevet/util/list.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define READ_ATTEMPTS 5

static struct {
	bool is_read;
	int fd; /* kept open, since poll() on it shows a change */
	struct mountinfo info;
	bool has_sought_dev_root;
	dev_t dev_root;
} cache;

#define IS_AMONG(type, ...) text_is_one_of(type, (const char *const[]){__VA_ARGS__, NULL})

static bool is_auxiliary(const struct mount *mount)
{
	if (strstr(mount->options, ",user_id="))
		return !strstr(mount->options, ",user_id=0,");
	return mount->has_pseudo_type &&
	       (!mount->holds_data || text_after(mount->target, "/dev/") ||
		text_after(mount->target, "/run/") || text_after(mount->target, "/sys/"));
}

static void classify(struct mount *mount)
{
	mount->is_read_only = text_after(mount->options, "ro");

	/* libmount calls these pseudo filesystems, but they can be a node's root or scratch. */
	mount->holds_data = !mount->has_pseudo_type || IS_AMONG(mount->type, "tmpfs", "ramfs",
								"rootfs", "overlay", "virtiofs");
	mount->is_auxiliary = is_auxiliary(mount);
}

static void forget(void)
{
	if (cache.is_read)
		close(cache.fd);
	mountinfo_free(&cache.info);
	memset(&cache, 0, sizeof(cache));
}

const struct mounts *mounts_get(struct error *error)
{
	if (cache.is_read && poll(&(struct pollfd){cache.fd, POLLPRI}, 1, 0) == 0)
		return &cache.info.mounts;
	forget();
	cache.fd = open(MOUNTINFO, O_RDONLY | O_CLOEXEC);
	if (cache.fd < 0) {
		error_set(error, "cannot read " MOUNTINFO ": %m");
		return NULL;
	}
	cache.is_read = true;
	if (mountinfo_read(cache.fd, &cache.info, error) < 0) {
		forget();
		return NULL;
	}
	FOR_EACH(mount, &cache.info.mounts)
		classify(mount);
	return &cache.info.mounts;
}

void mounts_save(void)
{
	mountinfo_save(&cache.info);
}

const struct mount *mounts_with_id(int id)
{
	FOR_EACH(mount, &cache.info.mounts)
		if (mount->id == id)
			return mount;
	return NULL;
}

int mounts_find(int fd, const struct mount **found, struct error *error)
{
	int id = mount_id_of(fd);

	*found = NULL;
	/* Before Linux 5.8, reading the table while a job unmounts something can skip a line. */
	for (int attempt = 0; attempt < READ_ATTEMPTS && !*found; attempt++) {
		if (!mounts_get(error))
			return -1;
		*found = mounts_with_id(id);
	}
	return 0;
}

int mount_id_of(int fd)
{
	return (int)text_number_after(SYSFS("/proc/self/fdinfo/%d", fd), "mnt_id:", (uint64_t)-1);
}

static bool holds(const struct mount *mount, const char *path)
{
	const char *rest = text_after(path, mount->target);

	return rest && (!*rest || *rest == '/' || strcmp(mount->target, "/") == 0);
}

const struct mount *mounts_holding(const char *path)
{
	const struct mount *top = NULL;

	mounts_get(&(struct error){0});
	FOR_EACH(mount, &cache.info.mounts)
		if (holds(mount, path) && (!top || strlen(mount->target) >= strlen(top->target)))
			top = mount;
	return top;
}

static bool is_on_demand(const struct mount *mount)
{
	FOR_EACH(trigger, &cache.info.mounts)
		if (strcmp(trigger->type, "autofs") == 0 && holds(trigger, mount->target) &&
		    !text_after(trigger->source, "systemd"))
			return true;
	return false;
}

bool mounts_only_on_demand(const char *type)
{
	bool found = false;

	mounts_get(&(struct error){0});
	FOR_EACH(mount, &cache.info.mounts) {
		if (strcmp(mount->type, type) != 0)
			continue;
		if (!is_on_demand(mount))
			return false;
		found = true;
	}
	return found;
}

bool mount_is_network(const struct mount *mount)
{
	/* libmount knows NFS, SMB and a few more, but not these. */
	return mount->has_network_type || text_after(mount->type, "fuse.") ||
	       IS_AMONG(mount->type, "lustre", "gpfs", "beegfs", "ceph", "panfs", "wekafs", "pvfs2",
			"virtiofs", "gfs2", "ocfs2", "dvs", "cvfs", "smb3", "fuse");
}

/* CernVM-FS is not among these: it answers statfs from its cache, so a hang is the client's. */
bool mount_blocks_in_failover(const struct mount *mount)
{
	return IS_AMONG(mount->type, "gpfs", "beegfs", "wekafs", "ceph") ||
	       text_after(mount->type, "fuse.ceph");
}

bool mount_is_surely_local(const struct mount *mount)
{
	return IS_AMONG(mount->type, "tmpfs", "devtmpfs", "rootfs", "overlay", "zfs", "ext4", "xfs",
			"btrfs") ||
	       (text_after(mount->source, "/dev/") && !mount_is_network(mount));
}

bool mount_turns_read_only(const struct mount *mount)
{
	return IS_AMONG(mount->type, "ext4", "ext3", "ext2", "btrfs", "f2fs", "vfat", "exfat",
			"jfs", "nilfs2");
}

bool mount_is_writable_disk_type(const struct mount *mount)
{
	return strcmp(mount->type, "xfs") == 0 || mount_turns_read_only(mount);
}

bool mount_is_disk_type(const struct mount *mount)
{
	return mount_is_writable_disk_type(mount) || IS_AMONG(mount->type, "squashfs", "erofs");
}

/* Returns the device listed as /dev/root, or 0. libmount hides that name, so read the text. */
static dev_t find_dev_root(void)
{
	unsigned int high = 0;
	unsigned int low = 0;
	char *text = xstrdup(buffer_text(&cache.info.text));

	for (char *rest = text, *line; !high && !low && (line = text_next_line(&rest));) {
		const char *after_type = strstr(line, " - ");
		char *colon = strchr(line, ':');

		after_type = after_type ? strchr(after_type + strlen(" - "), ' ') : NULL;
		if (colon && after_type && text_after(after_type, " /dev/root ")) {
			*colon = '\0';
			const char *blank = strrchr(line, ' ');
			high = blank ? (unsigned int)strtoul(blank, NULL, 10) : 0;
			low = (unsigned int)strtoul(colon + 1, NULL, 10);
		}
	}
	free(text);
	return makedev(high, low);
}

bool mount_is_dev_root(const struct mount *mount)
{
	if (!mount_is_disk_type(mount))
		return false;
	if (!cache.has_sought_dev_root)
		cache.dev_root = find_dev_root();
	cache.has_sought_dev_root = true;
	return cache.dev_root && mount->device == cache.dev_root;
}

bool mount_is_local_disk(const struct mount *mount)
{
	return mount_is_writable_disk_type(mount) && mount->is_whole && !mount->is_read_only;
}
