/*
 * Checks sensor chips through libsensors, so that the labels, scaling and `ignore` lines of
 * sensors.conf apply.  Limits and alarms that are not plausible are ignored.
 */
#include "sensors.h"

#ifdef HAVE_SENSORS_SENSORS_H
#include <math.h>
#include <sensors/sensors.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/check/counters.h"
#include "nodevet/check/ignore.h"
#include "nodevet/check/shared_library.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"

#if SENSORS_API_VERSION >= 0x500
#define SONAME "libsensors.so.5"
#else
#define SONAME "libsensors.so.4"
#endif

#define SENSORS_FUNCTIONS(NEEDED, OPTIONAL) \
	NEEDED(sensors_init) \
	NEEDED(sensors_cleanup) \
	NEEDED(sensors_get_detected_chips) \
	NEEDED(sensors_snprintf_chip_name) \
	NEEDED(sensors_get_features) \
	NEEDED(sensors_get_label) \
	NEEDED(sensors_get_subfeature) \
	NEEDED(sensors_get_value)
LIBRARY(lm, SONAME, SENSORS_FUNCTIONS)

/* An unconnected input reads -128 or 127.  A limit that was never set is 0, 127 or 65261. */
#define COLDEST_READING (-40)
#define HOTTEST_READING 126
#define LOWEST_LIMIT 40

/* A fault that begins this often in an hour, minutes apart, is no spike. */
#define RELAPSES_LIMIT 3

struct input {
	const sensors_chip_name *chip;
	const sensors_feature *feature;
	const char *chip_name;
	const char *name; /* CHIP/LABEL */
	double reading;
	const char *unit;
};

struct fault {
	enum status status; /* unknown: it gives no reading */
	const char *words;
	double limit; /* 0 if none is to be shown */
};

static const struct fault no_fault = {STATUS_OK};
static const struct fault no_reading = {STATUS_UNKNOWN, "gives no reading"};

/* Returns NAN, for which every comparison is false, if the value cannot be read. */
static double value(const struct input *input, sensors_subfeature_type type)
{
	const sensors_subfeature *part =
		lm.sensors_get_subfeature(input->chip, input->feature, type);
	double number;

	return part && lm.sensors_get_value(input->chip, part->number, &number) == 0 ? number : NAN;
}

#define VALUE(input, name) value(input, SENSORS_SUBFEATURE_##name)
#define RAISED(input, name) (VALUE(input, name) > 0)

static bool is_coretemp(const sensors_chip_name *chip)
{
	return strcmp(chip->prefix, "coretemp") == 0;
}

static bool is_bogus(double limit)
{
	return limit < LOWEST_LIMIT || limit > HOTTEST_READING;
}

static struct fault alarm_if(const struct probe *probe, bool raised)
{
	bool fails = section_is(probe->options, "alarms", "fail");

	return raised ? (struct fault){fails ? STATUS_FAIL : STATUS_WARN, "raises an alarm"}
		      : no_fault;
}

/* Passing the "high" limit is not a fault: for a CPU, it is where the fans reach full speed. */
static struct fault judge_temperature(struct probe *probe, struct input *input)
{
	double celsius = VALUE(input, TEMP_INPUT);
	double allowed = section_number(probe->options, "max_temperature");

	if (!(celsius >= COLDEST_READING && celsius <= HOTTEST_READING) ||
	    RAISED(input, TEMP_FAULT))
		return no_reading;
	input->reading = celsius;
	input->unit = "C";
	probe_measure(probe, "temperature_celsius", input->name, celsius);

	double critical = VALUE(input, TEMP_CRIT);
	if (!is_bogus(critical) && celsius >= critical)
		return (struct fault){STATUS_FAIL, "is critically hot", critical};
	if (allowed > 0 && celsius > allowed)
		return (struct fault){STATUS_FAIL, "is too hot", allowed};
	if (RAISED(input, TEMP_CRIT_ALARM) && !is_bogus(critical)) {
		if (is_coretemp(input->chip)) /* a log bit, which the driver never clears */
			return (struct fault){STATUS_WARN, "overheated earlier in this boot"};
		return alarm_if(probe, true);
	}
	return alarm_if(probe, (RAISED(input, TEMP_ALARM) || RAISED(input, TEMP_MAX_ALARM)) &&
				       !is_bogus(VALUE(input, TEMP_MAX)));
}

