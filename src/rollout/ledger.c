/* What is stored of a rollout: a few named values, and a line for each node that it has touched. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/hostlist.h"
#include "nodevet/paths.h"
#include "nodevet/rollout.h"
#include "nodevet/store.h"
#include "nodevet/text.h"

/* In place of the hash, while the clock is another boot's.  An empty ledger's hash is 0. */
#define MUST_BE_STORED UINT64_MAX

static const char *const phase_names[] = {
	"none", "taking", "out", "acting", "acted", "failed", "excused", "spared", "done",
};

void ledger_set_text(char **field, const char *text)
{
	char *copy = text && *text ? xstrdup(text) : NULL;

	free(*field);
	*field = copy;
}

struct entry *ledger_entry(struct ledger *ledger, const char *node)
{
	struct entry *entry = index_find(&ledger->by_node, node);

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		entry->node = xstrdup(node);
		index_add(&ledger->by_node, entry->node, entry);
		ledger->entries =
			array_grow(ledger->entries, ledger->count, sizeof(struct entry *));
		ledger->entries[ledger->count++] = entry;
	}
	return entry;
}

int64_t ledger_now_ms(const struct ledger *ledger)
{
	return clock_now_ms() + ledger->clock_offset_ms;
}

static int64_t next_number(char **cursor)
{
	const char *word = strsep(cursor, " ");

	return word ? strtoll(word, NULL, 10) : 0;
}

/* "NOW UPTIME WALL BOOT".  After a reboot, no more time is taken to have passed than surely has. */
static int parse_clock(struct ledger *ledger, char *text)
{
	int64_t then_ms = next_number(&text);
	int64_t uptime_ms = next_number(&text);
	int64_t wall_passed_ms = clock_wall_ms() - next_number(&text);
	int64_t now_ms = clock_now_ms();

	if (!text)
		return -1;
	if (strcmp(text, clock_boot_id()) == 0) {
		ledger->clock_offset_ms = then_ms - uptime_ms;
	} else {
		ledger->clock_offset_ms = then_ms + MIN(now_ms, MAX(0, wall_passed_ms)) - now_ms;
		ledger->stored_hash = MUST_BE_STORED;
	}
	return 0;
}

/* "NODE PHASE CANARY RETRIED YIELDED GOAL TAKEN SINCE ACTED BOOT NOTE" */
static int parse_entry(struct ledger *ledger, char *text)
{
	const char *node = strsep(&text, " ");
	const char *phase = strsep(&text, " ");

	if (!text || !hostlist_is_name(node))
		return -1;

	struct entry *entry = ledger_entry(ledger, node);
	for (size_t i = 0; i < COUNT_OF(phase_names); i++)
		if (strcmp(phase, phase_names[i]) == 0)
			entry->phase = (enum phase)i;
	entry->canary = next_number(&text);
	entry->retried = next_number(&text);
	entry->yielded = next_number(&text);
	entry->goal = next_number(&text);
	entry->taken_ms = next_number(&text);
	entry->since_ms = next_number(&text);
	entry->acted_ms = next_number(&text);
	ledger_set_text(&entry->boot, strsep(&text, " "));
	ledger_set_text(&entry->note, text);
	return text && entry->phase != PHASE_NONE ? 0 : -1;
}

static int parse_line(struct ledger *ledger, const struct pair *line)
{
	if (strcmp(line->name, "node") == 0)
		return parse_entry(ledger, line->value);
	if (strcmp(line->name, "clock") == 0)
		return parse_clock(ledger, line->value);
	if (strcmp(line->name, "halt") == 0)
		ledger_set_text(&ledger->halt, line->value);
	else if (strcmp(line->name, "aborted") == 0)
		ledger->aborted = true;
	else if (strcmp(line->name, "windows") == 0)
		ledger->follows_windows = true;
	else
		return -1;
	return 0;
}

static void add_line(struct pairs *lines, const char *name, char *value)
{
	*ARRAY_APPEND(lines->items, lines->count) = (struct pair){xstrdup(name), value};
}

/* All but the clock.  Returns their hash. */
static uint64_t make_lines(const struct ledger *ledger, struct pairs *lines)
{
	uint64_t hash = 0;

	if (ledger->halt)
		pairs_add(lines, "halt", ledger->halt);
	if (ledger->aborted)
		pairs_add(lines, "aborted", "aborted");
	if (ledger->follows_windows)
		pairs_add(lines, "windows", "followed");
	for (size_t i = 0; i < ledger->count; i++) {
		const struct entry *entry = ledger->entries[i];
		const char *boot = entry->boot ? entry->boot : "";

		if (entry->phase != PHASE_NONE)
			add_line(lines, "node",
				 xformat("%s %s %d %d %d %" PRId64 " %" PRId64 " %" PRId64
					 " %" PRId64 " %.*s %s",
					 entry->node, phase_names[entry->phase], entry->canary,
					 entry->retried, entry->yielded, entry->goal,
					 entry->taken_ms, entry->since_ms, entry->acted_ms,
					 (int)strcspn(boot, " "), boot,
					 entry->note ? entry->note : ""));
	}
	for (size_t i = 0; i < lines->count; i++)
		hash += text_hash(lines->items[i].value, strlen(lines->items[i].value));
	return hash;
}

int ledger_read(const char *name, struct ledger *ledger, struct error *error)
{
	char *file = xformat("rollout-%s", name);
	struct pairs lines = {0};
	struct path roots;
	int status = store_read(file, &lines, error);

	/* A second ledger would show no halt, and would act on root's nodes again. */
	if (paths_are_personal() && access(path_join(&roots, SYSTEM_KEEP_DIR, file), F_OK) == 0)
		status = error_set(error, "rollout %s is root's, and only root can read it", name);
	for (size_t i = 0; status == 0 && i < lines.count; i++)
		if (parse_line(ledger, &lines.items[i]) < 0)
			status = error_set(error, "line %zu of the stored %s is damaged", i + 2,
					   file);

	/* Version 1 has no end mark, but its last line is always the clock. */
	if (status == 0 && lines.count && !pairs_get(&lines, "clock"))
		status = error_set(error, "the stored %s was cut off", file);
	pairs_free(&lines);

	if (ledger->stored_hash != MUST_BE_STORED)
		ledger->stored_hash = make_lines(ledger, &lines);
	pairs_free(&lines);
	free(file);
	return status;
}

int ledger_write(const char *name, struct ledger *ledger, struct error *error)
{
	char *file = xformat("rollout-%s", name);
	struct pairs lines = {0};
	uint64_t hash = make_lines(ledger, &lines);
	int64_t uptime_ms = clock_now_ms();
	int status = 0;

	add_line(&lines, "clock",
		 xformat("%" PRId64 " %" PRId64 " %" PRId64 " %s",
			 uptime_ms + ledger->clock_offset_ms, uptime_ms, clock_wall_ms(),
			 clock_boot_id()));
	if (hash != ledger->stored_hash)
		status = store_write(file, &lines, error);
	if (status == 0)
		ledger->stored_hash = hash;
	pairs_free(&lines);
	free(file);
	return status;
}

void ledger_free(struct ledger *ledger)
{
	index_free(&ledger->by_node);
	for (size_t i = 0; i < ledger->count; i++) {
		free(ledger->entries[i]->node);
		free(ledger->entries[i]->boot);
		free(ledger->entries[i]->note);
		free(ledger->entries[i]);
	}
	free(ledger->entries);
	free(ledger->halt);
	*ledger = (struct ledger){0};
}
