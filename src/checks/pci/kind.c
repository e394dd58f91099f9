/* The pci kind: devices that must be there, the width and speed of links, and AER errors. */
#include <inttypes.h>
#include <stdlib.h>

#include "devices.h"
#include "nodevet/check/check.h"
#include "nodevet/check/inventory.h"
#include "nodevet/system/gpu_reset.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"

/* Azure takes a virtual function away for about a minute when it services the host. */
#define WITHDRAWN_MS (15 * MINUTE_MS)

#define FABRIC_LANES 16
#define AMAZON_EBS "1d0f:8061" /* a network volume, which comes and goes */

static const struct option_spec options[] = {
	{"count", OPTION_COUNT, "how many devices must match; by default one or more",
	 .positive = true},
	{"width", OPTION_COUNT, "the fewest lanes; by default what both ends allow",
	 .positive = true},
	{"speed", OPTION_NUMBER,
	 "the lowest speed in GT/s, such as 32; by default what both ends allow, except for a GPU"},
	{"ignore_links", OPTION_PATTERN, "ids or addresses of devices whose links are not checked",
	 .list = true},
	{"aer", OPTION_BOOL, "check the errors that the kernel counts for each device", "true"},
	{"max_corrected", OPTION_COUNT,
	 "the most corrected errors of a device in an hour; over a tenth warns", "6000"},
	{"max_nonfatal", OPTION_COUNT,
	 "the most non-fatal uncorrected errors of a device in an hour", "0"},
	{0},
};

static int validate(const char *title, const struct section *section, struct error *error)
{
	FOR_EACH_STRING(typed, section_list(section, "ignore_links"))
		if (device_validate(typed, error) < 0)
			return error_prefix(error, "ignore_links");
	if (title)
		return device_validate(title, error);
	if (section_has(section, "count") || section_has(section, "width") ||
	    section_has(section, "speed"))
		return error_set(error,
				 "count, width and speed need a title, such as \"10de:2330\"");
	return 0;
}

static void select_devices(const char *title, const struct strings *all, struct strings *selected)
{
	FOR_EACH_STRING(address, all)
		if (!title || (device_matches(title, address) && !pci_is_virtual_function(address)))
			strings_add(selected, address);
}

bool device_may_be_withdrawn(const char *address)
{
	return pci_has_virtual_function_id(address) &&
	       pci_read_id(address, "class") == PCI_CLASS_ETHERNET;
}

/* Returns how many virtual functions have just gone.  The memory holds "MOST WHEN_LAST_SEEN". */
static size_t count_withdrawn(struct probe *probe, const struct strings *devices)
{
	const char *recalled = probe_recall(probe, "virtual functions");
	int64_t now_ms = clock_now_ms();
	size_t present = 0;
	char *rest;
	size_t most = strtoul(recalled ? recalled : "", &rest, 10);
	int64_t seen_ms = strtoll(rest, NULL, 10);

	FOR_EACH_STRING(address, devices)
		present += device_may_be_withdrawn(address);
	if (present >= most || now_ms - seen_ms >= WITHDRAWN_MS) {
		most = present;
		seen_ms = now_ms;
	}
	if (most)
		probe_remember(probe, "virtual functions", "%zu %" PRId64, most, seen_ms);
	return most - present;
}

static void judge_count(struct probe *probe, const struct strings *devices)
{
	uint64_t wanted = section_count(probe->options, "count");
	uint64_t least = wanted ? wanted : 1;
	size_t withdrawn = probe->title ? count_withdrawn(probe, devices) : 0;

	if (!devices->count && !probe->title) {
		probe_warn(probe, "no PCI bus to look at");
	} else if (devices->count < least && devices->count + withdrawn >= least) {
		probe_warn(probe, "the host has taken a virtual function away");
	} else if (!devices->count) {
		probe_fail(probe, "no such device");
	} else if (wanted && devices->count != wanted) {
		char *addresses = strings_join(devices, ", ");

		probe_fail(probe, "found %zu, wanted %" PRIu64, devices->count, wanted);
		probe_detail(probe, "at %s", addresses);
		free(addresses);
	}
	probe_mark_permanent(probe);
	probe_measure(probe, "devices", NULL, (double)devices->count);
}

static size_t count_physical(const struct strings *devices)
{
	size_t count = 0;

	FOR_EACH_STRING(address, devices)
		count += !pci_is_virtual_function(address);
	return count;
}

