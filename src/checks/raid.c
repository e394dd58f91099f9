/* The raid kind: checks the kernel's md arrays.  It reads only sysfs, so no disk is accessed. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/check/check.h"
#include "nodevet/check/inventory.h"
#include "nodevet/util/file.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"

#define BLOCK "/sys/block"

static const struct option_spec options[] = {
	{"count", OPTION_COUNT, "how many arrays must be running; by default one or more",
	 .positive = true},
	{"rebuilding", OPTION_CHOICE, "what to do while a degraded array is being rebuilt", "warn",
	 .choices = "warn|fail"},
	{0},
};

struct array {
	const char *name;
	char state[32];
	char action[32];      /* "" at a level with no redundancy */
	uint64_t missing;     /* members */
	struct buffer failed; /* their names */
	bool has_spare;
	struct buffer hashes; /* " HASH" for each member, and for the UUID */
};

/*
 * Names change at a reboot, so an array's key in the inventory is "NAME HASH...", and it is
 * recognised by the hashes.  An inactive array always shows its members, but seldom its UUID: the
 * kernel reads that from the superblocks only when it tries to start the array.
 */
struct arrays {
	struct inventory inventory;
	struct strings running; /* keys */
	struct strings inactive;
};

/* A firmware RAID's container is never active.  The arrays inside it are "external:/...". */
static bool is_container(const char *name)
{
	const char *format = text_after(SYSFS(BLOCK "/%s/md/metadata_version", name), "external:");
	return format && *format != '/' && *format != '-';
}

/* RAID 0 marks no member as faulty.  A lost disk only leaves a dangling symlink. */
static bool has_vanished(const struct array *array, const char *entry)
{
	return !*array->action &&
	       access(TEXT(BLOCK "/%s/md/%s/block", array->name, entry), F_OK) < 0 &&
	       errno == ENOENT;
}

/* A working member also reads "faulty" until a new bad block has been recorded. */
static bool is_faulty(const char *state)
{
	return strstr(state, "faulty") && !strstr(state, "in_sync");
}

static void add_hash(struct array *array, const char *text)
{
	buffer_format(&array->hashes, " %08" PRIx32, (uint32_t)text_hash(text, strlen(text)));
}

/* When a disk dies, the next one takes its name at the reboot.  So use an id if there is one. */
static void hash_member(struct array *array, const char *disk)
{
	static const char *const files[] = {"wwid", "device/wwid", "dm/uuid"};
	const char *block = TEXT(BLOCK "/%s/md/dev-%s/block", array->name, disk);
	const char *partition = SYSFS("%s/partition", block);
	struct long_text id = {""};

	for (size_t i = 0; i < COUNT_OF(files) && !*id.text; i++)
		id = sysfs_text("%s/%s%s", block, *partition ? "../" : "", files[i]);
	add_hash(array, TEXT("%s %s", *id.text ? id.text : disk, partition));
}

/* Adds the array's key to the list, and returns it.  Call it after read_members(). */
static const char *add_key(struct strings *keys, struct array *array)
{
	const char *uuid = SYSFS(BLOCK "/%s/md/uuid", array->name);

	if (uuid[strspn(uuid, "0-")])
		add_hash(array, uuid);
	strings_add_format(keys, "%s%s", array->name, buffer_text(&array->hashes));
	return keys->items[keys->count - 1];
}

static int read_members(struct array *array)
{
	struct strings entries = {0};
	int status = file_list(&entries, BLOCK "/%s/md", array->name);

	FOR_EACH_STRING(entry, &entries) {
		const char *disk = text_after(entry, "dev-");
		char state[128];

		if (!disk)
			continue;
		hash_member(array, disk);
		if (file_read_value(state, sizeof(state), BLOCK "/%s/md/%s/state", array->name,
				    entry) < 0) {
			status = -1;
		} else if (is_faulty(state) || has_vanished(array, entry)) {
			buffer_separate(&array->failed, ", ");
			buffer_add_text(&array->failed, disk);
		} else if (strstr(state, "spare")) {
			array->has_spare = true;
		}
	}
	strings_free(&entries);
	return status;
}

static int read_running(struct array *array)
{
	if (file_read_value(array->action, sizeof(array->action), BLOCK "/%s/md/sync_action",
			    array->name) < 0)
		return errno == ENOENT ? read_members(array) : -1;
	if (file_read_number(&array->missing, BLOCK "/%s/md/degraded", array->name) < 0)
		return -1;
	return read_members(array);
}

