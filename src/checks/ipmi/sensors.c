/* Checks the BMC's sensors, and decides which sensor states and events matter to jobs. */
#include <math.h>
#include <string.h>

#include "ipmi.h"
#include "nodevet/check/ignore.h"
#include "nodevet/util/index.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"

#define WORKED_KEY "fans that have turned" /* it also holds processors and DIMMs */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool mentions(const char *text, const char *const *words)
{
	for (; *words; words++)
		if (strcasestr(text, *words))
			return true;
	return false;
}

static bool names_row(const char *pattern, const void *thing)
{
	const struct ipmi_row *row = thing;

	return pattern_test(pattern, row->name) || pattern_test(pattern, row->type);
}

static bool is_ignored(const struct probe *probe, const struct ipmi_row *row)
{
	return ignore_matches(section_list(probe->options, "ignore"), names_row, row) ||
	       mentions(row->type, WORDS("Security", "Session Audit", "Button", "Entity Presence"));
}

/* A whole rack loses a power feed at once, and some supplies then report a failure too. */
static bool has_lost_feed(const struct ipmi_row *row)
{
	return mentions(row->event, WORDS("input lost", "AC lost", "input out-of-range"));
}

/* Returns the row's states, without "Presence detected".  Each is in quotes; data follows " ; ". */
static struct long_text states_of(const struct ipmi_row *row)
{
	char *event = TEXT("%.*s", (int)strcspn(row->event, ";"), row->event);
	struct buffer what = {0};

	for (char *cursor = event, *state; (state = strsep(&cursor, "'"));) {
		state = text_trim(state);
		if (*state && !strcasestr(state, "Presence detected")) {
			buffer_separate(&what, ", ");
			buffer_add_text(&what, state);
		}
	}
	struct long_text states = long_text("%s", what.length ? what.data : row->event);
	buffer_free(&what);
	return states;
}

struct long_text row_describe(const struct ipmi_row *row)
{
	return long_text("%s: %s", row->name, states_of(row).text);
}

static bool is_processor_or_dimm(const struct ipmi_row *row)
{
	return strcmp(row->type, "Processor") == 0 || strcmp(row->type, "Memory") == 0;
}

/* An empty socket may read as disabled.  What "asserted" means is up to the vendor. */
static bool is_vague(const struct ipmi_row *row)
{
	struct long_text states = states_of(row);

	if (!is_processor_or_dimm(row) || strchr(states.text, ','))
		return false;
	if (strcasecmp(states.text, "State Asserted") == 0)
		return !mentions(row->name, WORDS("Err", "Fail", "Fault", "Trip"));
	return mentions(states.text, WORDS("Processor disabled", "Memory Device Disabled"));
}

/* Unlike with lost redundancy, the fans or supplies that are left cannot carry the node. */
static bool has_too_few(const struct ipmi_row *row)
{
	return mentions(row->event, WORDS(":Insufficient Resources")) &&
	       mentions(row->type, WORDS("Fan", "Cooling", "Power"));
}

enum impact row_impact(const struct probe *probe, const struct ipmi_row *row)
{
	if ((row->state != IPMI_WARNING && row->state != IPMI_CRITICAL) || row->deasserted ||
	    is_ignored(probe, row))
		return IMPACT_NONE;
	if (mentions(row->event, WORDS("Absent", "Redundan")) && !has_too_few(row))
		return IMPACT_ABSENT;
	if (row->state == IPMI_WARNING || has_lost_feed(row))
		return IMPACT_MINOR;
	if (mentions(row->event, WORDS("Predictive", "Diagnostic Interrupt", "Terminator")) &&
	    !mentions(row->event, WORDS("Failure detected", "Drive Fault")))
		return IMPACT_MINOR;
	if (is_vague(row))
		return IMPACT_VAGUE;
	if (mentions(row->type, WORDS("Processor", "Memory", "Critical Interrupt", "Chip Set")) &&
	    !mentions(row->type, WORDS("POST")))
		return IMPACT_DATA;
	if (mentions(row->type, WORDS("Temperature", "Voltage", "Current", "Fan", "Cooling",
				      "Power Supply", "Power Unit", "Drive Slot")))
		return IMPACT_PART;
	return IMPACT_MINOR;
}

