/* Checks a GPU's links to other GPUs and to a Grace CPU, against its twins and its own past. */
#include <inttypes.h>
#include <sys/param.h>

#include "gpu.h"
#include "nodevet/system/epilog.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

#define LINK_ERRORS_LIMIT 30        /* in an hour; a single one warns */
#define BIT_ERROR_RATIO_LIMIT 1e-12 /* DCGM's */
#define C2C_ERRORS_TO_WARN 100      /* in an hour; the link repeats what was damaged */

/* How long a GPU may take to join its fabric again.  This is a little less than cron's minute. */
#define REJOIN_GRACE_MS (45 * SECOND_MS)

#define LINKS_KEY "nvlinks of "

static const char *name_of(const struct gpu *gpu)
{
	return gpu->links.is_xgmi ? "xGMI link" : "NVLink";
}

bool gpus_lack_peers(const struct gpus *gpus)
{
	FOR_EACH(gpu, gpus)
		if (gpu->partitioned)
			return true;
	return gpus->passed_through;
}

/* Whether links may be down because of the GPU at their far end.  Links to a switch may not. */
static bool may_lack_peer(const struct gpus *gpus, const struct gpu *gpu)
{
	FOR_EACH_TWIN(twin, gpus, gpu)
		if (twin->links.to_switch)
			return false;
	return gpus_lack_peers(gpus);
}

static bool is_comparable(const struct gpu *gpu, const struct gpu *twin)
{
	return !twin->links.hidden && twin->links.hive_size == gpu->links.hive_size;
}

uint64_t gpu_expected_links(const struct gpus *gpus, const struct gpu *gpu)
{
	const struct gpu_links *best = &gpu->links;
	uint64_t own = gpu->links.active.value;
	size_t twins = 0;
	size_t linked = 0;
	size_t like_best = 0;

	FOR_EACH_TWIN(twin, gpus, gpu)
		if (is_comparable(gpu, twin) && twin->links.active.value > best->active.value)
			best = &twin->links;
	FOR_EACH_TWIN(twin, gpus, gpu) {
		if (!is_comparable(gpu, twin))
			continue;
		twins++;
		linked += twin->links.active.value > 0;
		like_best += twin->links.active.value == best->active.value;
	}

	if (best->wiring == WIRING_UNEVEN ||
	    (best->wiring == WIRING_CUBE_MESH && 2 * like_best <= twins))
		return own;

	/* Two linked GPUs may be a bridged pair.  One alone must be linked to a switch. */
	bool takes_bridges = best->wiring == WIRING_BRIDGED || (linked == 2 && !best->in_fabric);
	return !own && takes_bridges ? 0 : best->active.value;
}

/*
 * Whether the links may be training after a reset, which is what makes a GPU leave its fabric.  The
 * memory is the time at which it was seen to leave, or 0 while it is in the fabric.
 */
static bool is_rejoining(struct probe *probe, const struct gpu *gpu)
{
	const char *key = gpu_key(gpu, "left fabric");
	const char *recalled = probe_recall_unless_cleared(probe, key);
	int64_t left_ms = number_or(recalled, 0);

	if (gpu->links.in_fabric)
		probe_remember(probe, key, "0");
	if (!gpu->links.fabric_pending || !recalled)
		return false;
	if (!left_ms)
		left_ms = clock_now_ms();
	probe_remember(probe, key, "%" PRId64, left_ms);
	return clock_now_ms() - left_ms < REJOIN_GRACE_MS;
}

/* A link that no twin has and that was never active is taken to be unwired. */
static void judge_count(struct probe *probe, struct inventory *inventory, const struct gpus *gpus,
			const struct gpu *gpu)
{
	const char *key = gpu_key(gpu, "nvlinks");
	uint64_t active = gpu->links.active.value;
	uint64_t last = number_or(probe_recall_unless_cleared(probe, key), 0);
	uint64_t most = MAX(last, active);
	/* The key includes the model, since another model in this slot may have fewer links. */
	uint64_t ever = inventory_max(
		inventory,
		TEXT(LINKS_KEY "%04x %s", pci_read_id(gpu->address, "device"), gpu->address), most);
	uint64_t of_twins = gpu_expected_links(gpus, gpu);
	uint64_t wanted = MAX(ever, of_twins);
	bool is_set = section_has(probe->options, "nvlinks");

	if (may_lack_peer(gpus, gpu))
		wanted = 0;
	else if (is_set)
		wanted = section_count(probe->options, "nvlinks");
	bool too_few = active < wanted && !gpu->incomplete;

	/* Older boards report no fabric.  There a reset shows only as a GPU with no link at all. */
	bool was_reset = is_rejoining(probe, gpu) ||
			 (too_few && !active && !gpu->links.is_xgmi && epilog_run_is_for_job_end());

	if (most)
		probe_remember(probe, key, "%" PRIu64, most);
	if ((gpu->links.fabric_pending || most < wanted) && probe_in_boot_grace(probe)) {
		probe_not_ready(probe, TEXT("%s still training after boot", name_of(gpu)));
	} else if (was_reset) {
		probe_not_ready(probe, "NVLink still training after a reset");
		probe_look_again(probe);
	} else if (too_few) {
		probe_fail(probe, "%" PRIu64 " of %" PRIu64 " %ss active", active, wanted,
			   name_of(gpu));
		if (!is_set && active < of_twins)
			probe_detail(probe, "other GPUs of its model have %" PRIu64, of_twins);
		else if (!is_set && most < wanted)
			inventory_hint_clear(inventory);
	} else if (gpu->links.fabric_pending) {
		probe_fail(probe, "waiting for the NVLink fabric manager");
	}
	gpu_measure(probe, gpu, gpu->links.is_xgmi ? "active_xgmi_links" : "active_nvlinks",
		    gpu->links.active);
}

