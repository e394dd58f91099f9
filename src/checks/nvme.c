/* The nvme kind: checks that the local drives are present and live, and reads their SMART logs. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/nvme_ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "nodevet/check/check.h"
#include "nodevet/check/counters.h"
#include "nodevet/check/inventory.h"
#include "nodevet/system/pci.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"

#define CONTROLLERS "/sys/class/nvme"
#define GET_LOG_PAGE 0x02
#define LOG_SMART 0x02
#define ALL_NAMESPACES UINT32_MAX
#define WARNING_SPARE 0x01
#define WARNING_RELIABILITY 0x04
#define SPARE_MARGIN 10

static const struct option_spec options[] = {
	{"count", OPTION_COUNT, "how many drives must match; by default the most ever seen",
	 .positive = true},
	{"warn_wear", OPTION_PERCENT, "the share of its rated life at which a drive warns", "90%"},
	{"max_wear", OPTION_PERCENT, "the share above which it fails; by default wear only warns"},
	{"max_media_errors", OPTION_COUNT,
	 "the most new media errors of a drive in a day; over a tenth warns", "9"},
	{0},
};

/* The SMART / Health Information log of the NVMe specification.  Numbers are little-endian. */
struct smart_log {
	uint8_t critical_warning;
	uint16_t kelvin;
	uint8_t spare_percent;
	uint8_t spare_threshold;
	uint8_t used_percent;
	uint8_t unread[154];
	uint64_t media_errors; /* the lower half */
	uint8_t more_unread[344];
} __attribute__((packed));

_Static_assert(sizeof(struct smart_log) == 512, "the log has 512 bytes");

/* The bits of critical_warning, from the lowest. */
static const struct {
	enum status status;
	const char *words;
} warnings[] = {
	{STATUS_FAIL, "spare blocks are running out"},
	{STATUS_WARN, "temperature is past the drive's limit"},
	{STATUS_FAIL, "reliability is degraded"},
	{STATUS_FAIL, "the drive has become read-only"},
	{STATUS_FAIL, "power-loss protection has failed"},
	{STATUS_WARN, "its persistent memory region is unreliable"},
};

struct drive {
	const char *name;
	char address[64];
	char serial[64];
};

/* The command has no time-out, since the kernel would reset a drive that exceeded it. */
static int read_smart_log(const char *name, struct smart_log *log)
{
	struct nvme_admin_cmd command = {
		.opcode = GET_LOG_PAGE,
		.nsid = ALL_NAMESPACES,
		.addr = (uintptr_t)log,
		.data_len = sizeof(*log),
		.cdw10 = (sizeof(*log) / 4 - 1) << 16 | LOG_SMART,
	};
	int fd = open(TEXT("/dev/%s", name), O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	int status = ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command);
	int cause = status > 0 ? EIO : errno;
	close(fd);
	errno = cause;
	return status ? -1 : 0;
}

static void judge_warnings(struct probe *probe, const char *name, const struct smart_log *log)
{
	unsigned bits = log->critical_warning;
	bool has_spare = log->spare_threshold && log->spare_threshold <= 100;
	bool has_few_spares = has_spare && log->spare_percent < 100 &&
			      log->spare_percent < log->spare_threshold + SPARE_MARGIN;

	if (has_spare && log->spare_percent < log->spare_threshold)
		bits |= WARNING_SPARE;

	/* Some drives set this bit only because they have reached their rated life. */
	if (bits & WARNING_RELIABILITY && log->used_percent >= 100 && !log->media_errors &&
	    !has_few_spares)
		bits &= ~WARNING_RELIABILITY;
	for (size_t i = 0; i < COUNT_OF(warnings); i++)
		if (bits & 1U << i)
			probe_report(probe, warnings[i].status, "%s", warnings[i].words);
	if (bits >> COUNT_OF(warnings))
		probe_warn(probe, "critical warning %#x", bits);
	if (has_few_spares) {
		probe_warn(probe, "few spare blocks");
		probe_detail(probe, "%u%% left, limit %u%%", log->spare_percent,
			     log->spare_threshold);
	}
	if (has_spare)
		probe_measure(probe, "spare_ratio", name, log->spare_percent / 100.0);
}

