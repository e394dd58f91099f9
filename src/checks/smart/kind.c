/* The smart kind: asks each local SATA and SAS disk about its health, through smartctl. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/check/check.h"
#include "nodevet/check/counters.h"
#include "nodevet/check/inventory.h"
#include "nodevet/check/run_program.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"
#include "smart.h"

#define SUGGEST_TIMEOUT_MS (4 * SECOND_MS)

static const struct option_spec options[] = {
	{"max_new_bad_sectors", OPTION_COUNT,
	 "the most sectors that a disk may replace in a day; over a tenth warns", "50"},
	{"every", OPTION_DURATION, "how often it runs, since a disk pauses its I/O to answer",
	 "1h"},
	{"timeout", OPTION_DURATION, "how long it may take; over 30s, it runs in the background",
	 "2m", .positive = true},
	{0},
};

static const char *const scan_command[] = {"smartctl", "--scan", "-j", NULL};

struct command {
	const char *argv[12];
};

/* With -n standby, smartctl leaves a sleeping disk alone. */
static struct command disk_command(const struct disk *disk)
{
	struct command command = {{"smartctl", "-j", "-n", "standby", "-i", "-H", "-A"}};
	size_t count = 0;

	while (command.argv[count])
		count++;
	if (*disk->type) {
		command.argv[count++] = "-d";
		command.argv[count++] = disk->type;
	}
	command.argv[count] = disk->path;
	return command;
}

/* Runs smartctl for half of the time that is left.  *report is NULL if it prints no JSON. */
static enum attempt ask(struct probe *probe, const char *const *argv, json_t **report,
			struct error *error)
{
	struct child_request request = {argv,
					.timeout_ms = (probe->deadline_ms - clock_now_ms()) / 2};
	struct child_result result;
	enum attempt attempt = probe_try_run(probe, request, &result, error);

	*report = report_parse(buffer_text(&result.output));
	child_result_free(&result);
	return attempt;
}

/* The count is for the disk's whole life, so it is kept by serial number. */
static void judge_bad_sectors(struct probe *probe, const char *name, const char *serial,
			      int64_t replaced)
{
	struct counter counter = {TEXT("sectors %s %s", name, serial), (uint64_t)replaced,
				  .window_ms = DAY_MS, .unread = replaced < 0};

	if (replaced >= 0)
		probe_measure(probe, "replaced_sectors_total", name, (double)replaced);
	/* Some disks lower the count again.  That must not look like a new start from 0. */
	counter.harmless = replaced < number_or(probe_recall(probe, counter.key), 0);
	counter_report(probe, counter_update(probe, &counter),
		       section_count(probe->options, "max_new_bad_sectors"), "a day",
		       "new bad sectors");
}

/* A disk that has never answered may be behind a controller that passes no such command on. */
static void report_silence(struct probe *probe, enum disk_answer answer, bool had_answered)
{
	if (answer == DISK_HAS_SMART_OFF)
		probe_warn(probe, "SMART is turned off");
	else if (answer == DISK_IS_SILENT || (answer == DISK_LACKS_SMART && had_answered))
		probe_report(probe, had_answered ? STATUS_UNKNOWN : STATUS_WARN,
			     "smartctl gets no health status");
}

struct disk_counts {
	size_t with_smart;
	size_t asleep; /* these two have not answered in this boot, and may lack SMART */
	size_t silent;
};

/* While a disk sleeps or is silent, its last answer stands. */
static void judge_disk(struct probe *probe, const struct disk *disk, const json_t *report,
		       struct disk_counts *counts)
{
	enum disk_answer answer = disk->is_suspended ? DISK_SLEEPS : report_classify(report);
	const char *serial_key = TEXT("serial %s", disk->name);
	const char *failing_key = TEXT("failing %s", disk->name);
	const char *earlier = probe_recall_unless_cleared(probe, serial_key);
	const char *serial =
		answer == DISK_REPORTS ? report_text(report, "serial_number") : earlier;
	bool is_failing = probe_recall_unless_cleared(probe, failing_key);

	probe->prefix = serial && *serial ? TEXT("%s (serial %s): ", disk->name, serial)
					  : TEXT("%s: ", disk->name);
	if (serial)
		probe_remember(probe, serial_key, "%s", serial);
	if (answer == DISK_REPORTS)
		is_failing = report_judge(probe, disk->name, report);
	if (is_failing) {
		probe_fail(probe, "SMART predicts a failure");
		probe_mark_permanent(probe);
		probe_remember(probe, failing_key, "1");
	}
	if (disk->is_offline)
		probe_fail(probe, "the kernel has taken it offline");
	else
		report_silence(probe, answer, earlier);
	if (serial)
		judge_bad_sectors(probe, disk->name, serial, report_replaced_sectors(report));
	probe->prefix = NULL;
	if (serial)
		counts->with_smart++;
	else if (answer == DISK_SLEEPS)
		counts->asleep++;
	else if (answer == DISK_IS_SILENT)
		counts->silent++;
}