static struct fault judge_fan(struct probe *probe, struct input *input)
{
	double least = VALUE(input, FAN_MIN);

	input->reading = VALUE(input, FAN_INPUT);
	input->unit = "RPM";
	if (RAISED(input, FAN_FAULT))
		return (struct fault){STATUS_FAIL, "has failed"};
	if (isnan(input->reading))
		return no_reading;
	if (input->reading < least)
		return (struct fault){STATUS_FAIL, "is too slow", least};
	return alarm_if(probe, RAISED(input, FAN_ALARM) || RAISED(input, FAN_MIN_ALARM));
}

static struct fault judge_voltage(struct probe *probe, struct input *input)
{
	bool raised = RAISED(input, IN_ALARM) || RAISED(input, IN_MIN_ALARM) ||
		      RAISED(input, IN_MAX_ALARM) || RAISED(input, IN_LCRIT_ALARM) ||
		      RAISED(input, IN_CRIT_ALARM);

	/* Limits that were never set are both 0, and so the alarm is always on. */
	if (!raised || VALUE(input, IN_MIN) >= VALUE(input, IN_MAX))
		return no_fault;
	input->reading = VALUE(input, IN_INPUT);
	input->unit = "V";
	return alarm_if(probe, true);
}

static struct fault find_fault(struct probe *probe, struct input *input)
{
	switch (input->feature->type) {
	case SENSORS_FEATURE_TEMP:
		return judge_temperature(probe, input);
	case SENSORS_FEATURE_FAN:
		return judge_fan(probe, input);
	case SENSORS_FEATURE_IN:
		return judge_voltage(probe, input);
	case SENSORS_FEATURE_POWER: /* a power cap's alarm is harmless */
		return alarm_if(probe, RAISED(input, POWER_CRIT_ALARM));
	case SENSORS_FEATURE_CURR:
		return alarm_if(probe, RAISED(input, CURR_CRIT_ALARM));
	default: /* such as chassis intrusion */
		return (struct fault){STATUS_SKIP};
	}
}

/* A board's monitoring chip has unconnected inputs, and limits that the firmware may not set. */
static bool is_board_monitor(const sensors_chip_name *chip)
{
	return !is_coretemp(chip) &&
	       (chip->bus.type == SENSORS_BUS_TYPE_ISA || chip->bus.type == SENSORS_BUS_TYPE_I2C ||
		chip->bus.type == SENSORS_BUS_TYPE_SPI);
}

/*
 * One good reading makes fail_after start again, so a fault that comes and goes would never count.
 * This returns the last fault in place of a good reading, while it keeps coming back.
 */
static struct fault keep_if_recurring(struct probe *probe, const struct input *input,
				      struct fault fault)
{
	const char *starts_key = TEXT("%s starts", input->name);
	const char *words_key = TEXT("%s fault", input->name);
	const char *words = probe_recall(probe, words_key);
	const char *failing_key = TEXT("%s failing", input->name);
	bool fails = fault.status == STATUS_FAIL;
	struct tally starts;

	tally_recall(&starts, probe, starts_key, HOUR_MS);
	tally_add(&starts, fails && !probe_recall(probe, failing_key), 0);
	if (fails) {
		words = fault.words;
		probe_remember(probe, failing_key, "1");
	}
	if (!starts.count || !words)
		return fault;
	tally_remember(&starts, probe, starts_key);
	probe_remember(probe, words_key, "%s", words);

	/* A tally puts events that are close together in one slot. */
	if (fault.status != STATUS_OK || starts.count < RELAPSES_LIMIT)
		return fault;
	probe_detail(probe, "on and off in the last hour");
	return (struct fault){STATUS_FAIL, words};
}

