/*
 * Each check has its own file on disk, so writers need no lock.  It also has a copy in its memory,
 * so a run in which nothing changes opens no file.
 */
#include "nodevet/check/inventory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/state/part_counts.h"
#include "nodevet/state/record.h"
#include "nodevet/state/store.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/host.h"
#include "nodevet/util/text.h"

#define MEMORY_KEY "inventory"
#define MODEL_FILE "/sys/class/dmi/id/product_name"
#define FAILED "failed"
#define PARTS_KEY "number of parts"
#define CANNOT_READ "cannot read which parts this node had before it booted"

/* Whether the copy in memory matches the file.  The copy begins with this letter. */
enum {
	SAVED = 's',
	UNSAVED = 'w',
	UNREAD = 'r', /* the file may hold more than the copy, so it must not be replaced */
};

/* These clouds give every size of machine the same model name, and keep its UUID at a resize. */
static bool is_resizable_vm(const char *model)
{
	return strcmp(model, "Virtual Machine") == 0 ||
	       strcmp(model, "Google Compute Engine") == 0 || text_after(model, "OpenStack ");
}

bool is_virtual_machine(void)
{
	const char *model = SYSFS(MODEL_FILE);

	return is_resizable_vm(model) || text_after(model, "KVM") || text_after(model, "QEMU") ||
	       text_after(model, "Standard PC") || text_after(model, "VMware") ||
	       strcmp(model, "HVM domU") == 0;
}

static uint64_t hash_machine(const char *title)
{
	const char *model = SYSFS(MODEL_FILE);
	const char *cpus = is_resizable_vm(model) ? SYSFS("/sys/devices/system/cpu/present") : "";
	const char *owner = TEXT("%s\n%s\n%s\n%s\n%s", host_short_name(), model,
				 SYSFS("/sys/class/dmi/id/product_uuid"), cpus, title ? title : "");

	return text_hash(owner, strlen(owner));
}

uint64_t inventory_machine(void)
{
	return hash_machine(NULL);
}

/* The name depends on the machine, so a cloned disk image does not bring an inventory along. */
static struct long_text store_name(const struct inventory *inventory)
{
	return long_text("inventory-%s-%016" PRIx64, inventory->kind,
			 hash_machine(inventory->probe->title));
}

/* The check cannot pass without the file.  But a disk that only hangs does not make it fail. */
static void read_store(struct inventory *inventory)
{
	struct long_text name = store_name(inventory);
	struct stored stored = {name.text, .outcome = DISK_NO_ANSWER};

	if (inventory->probe->read_only)
		stored.is_known = store_read(name.text, &stored.records, &stored.error) == 0;
	else
		store_refresh(&stored, 1);
	if (stored.is_known)
		inventory->state = inventory->earlier.count ? UNSAVED : SAVED;
	else if (stored.outcome == DISK_NO_ANSWER)
		probe_not_ready(inventory->probe, CANNOT_READ);
	else
		probe_unknown(inventory->probe, CANNOT_READ);
	if (!stored.is_known)
		probe_detail(inventory->probe, "%s", stored.error.text);
	FOR_EACH(entry, &stored.records)
		pairs_set(&inventory->earlier, record_text(entry, "part"),
			  record_text(entry, "value"));
	records_free(&stored.records);
}

void inventory_open(struct inventory *inventory, struct probe *probe, const char *kind)
{
	const char *copy = probe_recall_unless_cleared(probe, MEMORY_KEY);
	struct records records = {0};
	struct buffer text = {0};

	*inventory = (struct inventory){
		.probe = probe, .kind = kind, .state = probe->cleared ? UNSAVED : UNREAD};
	if (copy && *copy) {
		buffer_add_text(&text, copy + 1);
		if (records_parse(MEMORY_KEY, &text, &records) == 0)
			inventory->state = *copy;
		records_get_pairs(&records, "part", "value", &inventory->earlier);
		records_free(&records);
		buffer_free(&text);
	}
	inventory->is_first_run = inventory->state == UNREAD;
	if (inventory->is_first_run)
		read_store(inventory);

	/* The filesystem is asked only if it seems to answer, since it could hang the check. */
	bool may_ask = inventory->is_first_run ? inventory->state != UNREAD
					       : probe->cleared && !disk_is_in_use();
	inventory->is_diskless = probe_recall(probe, PARTS_HAD) || (may_ask && node_is_diskless());
	if (inventory->is_diskless) {
		const char *seen = probe_recall(probe, PARTS_SEEN);

		probe_remember(probe, PARTS_HAD, "%s", "");
		probe_remember(probe, PARTS_OPEN, "%s", "");
		probe_remember(probe, PARTS_SEEN, "%s", seen ? seen : "");
	}
}

static void write_store_and_answer(const void *context, int fd)
{
	const struct stored *stored = context;
	int status = store_write_to_disk(stored->name, &stored->records, &(struct error){0});

	if (status == 0 || status == STORE_DISK_IS_READ_ONLY)
		file_write_all(fd, "saved", strlen("saved"));
}