/* The action can read "recover" for a moment with no disk to recover to. */
static bool is_rebuilding(const struct array *array)
{
	return (strcmp(array->action, "recover") == 0 && array->has_spare) ||
	       (strcmp(array->action, "reshape") == 0 && !array->failed.length);
}

static bool is_broken(const struct array *array)
{
	return strcmp(array->state, "broken") == 0 || (array->failed.length && !*array->action);
}

static void judge_running(struct probe *probe, const struct array *array)
{
	const char *failed = buffer_text(&array->failed);
	bool lenient = section_is(probe->options, "rebuilding", "warn");
	const char *name = array->name;

	if (is_broken(array))
		probe_fail(probe, "%s is broken%s%s", name, *failed ? ": lost " : "", failed);
	else if (array->missing && is_rebuilding(array))
		probe_report(probe, lenient ? STATUS_WARN : STATUS_FAIL, "%s is being rebuilt",
			     name);
	else if (array->missing && *failed)
		probe_fail(probe, "%s is degraded: %s failed", name, failed);
	else if (array->missing)
		probe_fail(probe, "%s is degraded: %" PRIu64 " missing", name, array->missing);
	else if (*failed)
		probe_warn(probe, "%s: %s failed, and a spare has taken over", name, failed);
	probe_measure(probe, "missing_members", name, (double)array->missing);
}

enum presence {
	NO_ARRAY,
	UNREAD,
	INACTIVE,
	RUNNING,
};

static enum presence read_state(struct array *array)
{
	if (!text_after(array->name, "md"))
		return NO_ARRAY;
	if (file_read_value(array->state, sizeof(array->state), BLOCK "/%s/md/array_state",
			    array->name) < 0)
		return errno == ENOENT ? NO_ARRAY : UNREAD;
	if (strcmp(array->state, "inactive") == 0)
		return is_container(array->name) ? NO_ARRAY : INACTIVE;
	return strcmp(array->state, "clear") == 0 ? NO_ARRAY : RUNNING;
}

static enum presence judge_array(struct probe *probe, struct arrays *arrays, const char *name)
{
	struct array array = {name};
	enum presence presence = read_state(&array);

	if (presence == RUNNING && read_running(&array) < 0)
		presence = UNREAD;
	if (presence == RUNNING) {
		const char *key = add_key(&arrays->running, &array);

		judge_running(probe, &array);
		pairs_set(&arrays->inventory.now, key, "running");
		inventory_note(&arrays->inventory, key,
			       is_broken(&array) || (array.missing && !is_rebuilding(&array)));
	} else if (presence == INACTIVE) {
		read_members(&array);
		add_key(&arrays->inactive, &array);
	} else if (presence == UNREAD) {
		probe_unknown(probe, "cannot read the state of %s", name);
	}
	buffer_free(&array.hashes);
	buffer_free(&array.failed);
	return presence;
}

/* Scores two keys: 0 for different arrays.  The name counts in a tie, or with no hashes. */
static size_t similarity(const char *key, const char *other)
{
	size_t length = strcspn(key, " ");
	bool same_name = length == strcspn(other, " ") && strncmp(key, other, length) == 0;
	size_t shared = 0;

	if (!key[length] || !strchr(other, ' '))
		return same_name;
	for (const char *hash = key + length; *hash; hash += length) {
		length = 1 + strcspn(hash + 1, " ");
		shared += memmem(other, strlen(other), hash, length) != NULL;
	}
	return shared ? 2 * shared + same_name : 0;
}

/* Returns the earlier key that best matches this one, except those in `known`; or NULL. */
static const char *recognise(const struct pairs *earlier, const struct strings *known,
			     const char *key)
{
	const char *best = NULL;
	size_t most = 0;

	FOR_EACH(entry, earlier) {
		const char *past = entry->name;
		size_t score = strings_contain(known, past) ? 0 : similarity(key, past);

		if (score > most) {
			most = score;
			best = past;
		}
	}
	return best;
}

/*
 * Fails for an array that had failed and has disappeared, unless a new one has replaced it.  A
 * healthy array may be stopped, as after a job.
 */
