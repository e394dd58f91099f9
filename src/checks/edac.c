/*
 * The edac kind: the kernel's count of memory errors for each DIMM, and poisoned pages.  A
 * controller's DIMMs are read only after it has counted an error.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/check/check.h"
#include "nodevet/check/counters.h"
#include "nodevet/check/inventory.h"
#include "nodevet/system/meminfo.h"
#include "nodevet/util/file.h"
#include "nodevet/util/text.h"

#define CONTROLLERS "/sys/devices/system/edac/mc"

static const struct option_spec options[] = {
	{"max_corrected", OPTION_COUNT,
	 "the most corrected errors of a DIMM in the window; over a tenth warns", "1000"},
	{"window", OPTION_DURATION, "how long corrected errors count", "24h", .positive = true},
	{"max_poisoned", OPTION_SIZE,
	 "the most memory that the kernel may retire after errors; any amount warns", "4MiB"},
	{0},
};

#define HAD_ERRORS "had errors" /* in the memory of a controller */

/* A DIMM, or the errors for which a controller cannot name a DIMM. */
struct part {
	const char *place; /* mc0/dimm3 */
	const char *label;
	uint64_t corrected;
	uint64_t uncorrected;
};

/* Resetting the kernel's counters is no recovery, so earlier errors stay in their window. */
static bool has_had_corrected(const struct probe *probe, const struct part *part)
{
	return part->corrected || probe_recall(probe, TEXT("%s ce", part->place));
}

/*
 * Returns true if there are too many corrected errors.  Those from before the first run that saw
 * the controller do not count; `watched` says whether an earlier run saw it.
 */
static bool judge_part(struct probe *probe, const struct part *part, bool watched)
{
	int64_t window_ms = section_duration(probe->options, "window");
	struct counter uncorrected = {TEXT("%s ue", part->place), part->uncorrected,
				      .window_ms = window_ms, .from_zero = true};
	struct counter corrected = {TEXT("%s ce", part->place), part->corrected,
				    .window_ms = window_ms, .from_zero = watched};

	if (part->uncorrected && counter_update(probe, &uncorrected).increase)
		probe_latch(probe, "%s: uncorrected memory error", part->label);
	else if (part->uncorrected)
		probe_warn(probe, "%s: an uncorrected memory error earlier in this boot",
			   part->label);
	return has_had_corrected(probe, part) &&
	       counter_report(probe, counter_update(probe, &corrected),
			      section_count(probe->options, "max_corrected"),
			      units_duration(window_ms).text,
			      TEXT("%s: corrected memory errors", part->label));
}

static int judge_dimms(struct probe *probe, const char *controller, uint64_t uncorrected,
		       bool *failed)
{
	bool watched = probe_recall(probe, controller);
	struct part rest = {controller, TEXT("%s, DIMM unknown", controller),
			    .uncorrected = uncorrected};
	struct strings entries = {0};
	int status = file_list(&entries, CONTROLLERS "/%s", controller);

	FOR_EACH_STRING(name, &entries) {
		const char *place = TEXT("%s/%s", controller, name);
		struct part dimm = {place};

		if (!text_after(name, "dimm") && !text_after(name, "rank"))
			continue;
		if (file_read_number(&dimm.corrected, CONTROLLERS "/%s/dimm_ce_count", place) < 0 ||
		    file_read_number(&dimm.uncorrected, CONTROLLERS "/%s/dimm_ue_count", place) <
			    0) {
			status = -1;
			continue;
		}
		if (!has_had_corrected(probe, &dimm) && !dimm.uncorrected)
			continue;
		const char *label = SYSFS(CONTROLLERS "/%s/dimm_label", place);

		dimm.label = *label ? label : place;
		rest.uncorrected -= MIN(rest.uncorrected, dimm.uncorrected);
		*failed |= judge_part(probe, &dimm, watched);
	}
	strings_free(&entries);

	if (status < 0 ||
	    file_read_number(&rest.corrected, CONTROLLERS "/%s/ce_noinfo_count", controller) < 0)
		return -1;
	*failed |= judge_part(probe, &rest, watched);
	return 0;
}