/*
 * A sync can wait a long time behind a job's writes.  So a child process writes, and the check
 * waits for at most half of its remaining time.  Returns false if the next run should try again.
 */
static bool write_store(const struct inventory *inventory, const struct records *records)
{
	int64_t wait_ms = MIN((inventory->probe->deadline_ms - clock_now_ms()) / 2, DISK_WAIT_MS);
	struct long_text name = store_name(inventory);
	struct buffer answer = {0};
	int fd;
	pid_t pid = child_start(write_store_and_answer, &(struct stored){name.text, *records}, &fd);

	if (pid > 0)
		child_collect(pid, fd, MAX(wait_ms, 0), &answer);

	bool is_saved = answer.length;
	buffer_free(&answer);
	return is_saved;
}

void inventory_close(struct inventory *inventory)
{
	struct records records = {0};
	struct buffer text = {0};

	records_add_pairs(&records, "part", "value", &inventory->now);
	if (inventory->state == SAVED && !pairs_are_equal(&inventory->earlier, &inventory->now))
		inventory->state = UNSAVED;
	if (inventory->state == UNSAVED && !inventory->probe->read_only &&
	    write_store(inventory, &records))
		inventory->state = SAVED;
	records_format(MEMORY_KEY, &records, &text);
	records_free(&records);
	probe_remember(inventory->probe, MEMORY_KEY, "%c%s", inventory->state, text.data);
	buffer_free(&text);
	pairs_free(&inventory->earlier);
	pairs_free(&inventory->now);
	strings_free(&inventory->dropped);
}

void inventory_note_models(struct inventory *inventory, const struct strings *models)
{
	bool are_all_new = models->count && pairs_get(&inventory->earlier, "models");

	FOR_EACH_STRING(model, models) {
		const char *key = TEXT("model %s", model);

		are_all_new &= *model && !pairs_get(&inventory->earlier, key);
		if (*model) {
			pairs_set(&inventory->now, "models", "known");
			pairs_set(&inventory->now, key, "seen");
		}
	}
	if (are_all_new)
		pairs_free(&inventory->earlier);
}

uint64_t inventory_max(struct inventory *inventory, const char *name, uint64_t number)
{
	uint64_t most = MAX((uint64_t)number_or(pairs_get(&inventory->earlier, name), 0), number);

	if (most)
		pairs_set(&inventory->now, name, TEXT("%" PRIu64, most));
	return most;
}

static bool is_unseen(const struct inventory *inventory, const char *name)
{
	return !pairs_get(&inventory->now, name) && !strings_contain(&inventory->dropped, name);
}

void inventory_keep_unseen(struct inventory *inventory)
{
	FOR_EACH(entry, &inventory->earlier)
		if (is_unseen(inventory, entry->name))
			pairs_add(&inventory->now, entry->name, entry->value);
}

bool inventory_had_failed(const struct inventory *inventory, const char *part)
{
	const char *value = pairs_get(&inventory->earlier, part);

	return value && strcmp(value, FAILED) == 0;
}

bool inventory_has_failures(const struct pairs *entries)
{
	FOR_EACH(entry, entries)
		if (strcmp(entry->value, FAILED) == 0)
			return true;
	return false;
}

void inventory_note(struct inventory *inventory, const char *part, bool failed)
{
	if (failed)
		pairs_set(&inventory->now, part, FAILED);
	else if (inventory_had_failed(inventory, part))
		strings_add(&inventory->dropped, part);
}

void inventory_report_missing(struct inventory *inventory, const char *part, const char *label)
{
	probe_fail(inventory->probe, "%s had failed, and can no longer be read", label);
	inventory_note(inventory, part, true);
}

void inventory_report_vanished(struct inventory *inventory)
{
	bool any = false;

	FOR_EACH(entry, &inventory->earlier) {
		if (strcmp(entry->value, FAILED) == 0 && is_unseen(inventory, entry->name)) {
			inventory_report_missing(inventory, entry->name, entry->name);
			any = true;
		}
	}
	if (any)
		inventory_hint_clear(inventory);
}

/* The number of parts is kept only while one has failed, so a healthy node never writes it. */
void inventory_report_vanished_among(struct inventory *inventory, size_t parts)
{
	int64_t had = number_or(pairs_get(&inventory->earlier, PARTS_KEY), INT64_MAX);

	if (inventory->is_first_run && (int64_t)parts >= had)
		FOR_EACH(entry, &inventory->earlier)
			inventory_note(inventory, entry->name, false);
	inventory_report_vanished(inventory);
	if (inventory_has_failures(&inventory->now))
		inventory_max(inventory, PARTS_KEY, parts);
	else
		strings_add(&inventory->dropped, PARTS_KEY);
}

void inventory_hint_clear(const struct inventory *inventory)
{
	probe_detail(inventory->probe, "if that is on purpose, run nodevet clear %s",
		     inventory->kind);
}
