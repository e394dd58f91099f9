/* The gpu kind: its options, the number of GPUs and their driver, and what init writes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "gpu.h"
#include "nodevet/check/check.h"
#include "nodevet/check/expect.h"
#include "nodevet/system/gpu_reset.h"
#include "nodevet/util/version.h"
#include "xid.h"

static const struct option_spec options[] = {
	{"count", OPTION_COUNT,
	 "the number of GPUs; by default the most ever seen, and at least one", .positive = true},
	{"driver", OPTION_VERSION_RULE, "the driver's version must meet one of these",
	 .list = true},
	{"ecc", OPTION_BOOL, "ECC must be turned on", "false"},
	{"max_corrected", OPTION_COUNT,
	 "the most corrected ECC errors of a GPU in an hour; over a tenth warns", "1M"},
	{"max_retired_pages", OPTION_COUNT,
	 "the most retired pages of a GPU; by default 60 for NVIDIA"},
	{"pcie_width", OPTION_COUNT, "the fewest lanes; by default what GPU and slot allow",
	 .positive = true},
	{"pcie_speed", OPTION_NUMBER,
	 "the lowest speed of a busy GPU's link in GT/s; by default what its model reaches here"},
	{"nvlinks", OPTION_COUNT,
	 "active NVLinks or xGMI links on each GPU; by default the most that its model has had "
	 "here"},
	{"boot_grace", OPTION_DURATION,
	 "until this uptime, NVLinks that are still training do not fail", "5m"},
	{"max_slowdown", OPTION_DURATION,
	 "a hardware slowdown or slow link fails once it adds up to this within four times as long",
	 "5m"},
	{"leftovers", OPTION_CHOICE, "what to do if a process holds a GPU while no job runs",
	 "warn", .choices = "fail|warn|ignore"},
	{"allow_processes", OPTION_PATTERN, "names of processes that may always hold a GPU",
	 "nvidia-cuda-mps*,nv-hostengine,nvvs", .list = true},
	{"xids", OPTION_BOOL, "look for Xids and the drivers' other errors in the kernel's log",
	 "true"},
	{"fatal_xids", OPTION_COUNT,
	 "Xids that fail until a reboot or `nodevet clear`; others warn",
	 "46,48,54,62,64,74,79,95,110,119,120,136,140,143,144,145,146,147,148,149,150,151,154,155,"
	 "156,158,167,169,173,175,182",
	 .list = true},
	{"ignore_xids", OPTION_COUNT,
	 "Xids that neither fail nor warn, as well as 13, 31, 43 and 45", .list = true},
	{"xid_window", OPTION_DURATION, "how long an Xid warns, and how far back a first run looks",
	 "2h", .positive = true},
	{"nvml_every", OPTION_DURATION,
	 "how often to ask NVIDIA's library while all is well; every run reads the kernel's log "
	 "and "
	 "the bus",
	 "10m"},
	{"timeout", OPTION_DURATION,
	 "how long it may take; the driver starts slowly without persistence mode", "30s",
	 .positive = true},
	{0},
};

static int validate(const char *title, const struct section *section, struct error *error)
{
	uint64_t xid;

	(void)title;
	FOR_EACH_STRING(listed, section_list(section, "fatal_xids"))
		if (units_parse_count(listed, &xid, error) == 0 && xid_is_from_application(xid))
			return error_set(error,
					 "fatal_xids: any job can cause Xid %" PRIu64
					 ", and so could drain every node",
					 xid);
	return 0;
}

/* A GPU that is passed through to a virtual machine does not count as lost. */
static void judge_count(struct probe *probe, struct inventory *inventory, const struct gpus *gpus)
{
	size_t old = number_or(probe_recall_unless_cleared(probe, "most"), 0); /* from 0.1.0 */
	size_t found = gpus->count + gpus->passed_through;
	uint64_t most = inventory_max(inventory, "gpus", MAX(old, found));
	uint64_t wanted = section_count(probe->options, "count");
	bool rest_is_lent = gpus->count < wanted && wanted <= found && found >= most;

	probe_measure(probe, "gpus", NULL, (double)gpus->count);
	if (!found) {
		probe_fail(probe, "no GPU found");
	} else if (wanted && gpus->count != wanted && !rest_is_lent) {
		probe_fail(probe, "found %zu, wanted %" PRIu64, gpus->count, wanted);
	} else if (!wanted && found < most) {
		probe_fail(probe, "found %zu, had %" PRIu64, found, most);
		inventory_hint_clear(inventory);
	} else if (!gpus->count) {
		probe_ok(probe, "%zu passed through to virtual machines", found);
	}
	if (!wanted)
		inventory_count(inventory, "GPUs", most);
}

static void judge_gpus(struct probe *probe, const struct gpus *gpus)
{
	struct inventory inventory;
	struct strings models = {0};

	FOR_EACH(gpu, gpus)
		strings_add(&models, SYSFS(PCI_DEVICES "/%s/device", gpu->address));
	inventory_open(&inventory, probe, "gpu");
	inventory_note_models(&inventory, &models);
	strings_free(&models);
	FOR_EACH(gpu, gpus)
		gpu_judge(probe, &inventory, gpus, gpu);
	judge_count(probe, &inventory, gpus);
	inventory_keep_unseen(&inventory);
	gpu_links_count(&inventory, gpus);
	inventory_close(&inventory);
}

