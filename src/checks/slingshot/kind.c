/* The slingshot kind: the link of each HPE Slingshot NIC (Cassini), as the cxi driver shows it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/check/check.h"
#include "nodevet/check/counters.h"
#include "nodevet/check/inventory.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"
#include "slingshot.h"

#define RESTART_TIMES 10 /* the driver keeps this many */
#define SLOWEST_MODEL_GBPS 200

static const struct option_spec options[] = {
	{"count", OPTION_COUNT, "how many NICs must match and be up; by default the most ever seen",
	 .positive = true},
	{"rate", OPTION_COUNT,
	 "the lowest rate in Gb/s; by default the best ever seen on this node", .positive = true},
	{"max_flaps", OPTION_COUNT,
	 "the most restarts of a link in an hour; in ten hours, twice as many and one more", "4"},
	{"max_corrected", OPTION_COUNT,
	 "the most corrected PCIe errors of a NIC in an hour; over a tenth warns", "6000"},
	{"max_uncorrected", OPTION_COUNT, "the most uncorrected PCIe errors of a NIC in an hour",
	 "0"},
	{"boot_grace", OPTION_DURATION,
	 "until this uptime, a link that is still starting does not fail", "3m"},
	{0},
};

/* Returns false for a file of Slingshot 200 that a later model lacks, or leaves without a value. */
static bool read_port_file(char *text, size_t size, const char *name, const char *file)
{
	if (file_read_value(text, size, DEVICE "port/%s", name, file) < 0 ||
	    text_after(text, "NOT IMPLEMENTED"))
		*text = '\0';
	return *text;
}

/* A virtual machine sees no physfn.  But only a physical function has more than `properties`. */
static bool is_virtual_function(const char *name)
{
	return access(TEXT(DEVICE "properties", name), F_OK) == 0 &&
	       access(TEXT(DEVICE "port", name), F_OK) < 0 &&
	       access(TEXT(DEVICE "link_restarts", name), F_OK) < 0;
}

/*
 * The host tells a virtual function of its link, which shows only as its interface's carrier.  That
 * cannot be read while the interface is not set up, and RDMA works without it.
 */
static void read_carrier(struct nic *nic)
{
	struct strings interfaces = {0};
	uint64_t carrier;

	file_list(&interfaces, DEVICE "net", nic->name);
	FOR_EACH_STRING(interface, &interfaces)
		if (!nic_is_down(nic) &&
		    file_read_number(&carrier, DEVICE "net/%s/carrier", nic->name, interface) == 0)
			text_copy(nic->link, sizeof(nic->link), carrier ? "up" : "down");
	strings_free(&interfaces);
}

/* Slingshot 200 names its medium, such as "optical", once a cable is plugged in. */
static enum cable read_cable(const char *name)
{
	return strcmp(SYSFS(DEVICE "port/media", name), "NA") == 0 ? CABLE_NONE : CABLE_PRESENT;
}

/* A speed is like BS_200G.  Slingshot 400 gives its link as 1 or 0, and its speed like ck400G. */
static void read_nic(struct nic *nic, const char *name)
{
	char text[32] = "";

	text_copy(nic->name, sizeof(nic->name), name);
	file_read_value(nic->model, sizeof(nic->model), DEVICE "device", name);
	nic->esm = -1;
	nic->is_virtual = is_virtual_function(name);
	if (nic->is_virtual) {
		read_carrier(nic);
		return;
	}
	if (read_port_file(nic->link, sizeof(nic->link), name, "link"))
		nic->cable = nic_is_up(nic) ? CABLE_PRESENT : read_cable(name);
	else if (file_read_value(text, sizeof(text), DEVICE "properties/link", name) == 0)
		text_copy(nic->link, sizeof(nic->link), strcmp(text, "1") == 0 ? "up" : "down");
	if (read_port_file(text, sizeof(text), name, "speed") ||
	    read_port_file(text, sizeof(text), name, "0/link/speed"))
		nic->gbps = strtoull(text + strcspn(text, "0123456789"), NULL, 10);
	if (file_read_value(text, sizeof(text), DEVICE "properties/current_esm_link_speed", name) ==
		    0 &&
	    (strcmp(text, "Disabled") == 0 || text_ends_with(text, "GT/s")))
		nic->esm = strtod(text, NULL);
}

