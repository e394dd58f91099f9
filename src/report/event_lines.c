/* Each event is one line.  The last line counts the others, so that a lost one shows. */
#include "nodevet/report/event_lines.h"

#include <stdlib.h>

#include "nodevet/report/wire.h"
#include "nodevet/state/history.h"
#include "nodevet/state/kept_events.h"
#include "nodevet/util/clock.h"

#define EVENT_START "nodevet-event 1"

static void print_line(FILE *out, const struct pairs *fields)
{
	struct buffer line = {0};

	buffer_add_text(&line, EVENT_START);
	FOR_EACH(field, fields)
		wire_add_field(&line, field->name, field->value);
	wire_seal(&line);
	fprintf(out, "%s\n", line.data);
	buffer_free(&line);
}

/* Stands in for the stamp of an empty history, if there are events of an earlier boot. */
static struct short_text stamp_with(const struct records *kept)
{
	struct short_text stamp = history_stamp();

	return *stamp.text || !kept->count ? stamp : (struct short_text){"kept"};
}

struct short_text event_lines_stamp(void)
{
	struct records kept = {0};

	if (!*history_stamp().text)
		kept_events_read_earlier(&kept);

	struct short_text stamp = stamp_with(&kept);
	records_free(&kept);
	return stamp;
}

int event_lines_load(struct event_lines *lines, int64_t within_ms, struct error *error)
{
	/* Before the events are read, so that one which comes meanwhile is asked for again. */
	struct short_text stamp = stamp_with(&lines->events);
	struct records all = {0};
	int status = history_read(&all, error);
	int64_t now_us = clock_now_us();

	FOR_EACH(event, &all) {
		int64_t age_ms = (now_us - record_number(event, "uptime_us")) / 1000;

		if (pairs_get(event, "text") && (!within_ms || age_ms <= within_ms)) {
			*ARRAY_APPEND(lines->events.items, lines->events.count) = *event;
			*event = (struct pairs){0};
		}
	}
	records_free(&all);
	if (status < 0)
		return -1;
	record_set_number(&lines->end, "count", (int64_t)lines->events.count);
	pairs_add(&lines->end, "boot", clock_boot_id());
	pairs_add(&lines->end, "stamp", stamp.text);
	record_set_number(&lines->end, "time", clock_wall_ms() / SECOND_MS);
	record_set_number(&lines->end, "uptime_us", now_us);
	return 0;
}

void event_lines_print(FILE *out, const struct event_lines *lines)
{
	FOR_EACH(event, &lines->events)
		print_line(out, event);
	print_line(out, &lines->end);
}

void event_lines_read(struct event_lines *lines, const char *line)
{
	char *text = wire_is_sealed(line) ? wire_copy_fields(line, EVENT_START "|") : NULL;
	struct pairs fields = {0};

	for (char *rest = text, *key, *value; (key = wire_next_field(&rest, &value));)
		pairs_add(&fields, key, value ? value : "");
	free(text);
	if (pairs_get(&fields, "count")) {
		pairs_free(&lines->end);
		lines->end = fields;
	} else if (fields.count) {
		*ARRAY_APPEND(lines->events.items, lines->events.count) = fields;
	}
}

bool event_lines_are_whole(const struct event_lines *lines)
{
	return lines->end.count &&
	       record_number(&lines->end, "count") == (int64_t)lines->events.count;
}

void event_lines_free(struct event_lines *lines)
{
	records_free(&lines->events);
	pairs_free(&lines->end);
}