static void report_errors(struct probe *probe, uint64_t in_hour, const char *summary)
{
	if (!in_hour)
		return;
	probe_report(probe, in_hour > LINK_ERRORS_LIMIT ? STATUS_FAIL : STATUS_WARN, "%s", summary);
	probe_detail(probe, "%" PRIu64 " in the last hour, limit %d", in_hour, LINK_ERRORS_LIMIT);
}

static void judge_xgmi_errors(struct probe *probe, const struct gpu *gpu)
{
	const char *key = gpu_key(gpu, "xgmi errors");
	struct tally errors;

	tally_recall(&errors, probe, key, HOUR_MS);
	tally_add(&errors, gpu->links.new_errors, 0);
	if (errors.count)
		tally_remember(&errors, probe, key);
	report_errors(probe, tally_total(&errors), "xGMI link errors");
}

static void judge_nvlink_errors(struct probe *probe, const struct gpu *gpu)
{
	const struct gpu_links *links = &gpu->links;

	if (gpu_count(probe, gpu, "nvlink_failed_recoveries_total", links->failed_recoveries)
		    .in_window)
		probe_fail(probe, "an NVLink could not recover from errors");
	report_errors(probe,
		      gpu_count(probe, gpu, "nvlink_recoveries_total", links->recoveries).in_window,
		      "NVLink had to recover from errors");

	/* A link that has just come up has carried too few bits for its ratio to mean much. */
	if (probe_in_boot_grace(probe))
		return;
	if (links->bit_error_ratio > BIT_ERROR_RATIO_LIMIT) {
		probe_fail(probe, "an NVLink has too many bit errors");
		probe_detail(probe, "ratio %.0e, limit %.0e", links->bit_error_ratio,
			     BIT_ERROR_RATIO_LIMIT);
	} else if (links->has_symbol_errors) {
		probe_warn(probe, "an NVLink had errors that it could not correct");
	}
}

/* A model may have links that it never uses, so only fewer than before or than a twin fails. */
static void judge_c2c(struct probe *probe, const struct gpus *gpus, const struct gpu *gpu)
{
	const char *key = gpu_key(gpu, "c2c links");
	const struct gpu_c2c *c2c = &gpu->c2c;
	uint64_t most = number_or(probe_recall_unless_cleared(probe, key), 0);

	if (!c2c->links)
		return;
	FOR_EACH_TWIN(twin, gpus, gpu)
		most = MAX(most, twin->c2c.active);
	if (!most)
		return; /* the GPU is beside another kind of CPU */
	probe_remember(probe, key, "%" PRIu64, most);
	if (c2c->active < c2c->links)
		probe_report(probe, c2c->active < most ? STATUS_FAIL : STATUS_WARN,
			     "%" PRIu64 " of %" PRIu64 " C2C links to the CPU active", c2c->active,
			     c2c->links);
	if (gpu_count(probe, gpu, "c2c_errors_total", c2c->errors).in_window > C2C_ERRORS_TO_WARN)
		probe_warn(probe, "many errors on its C2C links to the CPU");
}

void gpu_links_judge(struct probe *probe, struct inventory *inventory, const struct gpus *gpus,
		     const struct gpu *gpu)
{
	judge_c2c(probe, gpus, gpu);
	if (!gpu->links.hidden)
		judge_count(probe, inventory, gpus, gpu);
	if (gpu->links.is_xgmi)
		judge_xgmi_errors(probe, gpu);
	else if (!gpu->links.hidden)
		judge_nvlink_errors(probe, gpu);
}

void gpu_links_count(struct inventory *inventory, const struct gpus *gpus)
{
	bool are_known =
		!gpus_lack_peers(gpus) && !section_has(inventory->probe->options, "nvlinks");
	uint64_t links = 0;

	FOR_EACH(gpu, gpus)
		are_known &= !gpu->links.hidden && !gpu->incomplete;
	FOR_EACH(entry, &inventory->now)
		if (text_after(entry->name, LINKS_KEY))
			links += (uint64_t)number_or(entry->value, 0);
	if (are_known)
		inventory_count(inventory, "GPU links", links);
}