static void judge_wear(struct probe *probe, const char *name, unsigned used_percent)
{
	bool worn_out = section_has(probe->options, "max_wear") &&
			used_percent > section_percent(probe->options, "max_wear");

	probe_measure(probe, "wear_ratio", name, used_percent / 100.0);
	if (!worn_out && used_percent < section_percent(probe->options, "warn_wear"))
		return;
	probe_report(probe, worn_out ? STATUS_FAIL : STATUS_WARN, "worn");
	probe_detail(probe, "%u%% of its rated life used", used_percent);
}

/* Reads the SMART log.  Returns false, after reporting why, if it cannot. */
static bool ask_drive(struct probe *probe, const char *name, struct smart_log *log)
{
	char state[32];

	if (file_read_value(state, sizeof(state), CONTROLLERS "/%s/state", name) < 0)
		probe_unknown(probe, "cannot read its state: %m");
	else if (strcmp(state, "dead") == 0)
		probe_fail(probe, "the controller is dead");
	else if (strcmp(state, "live") != 0)
		probe_unknown(probe, "the controller is %s", state);
	else if (read_smart_log(name, log) == 0)
		return true;
	else if (errno == EACCES && geteuid() != 0)
		probe_warn(probe, "the SMART log needs root");
	else
		probe_unknown(probe, "cannot read the SMART log: %m");
	return false;
}

static void judge_drive(struct probe *probe, struct drive *drive)
{
	const char *name = drive->name;
	struct smart_log log = {0};

	file_read_value(drive->serial, sizeof(drive->serial), CONTROLLERS "/%s/serial", name);
	probe->prefix = TEXT("%s (serial %s): ", name, text_trim(drive->serial));
	bool answered = ask_drive(probe, name, &log);
	uint64_t errors = le64toh(log.media_errors);

	/* The count is for the drive's whole life, so it is kept by serial number. */
	struct counter media = {TEXT("media %s %s", drive->address, drive->serial), errors,
				.window_ms = DAY_MS, .unread = !answered};

	if (answered) {
		judge_warnings(probe, name, &log);
		judge_wear(probe, name, log.used_percent);
		probe_mark_permanent(probe);
		if (log.kelvin)
			probe_measure(probe, "temperature_celsius", name,
				      le16toh(log.kelvin) - 273);
		probe_measure(probe, "media_errors_total", name, (double)errors);
	}
	counter_report(probe, counter_update(probe, &media),
		       section_count(probe->options, "max_media_errors"), "a day", "media errors");
	probe->prefix = NULL;
}

/* Returns 1 for a local drive that matches the title, 0 for any other, and -1 on an error. */
static int identify(const char *title, struct drive *drive)
{
	char text[64];

	if (file_read_value(text, sizeof(text), CONTROLLERS "/%s/transport", drive->name) < 0)
		return -1;
	if (strcmp(text, "pcie") != 0)
		return 0;
	if (file_read_value(drive->address, sizeof(drive->address), CONTROLLERS "/%s/address",
			    drive->name) < 0)
		return -1;
	if (!title)
		return 1;
	if (file_read_value(text, sizeof(text), CONTROLLERS "/%s/model", drive->name) < 0)
		return -1;
	if (*title == '!')
		return pattern_test(title, drive->name) && pattern_test(title, text);
	return pattern_test(title, drive->name) || pattern_test(title, text);
}

/* Amazon's network volumes look like drives, and may be attached or detached at any time. */
static bool is_network_volume(const char *name)
{
	return text_after(SYSFS(CONTROLLERS "/%s/serial", name), "vol");
}

/* Whether another driver has the drive, as for SPDK or a virtual machine.  That is not a fault. */
static bool has_other_driver(const char *address)
{
	struct long_text driver = pci_driver(address);

	return *driver.text && strcmp(driver.text, "nvme") != 0;
}

static size_t count_other_driver(const struct strings *known)
{
	struct strings addresses = {0};
	struct error ignored;
	size_t elsewhere = 0;

	pci_list(&addresses, &ignored);
	FOR_EACH_STRING(address, &addresses)
		elsewhere += pci_read_id(address, "class") == PCI_CLASS_NVME &&
			     !strings_contain(known, address) && has_other_driver(address);
	strings_free(&addresses);
	return elsewhere;
}

/*
 * Fails for each drive that the kernel has removed in this boot, as it does when one stops
 * answering.  Adds those drives to `addresses`.  Returns how many only have another driver.
 */