/* An input of a board's monitoring chip is reliable only if a title names it. */
static bool is_reliable(const struct probe *probe, const struct input *input)
{
	return probe->title || !is_board_monitor(input->chip);
}

/*
 * Returns true if the input counts as a sensor.  One that is not reliable can only warn, and only
 * after it has been seen healthy.
 */
static bool judge_input(struct probe *probe, struct inventory *inventory, struct input *input)
{
	struct fault fault = find_fault(probe, input);
	bool was_healthy = probe_recall_unless_cleared(probe, input->name);
	bool unreliable = !is_reliable(probe, input);

	if (fault.status == STATUS_SKIP)
		return false;
	if (!unreliable)
		fault = keep_if_recurring(probe, input, fault);
	if (fault.status != STATUS_UNKNOWN)
		inventory_note(inventory, input->name, fault.status == STATUS_FAIL && !unreliable);
	if (was_healthy || fault.status == STATUS_OK)
		probe_remember(probe, input->name, "sound");
	if (fault.status == STATUS_OK)
		return true;
	if (fault.status == STATUS_UNKNOWN || unreliable) {
		if (!was_healthy)
			return false;
		if (!probe->title)
			fault.status = STATUS_WARN;
	}
	probe_report(probe, fault.status, "%s %s", input->name, fault.words);
	if (fault.limit > 0)
		probe_detail(probe, "%g %s, limit %g", input->reading, input->unit, fault.limit);
	else if (!isnan(input->reading))
		probe_detail(probe, "%g %s", input->reading, input->unit);
	return true;
}

/* A pattern may match the driver, the chip or the input. */
static bool matches_input(const char *pattern, const void *thing)
{
	const struct input *input = thing;

	return pattern_test(pattern, input->chip->prefix) ||
	       pattern_test(pattern, input->chip_name) || pattern_test(pattern, input->name);
}

static bool is_selected(const struct probe *probe, const struct input *input)
{
	const char *title = probe->title;

	return !title ||
	       (*title == '!' ? !matches_input(title + 1, input) : matches_input(title, input));
}

static void judge_chip(struct probe *probe, struct inventory *inventory,
		       const sensors_chip_name *chip, struct input_counts *counts)
{
	const struct strings *ignore = section_list(probe->options, "ignore");
	char chip_name[256];
	const sensors_feature *feature;
	bool has_package = false;

	if (lm.sensors_snprintf_chip_name(chip_name, sizeof(chip_name), chip) < 0)
		text_copy(chip_name, sizeof(chip_name), chip->prefix);
	for (int next = 0; (feature = lm.sensors_get_features(chip, &next));) {
		char *label = lm.sensors_get_label(chip, feature);
		struct input input = {chip, feature, chip_name,
				      TEXT("%s/%s", chip_name, label ? label : feature->name), NAN};

		/* Reading a core interrupts it, and its package shows the hottest core anyway. */
		bool is_wanted = !(has_package && strstr(input.name, "/Core ")) &&
				 is_selected(probe, &input);

		if (is_wanted && !ignore_matches(ignore, matches_input, &input)) {
			bool is_sensor = judge_input(probe, inventory, &input);

			counts->judged += is_sensor;
			counts->reliable += is_sensor && is_reliable(probe, &input);
			has_package |= is_coretemp(chip) && strstr(input.name, "/Package id ");
		} else {
			counts->ignored += is_wanted && is_reliable(probe, &input);
			inventory_note(inventory, input.name, false);
		}
		free(label);
	}
}

int chips_judge(struct probe *probe, struct inventory *inventory, struct input_counts *counts)
{
	const sensors_chip_name *chip;
	struct error error;

	if (lm_load(&error) < 0) {
		probe_unknown(probe, "%s", error.text);
		return -1;
	}
	if (lm.sensors_init(NULL) != 0) {
		probe_unknown(probe, "libsensors cannot start: `sensors` tells why");
		return -1;
	}
	for (int next = 0; (chip = lm.sensors_get_detected_chips(NULL, &next));)
		judge_chip(probe, inventory, chip, counts);
	lm.sensors_cleanup();
	return 0;
}
#endif