static void judge_vanished(struct arrays *arrays, const struct strings *known)
{
	struct inventory *inventory = &arrays->inventory;
	bool any = false;

	if (inventory->now.count >= inventory->earlier.count)
		return;
	FOR_EACH(entry, &inventory->earlier) {
		const char *past = entry->name;

		if (strings_contain(known, past) || !inventory_had_failed(inventory, past))
			continue;
		inventory_report_missing(inventory, past,
					 TEXT("%.*s", (int)strcspn(past, " "), past));
		any = true;
	}
	if (any)
		inventory_hint_clear(inventory);
}

/*
 * udev makes an inactive array from any disk with an old superblock.  So an inactive array fails
 * only if it ran before, and is not running now under another name.
 */
static void judge_stopped(struct probe *probe, struct arrays *arrays, bool all_read)
{
	struct inventory *inventory = &arrays->inventory;
	const struct pairs *earlier = &inventory->earlier;
	struct strings known = {0};

	FOR_EACH_STRING(key, &arrays->running) {
		const char *past = recognise(earlier, &known, key);

		if (past)
			strings_add(&known, past);
	}
	FOR_EACH_STRING(key, &arrays->inactive) {
		const char *past = all_read ? recognise(earlier, &known, key) : NULL;

		probe_report(probe, probe->title || past ? STATUS_FAIL : STATUS_WARN,
			     "%.*s is inactive", (int)strcspn(key, " "), key);
		if (past) {
			strings_add(&known, past);
			inventory_note(inventory, past, true);
		}
	}
	if (all_read)
		judge_vanished(arrays, &known);
	else
		FOR_EACH(entry, earlier)
			if (!strings_contain(&known, entry->name))
				pairs_set(&inventory->now, entry->name, entry->value);
	strings_free(&known);
}

/* /dev/md/scratch is a link to whatever number the array got in this boot. */
static const char *resolve(const char *title, char path[PATH_MAX])
{
	if (!title || !text_after(title, "/dev/"))
		return title;
	return strrchr(realpath(title, path) ? path : title, '/') + 1;
}

static void observe(struct probe *probe)
{
	uint64_t wanted = section_count(probe->options, "count");
	char path[PATH_MAX];
	const char *pattern = resolve(probe->title, path);
	struct strings names = {0};
	bool all_read = file_list(&names, BLOCK) == 0;
	struct arrays arrays = {0};

	inventory_open(&arrays.inventory, probe, "raid");
	FOR_EACH_STRING(name, &names)
		if (!pattern || pattern_test(pattern, name))
			all_read &= judge_array(probe, &arrays, name) != UNREAD;
	size_t running = arrays.running.count;

	judge_stopped(probe, &arrays, all_read);
	if (all_read)
		inventory_count_if_failed(&arrays.inventory, "running arrays", running, 0);
	inventory_close(&arrays.inventory);
	strings_free(&arrays.running);
	strings_free(&arrays.inactive);
	if (!all_read)
		probe_unknown(probe, "cannot read all of " BLOCK);
	else if (wanted && running != wanted)
		probe_fail(probe, "found %zu, wanted %" PRIu64, running, wanted);
	else if (!running)
		probe_fail(probe, "no such array is running");
	probe_ok(probe, "%zu array%s", running, text_plural(running));
	strings_free(&names);
}

static void suggest(struct draft *draft)
{
	struct strings names = {0};
	size_t running = 0;

	file_list(&names, BLOCK);
	FOR_EACH_STRING(name, &names)
		running += read_state(&(struct array){name}) == RUNNING;
	if (running) {
		draft_begin(draft, "raid", NULL);
		draft_option(draft, "count", "%zu", running);
		draft_end(draft);
	}
	strings_free(&names);
}

static int validate(const char *title, const struct section *section, struct error *error)
{
	(void)section;
	if (title && text_after(title, "/dev/") && text_ends_with(title, "/"))
		return error_set(error, "name an array, such as \"/dev/md/scratch\", not a folder");
	return title ? pattern_validate(title, error) : 0;
}

const struct check_kind raid_kind = {
	.name = "raid",
	.help = "software RAID: md arrays that are degraded, broken or missing",
	.description = "A degraded array fails and names the disk, but only warns while it is "
		       "being rebuilt. A scrub, a resync and a spare are not faults.",
	.title = TITLE_OPTIONAL,
	.title_help = "an array (md0, /dev/md/scratch) or a pattern; by default every array",
	.options = options,
	.validate = validate,
	.observe = observe,
	.reads_kernel_drivers = true,
	.suggest = suggest,
};