/*
 * A dead disk may vanish.  Names can change at a reboot, so only the number is compared.  Virtual
 * disks come and go, so it is the number of those with SMART.
 */
static void judge_number(struct probe *probe, const struct disk_counts *counts, bool is_scanned)
{
	size_t found = counts->with_smart + counts->asleep;
	struct inventory inventory;

	inventory_open(&inventory, probe, "smart");
	uint64_t most = inventory_max(&inventory, "disks", counts->with_smart);
	bool is_gone = is_scanned && found + counts->silent < most;

	if (found < most) {
		probe_report(probe, is_gone ? STATUS_FAIL : STATUS_UNKNOWN,
			     "found %zu disk%s with SMART, had %" PRIu64, found, text_plural(found),
			     most);
		inventory_hint_clear(&inventory);
	}
	inventory_count_with_unsure(&inventory, "disks with SMART", most, MAX(most, found) - most);
	inventory_close(&inventory);
}

/* If the scan has failed, only the disks in sysfs are known. */
static void judge_disks(struct probe *probe, const struct disks *disks, bool is_scanned)
{
	struct disk_counts counts = {0};
	size_t matched = 0;

	FOR_EACH(disk, disks) {
		struct command command = disk_command(disk);
		json_t *report = NULL;

		if (probe->title && !pattern_test(probe->title, disk->name))
			continue;
		probe_working_on(probe, disk->name);
		if (!disk->is_suspended && !disk->is_offline &&
		    ask(probe, command.argv, &report, &(struct error){0}) == ATTEMPT_NO_RESOURCES)
			return;
		matched++;
		judge_disk(probe, disk, report, &counts);
		json_decref(report);
	}
	size_t found = counts.with_smart + counts.asleep;

	/* A virtual machine's disks may be detached at any time. */
	if (!is_virtual_machine())
		judge_number(probe, &counts, is_scanned);
	if (!is_scanned && !found)
		probe_unknown(probe, "smartctl prints no JSON: release 7.0 or later is needed");
	else if (!matched && probe->title)
		probe_fail(probe, "no such disk");
	else if (!found)
		probe_warn(probe, "no disk has SMART");
	probe_ok(probe, "%zu disk%s", found, text_plural(found));
}

static void observe(struct probe *probe)
{
	struct disks disks = {0};
	struct error error;
	json_t *scan;

	if (geteuid() != 0) {
		probe_warn(probe, "smartctl needs root");
		return;
	}
	enum attempt attempt = ask(probe, scan_command, &scan, &error);
	if (attempt == ATTEMPT_FAILED) {
		probe_unknown(probe, "smartctl --scan: %s", error.text);
	} else if (attempt == ATTEMPT_RAN) {
		disks_list(scan, &disks);
		judge_disks(probe, &disks, scan);
	}
	json_decref(scan);
	free(disks.items);
}

/* Returns false if smartctl cannot be run. */
static bool ask_for_init(const char *const *argv, json_t **report)
{
	struct child_request request = {argv, .timeout_ms = SUGGEST_TIMEOUT_MS};
	struct child_result result;
	bool ran = child_run(&request, &result, &(struct error){0}) == 0;

	*report = report_parse(buffer_text(&result.output));
	child_result_free(&result);
	return ran;
}

static bool has_smart(const struct disk *disk)
{
	struct command command = disk_command(disk);
	json_t *report;

	if (disk->is_suspended)
		return true;
	ask_for_init(command.argv, &report);

	enum disk_answer answer = report_classify(report);
	json_decref(report);
	return answer == DISK_REPORTS || answer == DISK_SLEEPS;
}

static void suggest(struct draft *draft)
{
	struct disks disks = {0};
	json_t *scan;

	if (ask_for_init(scan_command, &scan))
		disks_list(scan, &disks);
	FOR_EACH(disk, &disks) {
		if (has_smart(disk)) {
			draft_begin(draft, "smart", NULL);
			draft_end(draft);
			break;
		}
	}
	json_decref(scan);
	free(disks.items);
}

static int validate(const char *title, const struct section *section, struct error *error)
{
	(void)section;
	if (title && text_after(title, "/dev/"))
		return error_set(error, "name the disk without /dev/, such as \"sda\"");
	return title ? pattern_validate(title, error) : 0;
}

const struct check_kind smart_kind = {
	.name = "smart",
	.help = "SATA and SAS disks: their SMART health and bad sectors, through smartctl",
	.description =
		"Fails if a disk predicts its own failure, replaces many sectors, or has gone. "
		"Age, wear and heat only warn. A sleeping disk is not woken, and virtual "
		"disks are left out.",
	.title = TITLE_OPTIONAL,
	.title_help = "a pattern for the disk, such as sd[ab]; by default every local disk",
	.options = options,
	.validate = validate,
	.observe = observe,
	.reads_kernel_drivers = true,
	.suggest = suggest,
	.always_suggested = true,
};
