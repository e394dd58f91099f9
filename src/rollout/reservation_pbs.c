/* Maintenance reservations in OpenPBS and PBS Professional. */
#include <string.h>

#include "booking.h"
#include "nodevet/hostlist.h"
#include "nodevet/text.h"

#define SHOWN_TIME "%a %b %d %H:%M:%S %Y"
#define TYPED_TIME "%Y%m%d%H%M.%S"

/* host=n1:ncpus=2+host=n2:ncpus=4 */
static void parse_hosts(char *chunks, struct strings *hosts)
{
	for (const char *word; (word = strsep(&chunks, ":+"));) {
		const char *host = text_after(word, "host=");

		if (host && hostlist_is_name(host))
			strings_add(hosts, host);
	}
}

static void parse_attribute(char *line, struct reservation *reservation)
{
	const char *value;

	if ((value = text_after(line, "reserve_start = ")))
		reservation->start_ms = booking_parse_time(value, SHOWN_TIME);
	else if ((value = text_after(line, "reserve_end = ")))
		reservation->end_ms = booking_parse_time(value, SHOWN_TIME);
	else if ((value = text_after(line, "Resource_List.select = ")))
		parse_hosts((char *)value, &reservation->nodes);
}

/* Any user may give a reservation our name, but only an operator gets an id that starts with M. */
static int parse(char *text, const char *rollout, struct reservations *list, struct error *error)
{
	struct reservation *current = NULL;
	const char *id = "";

	(void)error;
	for (char *line; (line = text_next_line(&text));) {
		const char *next_id = text_after(line, "Resv ID: ");
		const char *name = text_after(line, "Reserve_Name = ");

		if (next_id) {
			id = next_id;
			current = NULL;
		} else if (name && *id == 'M' && (current = booking_add(list, rollout, name))) {
			text_copy(current->id, sizeof(current->id), id);
		} else if (current) {
			parse_attribute(line, current);
		}
	}
	return 0;
}

static void book(const struct reservation *reservation, struct strings *argv)
{
	strings_add(argv, "pbs_rsub");
	strings_add(argv, "-N");
	strings_add(argv, reservation->name);
	strings_add(argv, "-R");
	booking_add_time(argv, TYPED_TIME, reservation->start_ms);
	strings_add(argv, "-E");
	booking_add_time(argv, TYPED_TIME, reservation->end_ms);
	strings_add(argv, "--hosts");
	for (size_t i = 0; i < reservation->nodes.count; i++)
		strings_add(argv, reservation->nodes.items[i]);
}

static void cancel(const struct reservation *reservation, struct strings *argv)
{
	strings_add(argv, "pbs_rdel");
	strings_add(argv, reservation->id);
}

const struct booking pbs_booking = {
	.list_argv = {"pbs_rstat", "-f"},
	.parse = parse,
	.book = book,
	.cancel = cancel,
};
