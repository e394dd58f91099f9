/*
 * Filesystems.  The path is opened as a job would open it, and the kernel says which mount that
 * led to, so symlinks, automounts and mounts that hide others need no rules of their own.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/check.h"
#include "nodevet/expect.h"
#include "nodevet/mounts.h"
#include "nodevet/pattern.h"
#include "nodevet/space.h"
#include "nodevet/text.h"

static const struct option_spec mount_options[] = {
	{"type", OPTION_PATTERN, "its type; with a pattern for a title, the types to check",
	 .list = true},
	{"source", OPTION_PATTERN, "its device, or server and export", .list = true},
	{"match", OPTION_CHOICE, "whether type and source must match any of their patterns, or all",
	 "any", .choices = "any|all"},
	{"options", OPTION_PATTERN,
	 "each must match one mount option or the whole list, such as rw; one with a ! must not",
	 .list = true},
	{"min_free", OPTION_SIZE_OR_PERCENT, "the least space that users can still fill"},
	{"max_used", OPTION_SIZE_OR_PERCENT, "the most space in use"},
	{"min_free_inodes", OPTION_COUNT_OR_PERCENT, "the least free inodes"},
	{"max_used_inodes", OPTION_COUNT_OR_PERCENT, "the most inodes in use"},
	{"low_space", OPTION_CHOICE,
	 "what running low is; auto fails on a local filesystem and warns on a network one", "auto",
	 .choices = "auto|fail|warn"},
	{"min_size", OPTION_SIZE, "its least size"},
	{"max_size", OPTION_SIZE, "its greatest size"},
	{"min_inodes", OPTION_COUNT, "the least inodes in all"},
	{"max_inodes", OPTION_COUNT, "the most inodes in all"},
	{"write", OPTION_BOOL, "also write and sync a small file, which is never left behind",
	 "false"},
	{"write_in", OPTION_TEXT, "write in this folder of it, as where root is squashed"},
	{"mount_point", OPTION_BOOL, "false judges whichever filesystem holds the path", "true"},
	{"local", OPTION_BOOL, "with a pattern for a title, leave out network filesystems",
	 "false"},
	{"exclude", OPTION_PATTERN, "with a pattern for a title, mount points to leave out",
	 .list = true},
	{0},
};

/* One filesystem under examination. */
struct subject {
	struct probe *probe;
	const struct mount *mount;
	int fd;
	struct space space;
};

/* "/home/" is a path here, so a regular expression must start with ^ to be taken for one. */
static bool is_regex(const char *title)
{
	return text_after(title, "/^") && text_ends_with(title, "/");
}

static bool is_pattern(const char *title)
{
	return is_regex(title) || strpbrk(title, "*?[");
}

static struct pattern *compile_title(const char *title, struct error *error)
{
	size_t length = strlen(title);

	while (!is_regex(title) && length > 1 && title[length - 1] == '/')
		length--;
	char *source = xstrndup(title, length);
	struct pattern *pattern = pattern_create(source, error);
	free(source);
	return pattern;
}

static int validate(const char *title, const struct section *options, struct error *error)
{
	const struct strings *types = section_list(options, "type");

	for (size_t i = 0; i < types->count; i++) {
		if (pattern_is_literal(types->items[i]) && strpbrk(types->items[i], ", |"))
			return error_set(error,
					 "type: write several as a list, such as {nfs, nfs4}");
		if (strchr(types->items[i], '='))
			return error_set(error, "type: put a space before %s", types->items[i]);
	}
	if (*title != '/' && *title != '*')
		return error_set(error, "the title must be an absolute path, or a pattern of them");
	if (is_pattern(title)) {
		struct pattern *pattern = compile_title(title, error);

		if (!pattern)
			return -1;
		pattern_destroy(pattern);
	} else if (section_bool(options, "local") || section_has(options, "exclude")) {
		return error_set(error, "local and exclude need a pattern for a title");
	}
	if (expect_ordered_bounds(mount_options, options, "size", error) < 0)
		return -1;
	return expect_ordered_bounds(mount_options, options, "inodes", error);
}

static bool accepts(const struct section *options, const char *option, const char *text)
{
	const struct strings *patterns = section_list(options, option);

	if (section_is(options, "match", "any"))
		return patterns_accept(patterns, text);
	for (size_t i = 0; i < patterns->count; i++)
		if (!pattern_test(patterns->items[i], text))
			return false;
	return true;
}