/* Returns true if only GPUs have failed. */
static bool judge_devices(struct probe *probe, const struct strings *devices)
{
	struct strings ports = {0};
	struct inventory inventory;
	bool gpu_failed = false;
	bool other_failed = probe->finding.status == STATUS_FAIL;

	inventory_open(&inventory, probe, "pci");
	FOR_EACH_STRING(address, devices) {
		enum status link = STATUS_OK;
		char port[PCI_NAME_SIZE];
		bool linked = pci_find_port(address, port);

		/* The functions of one card, virtual ones too, share its link. */
		bool first = !linked || !strings_contain(&ports, port);

		if (first && (linked || probe->title))
			link = pcie_link_judge(probe, address, port);
		bool failed = aer_judge(probe, address) || link == STATUS_FAIL;

		if (failed && pci_class_is_gpu(pci_read_id(address, "class")))
			gpu_failed = true;
		else if (failed)
			other_failed = true;
		if (failed || link != STATUS_UNKNOWN || !linked)
			inventory_note(&inventory, address, failed);
		if (first && linked) {
			strings_add(&ports, port);
			if (probe->title && !strings_contain(devices, port))
				inventory_note(&inventory, port, aer_judge(probe, port));
		}
	}
	inventory_report_vanished_among(&inventory, devices->count);
	if (inventory.is_diskless)
		inventory_count_if_failed(&inventory, "PCI devices", count_physical(devices), 0);
	inventory_close(&inventory);
	strings_free(&ports);
	return gpu_failed && !other_failed;
}

static void observe(struct probe *probe)
{
	struct strings all = {0};
	struct strings devices = {0};
	struct error error;

	if (pci_list(&all, &error) < 0) {
		probe_unknown(probe, "%s", error.text);
	} else {
		select_devices(probe->title, &all, &devices);
		judge_count(probe, &devices);
		if (judge_devices(probe, &devices))
			gpu_reset_excuse(probe);
		probe_ok(probe, "%zu device%s", devices.count, text_plural(devices.count));
	}
	strings_free(&all);
	strings_free(&devices);
}

/* True for cards that jobs need.  If one went missing, nothing else would notice. */
static bool is_worth_counting(const char *address)
{
	unsigned class = pci_read_id(address, "class");
	unsigned vendor = pci_read_id(address, "vendor");

	if (pci_is_virtual_function(address) || pci_has_virtual_function_id(address) ||
	    pci_is_nvswitch_bridge(address) || device_matches(AMAZON_EBS, address))
		return false;
	if (class == PCI_CLASS_ETHERNET) /* a RoCE card, and not a chip on the board */
		return vendor == PCI_VENDOR_MELLANOX &&
		       pci_link_best(address).width >= FABRIC_LANES;
	if (class == PCI_CLASS_OTHER_BRIDGE) /* an NVSwitch */
		return vendor == PCI_VENDOR_NVIDIA;
	return class == PCI_CLASS_NVME || class == PCI_CLASS_INFINIBAND ||
	       (pci_class_is_gpu(class) && class != PCI_CLASS_VGA);
}

/*
 * The section with no title checks every device's errors, so the others turn `aer` off.  A reduced
 * link may be by design, but not if other cards of the model do better.
 */
static void suggest_section(struct draft *draft, const char *id, const struct strings *all)
{
	struct strings devices = {0};
	struct strings reduced = {0};

	select_devices(id, all, &devices);
	FOR_EACH_STRING(device, &devices)
		if (pcie_link_is_reduced(device) && !pcie_link_lags_its_like(device))
			strings_add(&reduced, device);

	draft_begin(draft, "pci", id);
	if (id) {
		draft_option(draft, "count", "%zu", devices.count);
		draft_option(draft, "aer", "false");
	}
	if (reduced.count) {
		draft_comment(draft, "Narrower or slower than both ends allow. Is that by design?");
		draft_list(draft, "ignore_links", &reduced);
	}
	draft_end(draft);
	strings_free(&devices);
	strings_free(&reduced);
}

static void suggest(struct draft *draft)
{
	struct strings all = {0};
	struct strings ids = {0};
	struct error ignored;

	pci_list(&all, &ignored);
	if (all.count)
		suggest_section(draft, NULL, &all);
	FOR_EACH_STRING(address, &all) {
		struct long_text id = device_id(address);

		if (is_worth_counting(address) && !strings_contain(&ids, id.text)) {
			strings_add(&ids, id.text);
			suggest_section(draft, id.text, &all);
		}
	}
	strings_free(&all);
	strings_free(&ids);
}

const struct check_kind pci_kind = {
	.name = "pci",
	.help = "PCI devices: that they are there, their links' width and speed, and AER errors",
	.description = "With no title, it checks every link and every device's errors. A link is "
		       "faulty if it is narrower or slower than both of its ends allow. So a x16 "
		       "card in a x8 slot passes, and so does an idle GPU. With a title, the "
		       "devices must also be present.",
	.title = TITLE_OPTIONAL,
	.title_help = "an id (10de:2330), an address (3b:00.0) or a pattern for either (15b3:*)",
	.options = options,
	.validate = validate,
	.observe = observe,
	.reads_kernel_drivers = true,
	.suggest = suggest,
};