/* Checks the last GPU's driver, which is NVIDIA's on a node that has both vendors. */
static void judge_driver(struct probe *probe, const struct gpus *gpus)
{
	const struct gpu *gpu = &gpus->items[gpus->count - 1];
	const struct strings *rules = section_list(probe->options, "driver");

	if (*gpu->driver)
		probe_fact(probe, "driver", "%s", gpu->driver);
	if (rules->count && (!*gpu->driver || !version_meets(gpu->driver, rules)))
		expect_fail(probe, "driver", "driver",
			    *gpu->driver ? gpu->driver : "of no stated version");
	probe_ok(probe, "%zu x %s%s%s", gpus->count, gpu->model, *gpu->driver ? ", driver " : "",
		 gpu->driver);
}

static void judge_node(struct probe *probe, const struct bus *bus)
{
	struct driver_log log = driver_log_judge(probe);
	struct gpus gpus = {0};

	/* After a fatal error the driver may hang, and "timed out" would hide the real reason. */
	if (log.fatal)
		return;

	uint64_t fingerprint = bus_fingerprint(bus);
	if (log.is_quiet && nvml_may_rest(probe, bus, fingerprint)) {
		imex_judge(probe);
		probe_repeat_pass(probe);
		return;
	}
	bus_read_gpus(probe, bus, &gpus);
	FOR_EACH(gpu, &gpus)
		if (gpu->links.is_xgmi && log.may_read_xgmi_errors)
			amd_read_xgmi_errors(gpu);
	judge_gpus(probe, &gpus);
	if (gpus.count)
		judge_driver(probe, &gpus);
	if (gpus.count && bus->nvidia.count) {
		imex_judge(probe);
		nvml_note_pass(probe, fingerprint);
	}
	free(gpus.items);
}

static void observe(struct probe *probe)
{
	struct bus bus = {0};
	struct error error;

	if (bus_scan(&bus, &error) < 0)
		probe_unknown(probe, "%s", error.text);
	else
		judge_node(probe, &bus);
	gpu_reset_excuse(probe);

	/* A driver may yet load, but it cannot add a GPU to the bus. */
	size_t on_bus = bus.nvidia.count + bus.amd.count + bus.intel.count + bus.passed_through;
	if (on_bus && on_bus < section_count(probe->options, "count"))
		probe_mark_permanent(probe);
	bus_free(&bus);
}

/* Returns the number of NVLinks that every GPU should have, or 0 if no one number fits. */
static uint64_t suggest_nvlinks(struct draft *draft, const struct gpus *gpus)
{
	uint64_t common = 0;
	bool fits = true;

	if (gpus_lack_peers(gpus))
		return 0;
	FOR_EACH(gpu, gpus) {
		uint64_t expected = gpu->unusable ? common : gpu_expected_links(gpus, gpu);

		if (!gpu->unusable && gpu->links.active.value < expected)
			draft_comment(draft, "gpu: %sonly %" PRIu64 " of %" PRIu64 " links active",
				      gpu->label, gpu->links.active.value, expected);
		fits &= gpu->unusable ||
			(expected && !gpu->links.is_xgmi && (!common || expected == common));
		common = expected;
	}
	return fits ? common : 0;
}

/* The section describes the node as it should be, so a faulty GPU is counted like its twins. */
static void suggest(struct draft *draft)
{
	struct probe probe = {.recalled = &(struct pairs){0}};
	struct bus bus = {0};
	struct gpus gpus = {0};
	bool ecc = true;
	struct error ignored;

	bus_scan(&bus, &ignored);
	bus_read_gpus(&probe, &bus, &gpus);
	if (probe.finding.status > STATUS_WARN)
		draft_comment(draft, "gpu: %s", buffer_text(&probe.finding.summary));
	FOR_EACH(gpu, &gpus)
		ecc &= gpu->unusable || gpu_twins_have_ecc(&gpus, gpu);
	if (gpus.count) {
		uint64_t nvlinks = suggest_nvlinks(draft, &gpus);

		draft_begin(draft, "gpu", NULL);
		draft_option(draft, "count", "%zu", gpus.count + gpus.driverless);
		if (ecc)
			draft_option(draft, "ecc", "true");
		if (nvlinks)
			draft_option(draft, "nvlinks", "%" PRIu64, nvlinks);
		draft_end(draft);
	}
	finding_free(&probe.finding);
	free(gpus.items);
	bus_free(&bus);
}

const struct check_kind gpu_kind = {
	.name = "gpu",
	.help = "NVIDIA, AMD and Intel GPUs: count, memory errors, links, slowdown, driver and "
		"Xids",
	.description =
		"There must be at least one GPU, and each GPU on the bus must have its driver. A "
		"GPU fails if it is lost, has an uncorrected error or bad memory that is not yet "
		"retired, is often slowed by its hardware, or has fewer or slower links than it "
		"had or than the other GPUs of its model. A fatal Xid or NVSwitch error fails "
		"until a reboot or `nodevet clear`. Xids that a job can cause never fail.",
	.options = options,
	.validate = validate,
	.observe = observe,
	.reads_kernel_drivers = true,
	.suggest = suggest,
	.always_suggested = true,
};