static void judge_text(const struct subject *fs, const char *option, const char *text)
{
	const struct section *options = fs->probe->options;

	if (accepts(options, option, text))
		return;
	char *wanted = strings_join(section_list(options, option),
				    section_is(options, "match", "any") ? " or " : " and ");
	probe_fail(fs->probe, "%s%s is %s, wanted %s", fs->space.prefix, option, text, wanted);
	free(wanted);
}

static void judge_options(const struct subject *fs)
{
	char *unmet = mount_unmet_option(fs->mount, section_list(fs->probe->options, "options"));

	if (!unmet)
		return;
	if (strcmp(unmet, "rw") == 0)
		probe_fail(fs->probe, "%sread-only", fs->space.prefix);
	else
		probe_fail(fs->probe, "%smounted %s %s", fs->space.prefix,
			   *unmet == '!' ? "with" : "without", unmet + (*unmet == '!'));
	probe_detail(fs->probe, "%soptions %s", fs->space.prefix, fs->mount->options);
	free(unmet);
}

static enum status status_of_write_error(const struct subject *fs)
{
	switch (errno) {
	case EDQUOT: /* somebody's quota is no fault of the node's */
		return STATUS_WARN;
	case ENOSPC:
		return fs->space.if_full;
	case EACCES:
	case EPERM:
		return STATUS_UNKNOWN;
	default:
		return STATUS_FAIL;
	}
}

static void judge_write(const struct subject *fs)
{
	const char *folder = section_text(fs->probe->options, "write_in");
	const char *prefix = fs->space.prefix;

	if (section_sets(fs->probe->options, "write") ? !section_bool(fs->probe->options, "write")
						      : !folder)
		return;
	int fd = openat(fs->fd, folder ? folder : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0 && folder && mount_id_of(fd) != mount_id_of(fs->fd))
		probe_unknown(fs->probe, "%s%s is on another filesystem", prefix, folder);
	else if (fd < 0 || mount_try_write(fd) < 0)
		probe_report(fs->probe, status_of_write_error(fs), "%scannot write: %m", prefix);
	if (fd >= 0)
		close(fd);
}

static void judge(struct subject *fs)
{
	const struct section *options = fs->probe->options;
	bool only_warns = section_is(options, "low_space", "auto")
				  ? mount_is_network(fs->mount)
				  : section_is(options, "low_space", "warn");

	fs->space.if_full = only_warns ? STATUS_WARN : STATUS_FAIL;
	judge_text(fs, "type", fs->mount->type);
	judge_text(fs, "source", fs->mount->source);
	judge_options(fs);
	/* Among many, an image that is always full, such as a snap, is no fault. */
	if (!fs->space.item || !mount_is_read_only(fs->mount))
		space_judge(fs->probe, &fs->space);
	judge_write(fs);
}

/* O_DIRECTORY is what sets off an automount; but a single file can be a mount too. */
static int open_path(const char *path)
{
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 && errno == ENOTDIR ? open(path, O_PATH | O_CLOEXEC) : fd;
}

static void report_error(const struct subject *fs)
{
	const char *prefix = fs->space.prefix;

	if (errno == ENOENT || errno == ENOTDIR)
		probe_fail(fs->probe, "%snot mounted", prefix);
	else if (errno == ESTALE)
		probe_fail(fs->probe, "%sstale file handle", prefix);
	else if (errno == EACCES && geteuid() != 0)
		probe_unknown(fs->probe, "%scannot look at it: %m", prefix);
	else
		probe_fail(fs->probe, "%snot usable: %m", prefix);
}

static bool is_mount_point(const struct subject *fs)
{
	char link[32];
	char path[PATH_MAX] = "";

	if (strcmp(fs->probe->title, fs->mount->target) == 0)
		return true;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fs->fd);
	return readlink(link, path, sizeof(path) - 1) > 0 && strcmp(path, fs->mount->target) == 0;
}