static void judge_controller(struct probe *probe, struct inventory *inventory,
			     const char *controller)
{
	const char *recalled = probe_recall(probe, controller);
	bool failed = false;
	uint64_t corrected = 0;
	uint64_t uncorrected = 0;
	bool is_read = file_read_number(&corrected, CONTROLLERS "/%s/ce_count", controller) == 0 &&
		       file_read_number(&uncorrected, CONTROLLERS "/%s/ue_count", controller) == 0;
	bool had_errors =
		corrected || uncorrected || (recalled && strcmp(recalled, HAD_ERRORS) == 0);

	if (!is_read || (had_errors && judge_dimms(probe, controller, uncorrected, &failed) < 0)) {
		inventory_note(inventory, controller, inventory_had_failed(inventory, controller));
		probe_unknown(probe, "cannot read the error counts of %s", controller);
		return;
	}
	inventory_note(inventory, controller, failed);
	probe_remember(probe, controller, had_errors ? HAD_ERRORS : "watched");
	probe_measure(probe, "corrected_errors_total", controller, (double)corrected);
	probe_measure(probe, "uncorrected_errors_total", controller, (double)uncorrected);
}

/* Pages stay poisoned until a reboot, so after `nodevet clear` only new ones count. */
static void judge_poison(struct probe *probe)
{
	uint64_t accepted = number_or(probe_recall(probe, "accepted"), 0);
	uint64_t limit = section_size(probe->options, "max_poisoned");
	struct meminfo memory;
	struct error error;

	if (meminfo_read(&memory, &error) < 0) {
		probe_unknown(probe, "%s", error.text);
		return;
	}
	if (probe->cleared)
		accepted = memory.poisoned;
	if (accepted)
		probe_remember(probe, "accepted", "%" PRIu64, accepted);
	probe_measure(probe, "poisoned_bytes", NULL, (double)memory.poisoned);
	if (memory.poisoned <= accepted)
		return;
	probe_report(probe, memory.poisoned - accepted > limit ? STATUS_FAIL : STATUS_WARN,
		     "memory pages are poisoned");
	probe_detail(probe, "%s, limit %s", units_size(memory.poisoned - accepted).text,
		     units_size(limit).text);
}

static int list_controllers(struct strings *controllers)
{
	struct strings entries = {0};
	bool failed = file_list(&entries, CONTROLLERS) < 0 && errno != ENOENT;

	FOR_EACH_STRING(entry, &entries)
		if (text_after(entry, "mc"))
			strings_add(controllers, entry);
	strings_free(&entries);
	return failed ? -1 : 0;
}

static void observe(struct probe *probe)
{
	struct strings controllers = {0};
	int status = list_controllers(&controllers);
	struct inventory inventory;

	inventory_open(&inventory, probe, "edac");
	FOR_EACH_STRING(controller, &controllers)
		judge_controller(probe, &inventory, controller);
	inventory_report_vanished(&inventory);
	inventory_count_if_failed(&inventory, "memory controllers", controllers.count, 0);
	inventory_close(&inventory);
	judge_poison(probe);
	if (status < 0)
		probe_unknown(probe, "cannot list " CONTROLLERS);
	else if (!controllers.count)
		probe_warn(probe, "no EDAC driver is loaded, so only poisoned pages are seen");
	probe_ok(probe, "%zu memory controller%s", controllers.count,
		 text_plural(controllers.count));
	strings_free(&controllers);
}

static void suggest(struct draft *draft)
{
	struct strings controllers = {0};

	list_controllers(&controllers);
	if (controllers.count) {
		draft_begin(draft, "edac", NULL);
		draft_end(draft);
	}
	strings_free(&controllers);
}

const struct check_kind edac_kind = {
	.name = "edac",
	.help = "memory errors, by DIMM, and poisoned pages",
	.description = "An uncorrected error fails and names the DIMM, until a reboot or nodevet "
		       "clear. Corrected errors fail by their rate, counted from the first run.",
	.options = options,
	.observe = observe,
	.reads_kernel_drivers = true,
	.suggest = suggest,
};
