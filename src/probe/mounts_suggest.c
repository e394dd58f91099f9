/* Which filesystems `nodevet init` writes down: those that a reboot brings back. */
#include <libmount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "nodevet/mounts.h"
#include "nodevet/pattern.h"

#define MIN_FREE_PERCENT 3

/* What users, containers and packages mount as they please, and what no job needs. */
#define PASSING_PLACES \
	"/^/(proc|sys|run|media|snap|boot|efi|var/snap|var/lib/(docker|containers|kubelet|snapd))" \
	"(/|$)/"

/* Resolving a path waits for its server, so one that the kernel lists as it is stays untouched. */
static char *resolve(const struct mounts *mounts, const char *path)
{
	for (size_t i = 0; mounts && i < mounts->count; i++)
		if (pattern_is_literal(path) && pattern_test(path, mounts->items[i].target))
			return xstrdup(mounts->items[i].target);
	return realpath(path, NULL);
}

static void list_fstab(const struct mounts *mounts, struct strings *targets)
{
	struct libmnt_table *fstab = mnt_new_table_from_file("/etc/fstab");
	struct libmnt_iter *cursor = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *entry;

	while (fstab && mnt_table_next_fs(fstab, cursor, &entry) == 0) {
		const char *written = mnt_fs_get_target(entry);
		char *target = written ? resolve(mounts, written) : NULL;

		if (target && (mnt_fs_get_option(entry, "noauto", NULL, NULL) != 0 ||
			       mnt_fs_get_option(entry, "x-systemd.automount", NULL, NULL) == 0))
			strings_add(targets, target);
		free(target);
	}
	mnt_free_iter(cursor);
	mnt_unref_table(fstab);
}

static bool is_covered(const struct mounts *mounts, size_t index)
{
	for (size_t later = index + 1; later < mounts->count; later++)
		if (strcmp(mounts->items[later].target, mounts->items[index].target) == 0)
			return true;
	return false;
}

static bool has_room(const char *path)
{
	struct statfs figures;

	return statfs(path, &figures) == 0 &&
	       figures.f_bavail > figures.f_blocks / 100 * 2 * MIN_FREE_PERCENT;
}

static void draft_mount(struct draft *draft, const struct mount *mount)
{
	bool is_network = mount_is_network(mount);

	draft_begin(draft, "mount", mount->target);
	draft_option(draft, "type", "%s", mount->type);
	/* A disk's name can change with a reboot, but a server's does not. */
	if (is_network && pattern_is_literal(mount->source))
		draft_option(draft, "source", "%s", mount->source);
	if (!mount_is_read_only(mount)) {
		draft_option(draft, "options", "rw");
		/* A job may fill a tmpfs, and a server that is down must not hang us. */
		if (!is_network && strcmp(mount->type, "tmpfs") != 0 && has_room(mount->target))
			draft_option(draft, "min_free", "%d%%", MIN_FREE_PERCENT);
	}
	draft_end(draft);
}

void mounts_suggest(struct draft *draft)
{
	struct strings lasting = {0};
	struct error unused;

	strings_add(&lasting, "/");
	const struct mounts *mounts = mounts_get(&unused);
	list_fstab(mounts, &lasting);
	for (size_t i = 0; mounts && i < mounts->count; i++) {
		const struct mount *mount = &mounts->items[i];
		bool mounts_itself =
			strcmp(mount->type, "gpfs") == 0 || strcmp(mount->type, "beegfs") == 0;
		bool lasts = mounts_itself || strings_contain(&lasting, mount->target);

		if (mount->is_incidental || !(lasts || mount_is_network(mount)) ||
		    pattern_test(PASSING_PLACES, mount->target) || is_covered(mounts, i))
			continue;
		if (lasts)
			draft_mount(draft, mount);
		else
			draft_comment(draft, "Left out, as it is not in /etc/fstab: %s (%s)",
				      mount->target, mount->type);
	}
	strings_free(&lasting);
}
