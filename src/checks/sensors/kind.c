/* The sensors kind: temperatures, fans and voltages, and CPUs that are throttled for heat. */
#include "nodevet/check/check.h"
#include "nodevet/util/file.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"
#include "sensors.h"

static const struct option_spec options[] = {
	{"max_temperature", OPTION_NUMBER,
	 "degrees Celsius above which a sensor fails; by default, its critical limit"},
	{"alarms", OPTION_CHOICE, "what to do if a chip raises an alarm", "fail",
	 .choices = "fail|warn"},
	{"ignore", OPTION_PATTERN, "drivers, chips or sensors that are not read", .list = true},
	{"max_throttled", OPTION_DURATION,
	 "how long a CPU may be throttled for heat each hour; warns above a tenth of that", "10m"},
	{"every", OPTION_DURATION, "how often it runs, since some chips are slow to read", "5m"},
	{"fail_after", OPTION_COUNT, "bad runs in a row before it fails, to ignore a spike", "2",
	 .positive = true},
	{0},
};

#ifdef HAVE_SENSORS_SENSORS_H
static int validate(const char *title, const struct section *section, struct error *error)
{
	if (title && section_sets(section, "max_throttled"))
		return error_set(error, "max_throttled belongs in the section with no title");
	return title ? pattern_validate(title, error) : 0;
}

static void observe(struct probe *probe)
{
	struct inventory inventory;
	struct input_counts counts = {0};

	inventory_open(&inventory, probe, "sensors");
	int inputs = chips_judge(probe, &inventory, &counts) < 0 ? -1 : (int)counts.judged;
	bool can_read_throttling = !probe->title && throttle_judge(probe);

	if (inputs >= 0) {
		inventory_report_vanished_among(&inventory, (size_t)inputs);
		inventory_count_if_failed(&inventory, "sensors", counts.reliable, counts.ignored);
	}
	inventory_keep_unseen(&inventory);
	inventory_close(&inventory);
	if (!inputs && probe->title)
		probe_fail(probe, "no such sensor gives a reading");
	else if (!inputs && !can_read_throttling)
		probe_warn(probe, "no sensor gives a reading");
	probe_ok(probe, "%d sensor%s", inputs, text_plural(inputs));
}

static void suggest(struct draft *draft)
{
	struct strings chips = {0};

	file_list(&chips, "/sys/class/hwmon");
	if (chips.count) {
		draft_begin(draft, "sensors", NULL);
		draft_end(draft);
	}
	strings_free(&chips);
}
#endif

const struct check_kind sensors_kind = {
	.name = "sensors",
	.help = "temperatures, fans and voltages, and thermal throttling of the CPUs",
	.description = "Fails if a CPU, drive or adapter is at its critical temperature or raises "
		       "an alarm. The board's monitoring chips have unconnected inputs and unset "
		       "limits, so they only warn unless a title names them.",
	.title = TITLE_OPTIONAL,
	.title_help = "a pattern for a driver (coretemp), a chip, or an input (nct6779-*/fan2)",
	.options = options,
#ifdef HAVE_SENSORS_SENSORS_H
	.validate = validate,
	.observe = observe,
	.reads_kernel_drivers = true,
	.suggest = suggest,
#else
	.missing_library = "libsensors",
#endif
};
