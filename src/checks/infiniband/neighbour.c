/*
 * The switch port behind each link.  It can be asked only while the link is up and is wanted only
 * once it is down, so it is kept: in the check's memory, and in a store that outlives a reboot.
 * Memory, store and fact all spell it "LID PORT GUID NAME", or "" if it is unknown.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "infiniband.h"
#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/paths.h"
#include "nodevet/store.h"
#include "nodevet/text.h"

#define STORE_NAME "cabling"
#define STORE_WAIT_MS 500
#define ASK_EVERY_MS HOUR_MS

static void parse(const char *text, struct neighbour *neighbour)
{
	char *rest;

	neighbour->lid = (unsigned)strtoul(text, &rest, 16);
	neighbour->port = (unsigned)strtoul(rest, &rest, 10);
	neighbour->guid = strtoull(rest, &rest, 16);
	text_copy(neighbour->name, sizeof(neighbour->name), rest + (*rest == ' '));
}

static char *format(const struct neighbour *neighbour)
{
	if (!neighbour->port)
		return xstrdup("");
	return xformat("0x%x %u 0x%016" PRIx64 " %s", neighbour->lid, neighbour->port,
		       neighbour->guid, neighbour->name);
}

/* The neighbour is a bonus, so a store that cannot be read or written is no fault. */
static bool load(const struct probe *probe, struct port *port)
{
	struct pairs entries = {0};
	struct error ignored;
	bool loaded = (probe->read_only ? store_read : store_read_cached)(STORE_NAME, &entries,
									  &ignored) == 0;

	if (pairs_get(&entries, port->name))
		parse(pairs_get(&entries, port->name), &port->neighbour);
	pairs_free(&entries);
	return loaded;
}

/* A store that cannot be read holds the other ports' neighbours, so it is left as it is. */
static void save(const struct port *port, const char *text)
{
	struct pairs entries = {0};
	struct path path;
	struct error ignored;
	int lock = file_lock(path_in_state(&path, STORE_NAME ".lock"), STORE_WAIT_MS);

	if (lock < 0)
		return;
	if (store_read_cached(STORE_NAME, &entries, &ignored) == 0) {
		const char *stored = pairs_get(&entries, port->name);

		if (!stored || strcmp(stored, text) != 0) {
			pairs_set(&entries, port->name, text);
			store_write(STORE_NAME, &entries, &ignored);
		}
	}
	pairs_free(&entries);
	close(lock);
}

/* Once an hour, and whenever the cable may have been moved or the LIDs dealt anew. */
static bool is_due(struct probe *probe, const struct port *port)
{
	struct port_key key = port_key(port, "asked");
	const char *last = probe_recall(probe, key.text);
	char now[96];

	snprintf(now, sizeof(now), "%" PRId64 " %u %u %u",
		 clock_period(clock_now_ms(), ASK_EVERY_MS, clock_boot_id()), port->state,
		 port->lid, port->manager_lid);
	probe_remember(probe, key.text, "%s", now);
	return !last || strcmp(last, now) != 0 ||
	       probe_recall(probe, port_key(port, "flapped").text);
}

void neighbour_update(struct probe *probe, struct port *port)
{
	struct port_key key = port_key(port, "neighbour");
	const char *remembered = probe_recall(probe, key.text);

	if (!section_bool(probe->options, "neighbour"))
		return;
	if (remembered)
		parse(remembered, &port->neighbour);
	bool recalled = remembered || load(probe, port);

	bool answered = port->infiniband && port->physical_state == PHYSICAL_UP &&
			is_due(probe, port) &&
			subnet_ask_neighbour(probe, port, &port->neighbour) == 0;
	char *text = format(&port->neighbour);
	if (answered && !probe->read_only)
		save(port, text);
	if (recalled || answered)
		probe_remember(probe, key.text, "%s", text);
	if (*text)
		probe_fact(probe, key.text, "%s", text);
	if (*text && port->lid)
		probe_fact(probe, port_key(port, "lid").text, "0x%x", port->lid);
	free(text);
}
