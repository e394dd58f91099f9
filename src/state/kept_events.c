/* A detached child writes the file, so that a slow disk delays no drain. */
#include "nodevet/state/kept_events.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/state/history.h"
#include "nodevet/state/lock.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/store.h"
#include "nodevet/util/child.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"

#define FILE_NAME "kept-events"
#define WAS_SPARED_NAME "was-spared"
#define EVENT_LIMIT 1000

/* A process waits this long in all for its events to be saved. */
#define SAVE_WAIT_MS 200

/* Events since the turn before the last are saved too, since the last may have failed to fetch. */
#define OVERLAP_MS (2 * HOUR_MS)

/* After this uptime, a head node that spares the node has long had the events of earlier boots. */
#define EARLIER_BOOTS_MS DAY_MS

static void move_event(struct records *events, struct pairs *event)
{
	*ARRAY_APPEND(events->items, events->count) = *event;
	*event = (struct pairs){0};
}

void kept_events_read_earlier(struct records *events)
{
	struct records stored = {0};
	struct error ignored;

	if (!paths_are_personal())
		store_read_cached(FILE_NAME, &stored, &ignored);
	FOR_EACH(event, &stored)
		if (strcmp(record_text(event, "boot"), clock_boot_id()) != 0)
			move_event(events, event);
	records_free(&stored);
}

/* The child's exit frees the memory and the lock. */
static void save(const void *asked_ms, int done)
{
	int64_t since_us = (*(const int64_t *)asked_ms - OVERLAP_MS) * 1000;
	struct records stored = {0};
	struct records history = {0};
	struct records events = {0};
	struct error error;

	(void)done;
	if (lock_take(FILE_NAME, DISK_WAIT_MS + DISK_WRITE_MS, NULL, NULL) < 0 ||
	    history_read(&history, &error) < 0)
		return;
	if (clock_now_ms() < EARLIER_BOOTS_MS)
		kept_events_read_earlier(&events);
	FOR_EACH(event, &history) {
		if (record_number(event, "uptime_us") < since_us)
			continue;
		pairs_add(event, "boot", clock_boot_id());
		move_event(&events, event);
	}

	size_t count = MIN(events.count, EVENT_LIMIT);
	const struct records newest = {count ? events.items + events.count - count : NULL, count};
	store_read_copy(FILE_NAME, &stored);
	if (!records_are_equal(&newest, &stored) &&
	    store_write_to_disk(FILE_NAME, &newest, &error) != 0)
		log_message(LOG_WARNING, "cannot keep the events over a reboot: %s", error.text);
}

static void run_detached(void (*work)(const void *context, int done), const void *context)
{
	static int64_t waited_ms;
	int64_t began_ms = clock_now_ms();
	struct buffer nothing = {0};
	int fd;
	pid_t pid = child_start(work, context, &fd);

	if (pid > 0)
		child_collect(pid, fd, MAX(SAVE_WAIT_MS - waited_ms, 0), &nothing);
	waited_ms += clock_now_ms() - began_ms;
}

void kept_events_save(int64_t asked_ms)
{
	run_detached(save, &asked_ms);
}

/* Returns whether the file `was-spared` exists, or -1 if only a read of the disk could tell. */
static int was_spared(void)
{
	struct records mark = {0};
	struct path path;
	int exists = store_read_copy(WAS_SPARED_NAME, &mark) ? mark.count > 0 : -1;

	records_free(&mark);
	return exists < 0 && file_is_known_absent(path_on_disk(&path, WAS_SPARED_NAME)) ? 0
											: exists;
}

static void write_was_spared(const void *unused, int done)
{
	struct records mark = {0};
	struct error error;

	(void)unused;
	(void)done;
	if (lock_take(FILE_NAME, DISK_WAIT_MS, NULL, NULL) < 0 ||
	    (store_read_cached(WAS_SPARED_NAME, &mark, &error) == 0 && mark.count))
		return;
	records_add(&mark, "since_boot", clock_boot_id());
	if (store_write_to_disk(WAS_SPARED_NAME, &mark, &error) != 0)
		log_message(LOG_WARNING, "cannot keep the events over a reboot: %s", error.text);
}

void kept_events_enable_at_boot(void)
{
	if (was_spared() <= 0)
		run_detached(write_was_spared, NULL);
}

static void save_if_was_spared(const void *unused, int done)
{
	struct records mark = {0};
	struct error ignored;

	(void)unused;
	if (store_read_cached(WAS_SPARED_NAME, &mark, &ignored) == 0 && mark.count)
		save(&(const int64_t){0}, done);
}

void kept_events_save_after_boot(void)
{
	if (clock_now_ms() < EARLIER_BOOTS_MS && !paths_are_personal() && was_spared())
		run_detached(save_if_was_spared, NULL);
}

/* Tries again to write a file that the disk has refused. */
static bool is_on_disk(const char *name)
{
	struct records records = {0};
	struct error ignored;

	return !store_is_unsaved(name) || (store_read_copy(name, &records) &&
					   store_write_to_disk(name, &records, &ignored) == 0);
}

/* Writes a byte if all is well.  The lock lets only one child get stuck on a mount that hangs. */
static void test_disk(const void *unused, int answer)
{
	(void)unused;
	if (lock_take(FILE_NAME, SAVE_WAIT_MS, NULL, NULL) >= 0 && !node_is_diskless() &&
	    is_on_disk(FILE_NAME) && is_on_disk(WAS_SPARED_NAME))
		file_write_all(answer, "y", 1);
}

bool kept_events_lack_disk(void)
{
	struct buffer answer = {0};
	int fd;
	pid_t pid = child_start(test_disk, NULL, &fd);

	if (pid > 0)
		child_collect(pid, fd, SECOND_MS, &answer);

	bool lacks = !answer.length;
	buffer_free(&answer);
	return lacks;
}