/* A reading of 0 may be an empty fan header, or a power supply that is absent or unplugged. */
static enum status sensor_status(const struct probe *probe, const struct ipmi_row *sensor,
				 bool was_healthy, bool feed_lost)
{
	switch (row_impact(probe, sensor)) {
	case IMPACT_NONE:
		return STATUS_OK;
	case IMPACT_ABSENT:
		return was_healthy ? STATUS_WARN : STATUS_OK;
	case IMPACT_MINOR:
		return STATUS_WARN;
	case IMPACT_VAGUE:
		return was_healthy ? STATUS_FAIL : STATUS_WARN;
	default:
		if (feed_lost && has_too_few(sensor))
			return STATUS_WARN;
		return sensor->reading == 0 && (!was_healthy || feed_lost) ? STATUS_WARN
									   : STATUS_FAIL;
	}
}

/*
 * A fan that has ever turned is not an empty header, and a DIMM that has ever worked is not an
 * empty slot.  New firmware can renumber the sensors, so the inventory holds their names, as
 * "<FAN1><FAN2>".
 */
static bool has_ever_worked(struct buffer *worked, const struct ipmi_row *sensor)
{
	const char *tag = TEXT("<%s>", sensor->name);
	bool known = strstr(buffer_text(worked), tag);
	bool turns = sensor->reading > 0 && strcmp(sensor->type, "Fan") == 0;

	if (!known && sensor->state == IPMI_NOMINAL && (turns || is_processor_or_dimm(sensor)))
		buffer_add_text(worked, tag);
	return known;
}

/* Remembers the ids that were nominal at some time in this boot, as "<1><2><7>". */
void sensors_judge(struct probe *probe, struct inventory *inventory,
		   const struct ipmi_rows *sensors)
{
	const char *recalled = probe_recall_unless_cleared(probe, "sound");
	const char *earlier = pairs_get(&inventory->earlier, WORKED_KEY);
	struct buffer healthy = {0};
	struct buffer worked = {0};
	struct index names = {0};
	bool feed_lost = false;
	size_t judged = 0;
	size_t parts = 0;

	buffer_add_text(&healthy, recalled ? recalled : "");
	buffer_add_text(&worked, earlier ? earlier : "");
	FOR_EACH(row, sensors)
		feed_lost |= has_lost_feed(row);
	FOR_EACH(row, sensors) {
		struct ipmi_row sensor = *row;
		const char *tag = TEXT("<%s>", sensor.id);
		/* Boards give several sensors one name.  The later ones get their id added. */
		const char *name = index_add(&names, row->name, &names)
					   ? TEXT("%s #%s", row->name, row->id)
					   : row->name;
		bool ignored = is_ignored(probe, row);
		bool was_healthy = recalled && strstr(recalled, tag);

		if (sensor.state == IPMI_NOMINAL && !was_healthy)
			buffer_add_text(&healthy, tag);
		sensor.name = name;
		was_healthy |=
			has_ever_worked(&worked, &sensor) || inventory_had_failed(inventory, name);
		enum status status = sensor_status(probe, row, was_healthy, feed_lost);

		if (strcmp(row->units, "C") == 0)
			probe_measure(probe, "temperature_celsius", name, row->reading);
		if (status != STATUS_OK)
			probe_report(probe, status, "%s", row_describe(&sensor).text);
		if (status != STATUS_OK && !isnan(row->reading))
			probe_detail(probe, "%g %s", row->reading, row->units);
		if (sensor.state != IPMI_NO_STATE || ignored)
			inventory_note(inventory, name, status == STATUS_FAIL);
		judged += !ignored;
		/* An ignored one always counts, so that ignoring a dead fan ends the fault. */
		parts += ignored ? strcmp(row->type, "Fan") == 0 || is_processor_or_dimm(row)
				 : strstr(buffer_text(&worked), TEXT("<%s>", name)) != NULL;
	}
	if (sensors->count) {
		inventory_report_vanished(inventory);
		inventory_count_if_failed(inventory, "working fans and modules", parts, 0);
	}
	if (sensors->count && !judged)
		probe_warn(probe, "every sensor is ignored");
	if (worked.length)
		pairs_set(&inventory->now, WORKED_KEY, worked.data);
	inventory_keep_unseen(inventory);
	probe_remember(probe, "sound", "%s", buffer_text(&healthy));
	buffer_free(&healthy);
	buffer_free(&worked);
	index_free(&names);
}