static size_t judge_losses(struct probe *probe, struct strings *addresses, bool all_read)
{
	const char *recalled = probe_recall_unless_cleared(probe, "drives");
	char *earlier = xstrdup(recalled ? recalled : "");
	size_t elsewhere = 0;

	for (char *cursor = earlier, *address; (address = strsep(&cursor, " "));) {
		if (!*address || strings_contain(addresses, address))
			continue;
		if (has_other_driver(address))
			elsewhere++;
		else if (all_read)
			probe_fail(probe, "the drive at %s is gone", address);
		strings_add(addresses, address);
	}
	char *all = strings_join(addresses, " ");
	probe_remember(probe, "drives", "%s", all);
	free(all);
	free(earlier);
	return elsewhere;
}

/*
 * Addresses can change at a reboot, so only the number of drives is compared across one.  When it
 * changes, the bus is searched for drives that have had another driver since boot.
 */
static void judge_number(struct probe *probe, const struct strings *addresses,
			 const struct strings *models)
{
	const char *number = TEXT("%zu", addresses->count);
	struct inventory inventory;

	inventory_open(&inventory, probe, "nvme");
	inventory_note_models(&inventory, models);

	const char *earlier = pairs_get(&inventory.earlier, "driven");

	if (!earlier || strcmp(earlier, number) != 0) {
		size_t found = addresses->count + count_other_driver(addresses);
		uint64_t most = inventory_max(&inventory, "with those lent", found);

		if (found < most) {
			probe_fail(probe, "found %zu, had %" PRIu64, found, most);
			inventory_hint_clear(&inventory);
		}
		pairs_set(&inventory.now, "driven", found < most ? "fewer" : number);
	}
	inventory_keep_unseen(&inventory);
	inventory_count(&inventory, "NVMe drives",
			(uint64_t)number_or(pairs_get(&inventory.now, "with those lent"), 0));
	inventory_close(&inventory);
}

static void observe(struct probe *probe)
{
	uint64_t wanted = section_count(probe->options, "count");
	struct strings names = {0};
	struct strings addresses = {0};
	struct strings models = {0};
	bool all_read = file_list(&names, CONTROLLERS) == 0 || errno == ENOENT;
	size_t found = 0;

	FOR_EACH_STRING(name, &names) {
		struct drive drive = {name};
		int matched = identify(probe->title, &drive);

		all_read &= matched >= 0;
		if (matched <= 0)
			continue;
		judge_drive(probe, &drive);
		found++;
		if (is_network_volume(name))
			continue;

		strings_add(&models, SYSFS(CONTROLLERS "/%s/model", name));
		strings_add(&addresses, drive.address);
	}
	size_t elsewhere = judge_losses(probe, &addresses, all_read);

	if (!all_read)
		probe_unknown(probe, "cannot read all of " CONTROLLERS);
	else if (wanted && (found > wanted || found + elsewhere < wanted))
		probe_fail(probe, "found %zu, wanted %" PRIu64, found, wanted);
	else if (!found && !addresses.count)
		probe_fail(probe, "no such drive");
	else if (!wanted)
		judge_number(probe, &addresses, &models);
	probe_ok(probe, "%zu drive%s", found, text_plural(found));
	strings_free(&names);
	strings_free(&addresses);
	strings_free(&models);
}

static void suggest(struct draft *draft)
{
	struct strings names = {0};
	bool may_change = false;
	size_t count = 0;

	file_list(&names, CONTROLLERS);
	FOR_EACH_STRING(name, &names) {
		count += identify(NULL, &(struct drive){name}) > 0;
		may_change |= is_network_volume(name);
	}
	if (count) {
		draft_begin(draft, "nvme", NULL);
		if (!may_change)
			draft_option(draft, "count", "%zu", count);
		draft_end(draft);
	}
	strings_free(&names);
}

static int validate(const char *title, const struct section *section, struct error *error)
{
	(void)section;
	if (title && text_after(title, "/dev/"))
		return error_set(error, "name the controller, such as \"nvme0\", and not a device");
	return title ? pattern_validate(title, error) : 0;
}

const struct check_kind nvme_kind = {
	.name = "nvme",
	.help = "NVMe drives: SMART critical warnings, spare blocks, wear and media errors",
	.description = "Fails if a drive is dead or missing, or has a critical warning other than "
		       "for temperature or mere wear. NVMe over Fabrics is not checked.",
	.title = TITLE_OPTIONAL,
	.title_help = "a pattern for the controller (nvme0) or its model; by default every drive",
	.options = options,
	.validate = validate,
	.observe = observe,
	.reads_kernel_drivers = true,
	.suggest = suggest,
};