/* On the host, virtual functions come and go with jobs, and share the link of their NIC. */
static int read_nics(struct nics *nics, const char *title)
{
	struct strings names = {0};
	bool failed = file_list(&names, NICS) < 0 && errno != ENOENT;

	FOR_EACH_STRING(name, &names)
		if ((!title || pattern_test(title, name)) &&
		    access(TEXT(DEVICE "physfn", name), F_OK) < 0)
			read_nic(ARRAY_APPEND(nics->items, nics->count), name);
	strings_free(&names);
	return failed ? -1 : 0;
}

#define rate_key(nic) TEXT("rate %s", (nic)->model)

/* Compares the NIC with the others of its model, and with the best that they have ever done. */
static void judge_speeds(struct probe *probe, const struct nic *nic, const struct nics *nics,
			 struct inventory *inventory)
{
	uint64_t wanted = section_count(probe->options, "rate");
	uint64_t best = 0;
	double best_esm = 0;

	FOR_EACH(other, nics) {
		if (strcmp(other->model, nic->model) == 0) {
			best = MAX(best, other->gbps);
			best_esm = MAX(best_esm, other->esm);
		}
	}
	best = inventory_max(inventory, rate_key(nic), best);
	if (nic->gbps && nic->gbps < (wanted ? wanted : best))
		probe_fail(probe, "%s: link at %" PRIu64 " Gb/s, wanted %" PRIu64, nic->name,
			   nic->gbps, wanted ? wanted : best);
	else if (nic->gbps && !wanted && nic->gbps < SLOWEST_MODEL_GBPS)
		probe_warn(probe, "%s: link at only %" PRIu64 " Gb/s", nic->name, nic->gbps);
	if (nic->esm >= 0 && nic->esm < best_esm)
		probe_fail(probe, "%s: PCIe link below the %g GT/s (ESM) of the other NICs",
			   nic->name, best_esm);
}

/* The limits are those of HPE's cxi_healthcheck.  The driver's times are seconds since 1970. */
static void judge_flaps(struct probe *probe, const char *name, int64_t cleared_s)
{
	int64_t now_s = clock_wall_ms() / SECOND_MS;
	uint64_t limit = section_count(probe->options, "max_flaps");
	uint64_t in_hour = 0;
	uint64_t in_ten_hours = 0;

	for (int i = 0; i < RESTART_TIMES; i++) {
		uint64_t time_s;

		if (file_read_number(&time_s, DEVICE "link_restarts/time_%d", name, i) < 0 ||
		    time_s <= (uint64_t)cleared_s || time_s > (uint64_t)now_s + 1)
			continue;
		int64_t age_ms = (now_s - (int64_t)time_s) * SECOND_MS;
		in_hour += age_ms < HOUR_MS;
		in_ten_hours += age_ms < 10 * HOUR_MS;
	}
	bool fails = in_hour > limit || in_ten_hours / 2 > limit;

	probe_measure(probe, "link_restarts_last_hour", name, (double)in_hour);
	if (!fails && in_hour < 2)
		return;
	probe_report(probe, fails ? STATUS_FAIL : STATUS_WARN, "%s: the link flaps", name);
	probe_detail(probe, "%" PRIu64 " restarts in an hour, %" PRIu64 " in ten hours", in_hour,
		     in_ten_hours);
}

/*
 * Judges the errors that the NIC counts itself, even where the BIOS hides them from the kernel.
 * Returns true if the first run finds some, whose age is not known.
 */
static bool judge_pcie_errors(struct probe *probe, const char *name, const char *file,
			      const char *severity)
{
	struct counter counter = {TEXT("%s %s", name, severity)};

	counter.unread = file_read_number(&counter.value, DEVICE "properties/%s", name, file) < 0;
	if (!counter.unread)
		probe_measure(probe, TEXT("%s_errors_total", severity), name,
			      (double)counter.value);

	struct counter_change change = counter_update(probe, &counter);
	counter_report(probe, change, section_count(probe->options, TEXT("max_%s", severity)),
		       "the last hour", TEXT("%s: %s PCIe errors", name, severity));
	return change.baseline && !counter.unread && counter.value;
}

static void judge_nic(struct probe *probe, const struct nic *nic, const struct nics *nics,
		      struct inventory *inventory)
{
	if (nic->is_virtual)
		return;
	if (!*nic->link)
		probe_unknown(probe, "%s: cannot read the state of its link", nic->name);
	else if (nic_is_up(nic))
		judge_speeds(probe, nic, nics, inventory);
	judge_pcie_errors(probe, nic->name, "pcie_corr_err", "corrected");
	bool has_old = judge_pcie_errors(probe, nic->name, "pcie_uncorr_err", "uncorrected");
	if (probe_sticky(probe, TEXT("%s old errors", nic->name), has_old))
		probe_warn(probe, "%s: uncorrected PCIe errors earlier in this boot", nic->name);
}