static void judge_named(struct subject *fs)
{
	/* A chroot's own root is in no table. */
	static const struct mount unlisted = {-1, "/", "unknown", "unknown", "unknown"};
	struct probe *probe = fs->probe;
	const struct statfs *figures = &fs->space.figures;

	if (!fs->mount)
		fs->mount = &unlisted;
	if (section_bool(probe->options, "mount_point") && !is_mount_point(fs)) {
		probe_fail(probe, "not mounted");
		probe_detail(probe, "the path is on %s", fs->mount->target);
		return;
	}
	if (strcmp(fs->mount->type, "autofs") == 0 && !strstr(fs->mount->options, ",indirect")) {
		probe_fail(probe, "not mounted");
		probe_detail(probe, "the automounter did not mount it");
		return;
	}
	judge(fs);
	if (!figures->f_blocks && space_is_limited(probe->options))
		probe_warn(probe, "reports no size, so its space cannot be judged");
	if (fs->mount == &unlisted)
		probe_ok(probe, "answers");
	else
		probe_ok(probe, "%s from %s", fs->mount->type, fs->mount->source);
	if (figures->f_blocks && probe->finding.status == STATUS_OK)
		probe_detail(probe, "%s free", units_size(space_free_bytes(figures)).text);
}

static void observe_named(struct probe *probe)
{
	struct subject fs = {probe, .fd = open_path(probe->title), .space.prefix = ""};
	struct error error;

	/* Unlike stat, statfs always goes to the server. */
	if (fs.fd < 0 || fstatfs(fs.fd, &fs.space.figures) < 0)
		report_error(&fs);
	else if (mounts_find(fs.fd, &fs.mount, &error) == 0)
		judge_named(&fs);
	else
		probe_unknown(probe, "%s", error.text);
	if (fs.fd >= 0)
		close(fs.fd);
}

static bool is_selected(const struct section *options, const struct mount *mount)
{
	const struct strings *excluded = section_list(options, "exclude");

	if (strcmp(mount->type, "autofs") == 0 ||
	    (section_has(options, "type") ? !accepts(options, "type", mount->type)
					  : mount->is_incidental))
		return false;
	if (excluded->count && patterns_accept(excluded, mount->target))
		return false;
	return !section_bool(options, "local") || !mount_is_network(mount);
}

/* False for one that has just gone, that another mount hides, or that is not ours to see. */
static bool observe_selected(struct probe *probe, const struct mount *mount)
{
	probe_about_to_touch(probe, mount->target);

	char *prefix = xformat("%s: ", mount->target);
	struct subject fs = {probe, mount, open_path(mount->target),
			     .space = {.item = mount->target, .prefix = prefix}};
	bool counts = fs.fd < 0 ? errno != ENOENT && errno != ENOTDIR && errno != EACCES
				: mount_id_of(fs.fd) == mount->id;

	if (counts && (fs.fd < 0 || fstatfs(fs.fd, &fs.space.figures) < 0))
		report_error(&fs);
	else if (counts)
		judge(&fs);
	if (fs.fd >= 0)
		close(fs.fd);
	free(prefix);
	return counts;
}

static void observe_matching(struct probe *probe)
{
	struct error error;
	const struct mounts *mounts = mounts_get(&error);
	struct pattern *title = mounts ? compile_title(probe->title, &error) : NULL;
	size_t count = 0;

	if (!title) {
		probe_unknown(probe, "%s", error.text);
		return;
	}
	for (size_t i = 0; i < mounts->count; i++) {
		const struct mount *mount = &mounts->items[i];

		if ((pattern_matches(title, mount->target) ||
		     strcmp(probe->title, mount->target) == 0) &&
		    is_selected(probe->options, mount))
			count += observe_selected(probe, mount);
	}
	if (count)
		probe_ok(probe, "%zu filesystem%s", count, text_plural(count));
	else
		probe_fail(probe, "no mounted filesystem matches");
	pattern_destroy(title);
}

static void observe(struct probe *probe)
{
	if (is_pattern(probe->title))
		observe_matching(probe);
	else
		observe_named(probe);
}

const struct check_kind mount_kind = {
	.name = "mount",
	.help = "a filesystem: mounted, answering, its type, source, options and space",
	.description =
		"With no options the path must be a mount point, and its filesystem must answer "
		"statfs. An automount is set off, a symlink is followed, and of stacked mounts the "
		"top one counts. Low space fails on a local filesystem but only warns on a network "
		"one, where one user would otherwise drain every node. A pattern checks every "
		"filesystem that matches and is mounted now, and fails if there is none. Unless "
		"type is set, it leaves out the likes of /proc, /dev/shm and users' FUSE mounts. "
		"One "
		"that hangs is named, but those after it are then not checked.",
	.title = TITLE_REQUIRED,
	.title_help = "a mount point, a glob of them, or /^REGEX/",
	.options = mount_options,
	.validate = validate,
	.observe = observe,
	.suggest = mounts_suggest,
};