static void judge_count(struct probe *probe, size_t found, struct inventory *inventory)
{
	uint64_t wanted = section_count(probe->options, "count");
	uint64_t most = inventory_max(inventory, "NICs", found);

	if (wanted && found != wanted) {
		probe_not_started(probe, TEXT("found %zu NIC%s, wanted %" PRIu64, found,
					      text_plural(found), wanted));
	} else if (!found) {
		probe_not_started(probe, "no NIC in " NICS);
	} else if (!wanted && found < most) {
		probe_not_started(probe, TEXT("found %zu NIC%s, had %" PRIu64, found,
					      text_plural(found), most));
		inventory_hint_clear(inventory);
	}
	if (!wanted)
		inventory_count(inventory, "Slingshot NICs", most);
}

static void count_speed(struct inventory *inventory, const struct nics *nics)
{
	uint64_t speed = 0;
	uint64_t lost = 0;

	FOR_EACH(nic, nics) {
		uint64_t best = (uint64_t)number_or(pairs_get(&inventory->now, rate_key(nic)), 0);

		if (!nic_is_up(nic) || !nic->gbps)
			continue;
		speed += nic->gbps;
		lost += best - MIN(best, nic->gbps);
	}
	inventory_count_if_slowed(inventory, "Gb/s of Slingshot", speed, lost);
}

/* Returns the time of the last `nodevet clear`, which makes earlier flaps not count. */
static int64_t time_of_clear(struct probe *probe)
{
	int64_t time_s = probe->cleared ? clock_wall_ms() / SECOND_MS
					: number_or(probe_recall(probe, "cleared"), 0);

	if (time_s)
		probe_remember(probe, "cleared", "%" PRId64, time_s);
	return time_s;
}

static void observe(struct probe *probe)
{
	int64_t cleared_s = time_of_clear(probe);
	struct inventory inventory;
	struct nics nics = {0};

	if (read_nics(&nics, probe->title) < 0) {
		probe_unknown(probe, "cannot list " NICS);
		free(nics.items);
		return;
	}
	inventory_open(&inventory, probe, "slingshot");
	judge_count(probe, nics.count, &inventory);
	nics_judge_links(probe, &nics, &inventory);
	FOR_EACH(nic, &nics) {
		judge_nic(probe, nic, &nics, &inventory);
		judge_flaps(probe, nic->name, cleared_s);
	}
	inventory_keep_unseen(&inventory);
	if (!section_has(probe->options, "rate"))
		count_speed(&inventory, &nics);
	inventory_close(&inventory);
	if (nics.count && nics.items->is_virtual)
		probe_ok(probe, "%zu virtual function%s", nics.count, text_plural(nics.count));

	size_t up = nics_count(&nics, nic_is_up);
	probe_ok(probe, "%zu link%s up", up, text_plural(up));
	free(nics.items);
}

static void suggest(struct draft *draft)
{
	struct nics nics = {0};

	read_nics(&nics, NULL);
	if (nics.count) {
		draft_begin(draft, "slingshot", NULL);
		if (!nics_count(&nics, nic_is_down)) /* a count would need that link too */
			draft_option(draft, "count", "%zu", nics.count);
		draft_end(draft);
	}
	free(nics.items);
}

static int validate(const char *title, const struct section *section, struct error *error)
{
	(void)section;
	if (title && text_after(title, "hsn"))
		return error_set(error, "name the NIC, such as \"cxi0\", and not its interface");
	return title ? pattern_validate(title, error) : 0;
}

const struct check_kind slingshot_kind = {
	.name = "slingshot",
	.help = "HPE Slingshot NICs: their links, rates, flaps and PCIe errors",
	.description =
		"Fails if a NIC is missing or has new uncorrected PCIe errors, or if its link is "
		"down, flaps, or is slower than the others. With no title or count, it skips a "
		"NIC that has no cable and has never been up. A virtual function is checked only "
		"in "
		"a virtual machine.",
	.title = TITLE_OPTIONAL,
	.title_help = "a pattern for the NIC, such as cxi[01]; by default every NIC",
	.options = options,
	.validate = validate,
	.observe = observe,
	.reads_kernel_drivers = true,
	.suggest = suggest,
};
