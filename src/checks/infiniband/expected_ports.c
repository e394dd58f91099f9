/*
 * Decides which ports must work.  A port that has ever worked must keep working, even after a
 * reboot.  For each port that has worked, the inventory has its rate, its
 * number of links (more than one for a bond), its adapter's identity, and its link layer
 * (InfiniBand or Ethernet).  Port names change with kernel drivers, udev rules and bonds, so a port
 * is missing only if no other link of its link layer and rate has replaced it.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "infiniband.h"
#include "nodevet/util/text.h"

#define ACTIVE_KEY "active links" /* includes management ports */

static struct port *add_earlier(struct ports *earlier, const char *name, double rate,
				bool infiniband)
{
	struct port *port = ARRAY_APPEND(earlier->items, earlier->count);

	text_copy(port->name, sizeof(port->name), name);
	snprintf(port->device, sizeof(port->device), "%.*s", (int)strcspn(name, ":"), name);
	port->best_rate = rate;
	port->infiniband = infiniband;
	port->was_active = true;
	port->links = 1;
	return port;
}

static void recall_earlier(const struct inventory *inventory, const struct ports *ports,
			   struct ports *earlier)
{
	bool infiniband = !section_is(inventory->probe->options, "link_layer", "Ethernet");
	const char *old = probe_recall_unless_cleared(inventory->probe, "in use");
	char *names = xstrdup(old ? old : ""); /* from release 0.1 */

	FOR_EACH(entry, &inventory->earlier) {
		char *rest;

		if (strcmp(entry->name, ACTIVE_KEY) == 0 ||
		    text_after(entry->name, ACCEPTED_PREFIX))
			continue;
		struct port *past = add_earlier(earlier, entry->name, strtod(entry->value, &rest),
						text_ends_with(entry->value, "InfiniBand"));
		unsigned links = (unsigned)strtoul(rest, &rest, 10);

		past->links = MAX(links, 1);
		past->adapter = links ? (uint32_t)strtoul(rest, NULL, 16) : 0;
	}
	for (char *rest = names, *name; (name = strsep(&rest, " "));)
		if (*name && !ports_find(earlier, name) && !ports_find(ports, name) &&
		    !port_exists(name))
			add_earlier(earlier, name, 0, infiniband);
	free(names);
}

static void keep(struct inventory *inventory, const struct port *port)
{
	pairs_set(&inventory->now, port->name,
		  TEXT("%g %u %08" PRIx32 " %s", port->best_rate, port->links, port->adapter,
		       port_layer(port)));
}

static bool is_in_use(const struct port *port)
{
	return !port->management && (port->was_active || port_is_active(port));
}

static size_t count_in_use(const struct ports *ports, bool infiniband, double least_rate)
{
	size_t count = 0;

	FOR_EACH(port, ports)
		if (is_in_use(port) && port->infiniband == infiniband &&
		    port->best_rate >= least_rate)
			count += port->links;
	return count;
}

/* Whether fewer links of this layer, and of at least this rate, are in use than before. */
static bool is_missing(const struct port *past, double rate, const struct ports *ports,
		       const struct ports *earlier)
{
	return count_in_use(ports, past->infiniband, rate) <
	       count_in_use(earlier, past->infiniband, rate);
}

/* If the port has joined a bond and its link is down, the drain reason names that interface. */
static void add_missing_port(struct ports *gone, const struct port *past, const struct ports *ports,
			     const struct ports *earlier)
{
	struct port *missing = ARRAY_APPEND(gone->items, gone->count);
	size_t links = count_in_use(ports, false, 0);
	const char *member = "";

	*missing = *past;
	FOR_EACH(port, ports) {
		if (is_in_use(port) && port->links_down) {
			links += port->links_down;
			member = port->down_member;
		}
	}
	if (!past->infiniband && links >= count_in_use(earlier, false, 0))
		text_copy(missing->down_member, sizeof(missing->down_member), member);
}

static void find_missing_or_slower(struct inventory *inventory, const struct ports *earlier,
				   struct ports *ports, struct ports *gone)
{
	FOR_EACH(past, earlier) {
		struct port *port = ports_find(ports, past->name);

		if (port && port->infiniband != past->infiniband)
			port = NULL;
		if (past->management)
			continue;
		if (port && is_in_use(port)) {
			port->lost_member = port->is_bond && port->links < past->links &&
					    is_missing(past, 0, ports, earlier);
			if (port->best_rate < past->best_rate &&
			    is_missing(past, past->best_rate, ports, earlier)) {
				port->expected_rate = past->best_rate;
				keep(inventory, past);
			}
		} else if (is_missing(past, 0, ports, earlier)) {
			keep(inventory, past);
			if (port && !port->management)
				port->expected = true;
			else
				add_missing_port(gone, past, ports, earlier);
		}
	}
}

static size_t count_active(const struct ports *ports)
{
	size_t count = 0;

	FOR_EACH(port, ports)
		count += port_is_active(port) ? port->links : 0;
	return count;
}

static size_t count_on_adapter(const struct ports *ports, uint32_t adapter)
{
	size_t count = 0;

	FOR_EACH(port, ports)
		count += port->adapter == adapter;
	return count;
}

/*
 * A new adapter need not reach the rate of the one that it replaced.  But if fewer links are active
 * than before, nothing was replaced: one adapter left the bus, and the next took its name.
 */
static void forget_replaced_rates(const struct inventory *inventory, struct ports *earlier,
				  struct ports *ports)
{
	size_t active = number_or(pairs_get(&inventory->earlier, ACTIVE_KEY), INT32_MAX);

	if (count_active(ports) < active)
		return;
	FOR_EACH(past, earlier) {
		struct port *port = ports_find(ports, past->name);

		if (count_on_adapter(ports, past->adapter) >=
		    count_on_adapter(earlier, past->adapter))
			continue;
		if (port &&
		    (port->adapter == past->adapter || port->infiniband != past->infiniband))
			continue;
		past->best_rate = 0;
		if (port)
			port->best_rate = port->rate;
	}
}

/*
 * Records the ports in use, each rate with the adapter that reached it.  While a port is missing,
 * no new port is recorded: it may be the missing one, renamed or in a bond.
 */
static void record_present(struct inventory *inventory, const struct ports *ports,
			   const struct ports *earlier)
{
	FOR_EACH(port, ports) {
		const struct port *past = ports_find(earlier, port->name);
		bool any_missing = is_missing(port, 0, ports, earlier);
		struct port kept = *port;

		if (!is_in_use(port) || (any_missing && !past))
			continue;
		if (any_missing)
			kept.links = past->links;
		if (past && port->rate < port->best_rate)
			kept.adapter = past->adapter;
		keep(inventory, &kept);
	}
}

/* Records the number of active links.  It is not lowered while a fabric link is faulty. */
static bool record_active_count(struct inventory *inventory, const struct ports *ports,
				const struct ports *gone)
{
	bool at_fault = gone->count;

	FOR_EACH(port, ports)
		at_fault |= !port->management && link_is_degraded(port);
	if (at_fault)
		inventory_max(inventory, ACTIVE_KEY, count_active(ports));
	else if (count_active(ports))
		pairs_set(&inventory->now, ACTIVE_KEY, TEXT("%zu", count_active(ports)));
	return at_fault;
}

/* Fast Ethernet links that are for management only beside a faster InfiniBand link. */
static size_t count_outrun(const struct ports *ports)
{
	size_t count = 0;

	FOR_EACH(port, ports)
		if (port->management && port_is_active(port) && port->rate >= MIN_FABRIC_RATE &&
		    port->ethernet_kind == ETHERNET_ADAPTER)
			count += port->links;
	return count;
}

static void count_speed(struct inventory *inventory, const struct ports *ports)
{
	double speed = 0;
	double lost = 0;

	FOR_EACH(port, ports) {
		if (port->management || !port_is_active(port))
			continue;
		speed += port->rate;
		if (link_is_degraded(port))
			lost += MAX(port->best_rate, port->expected_rate) - port->rate;
	}
	inventory_count_if_slowed(inventory, "Gb/s of the fabric", (uint64_t)speed, (uint64_t)lost);
}

/* A section that says what it needs does not depend on the last boot. */
static void count_links(struct inventory *inventory, const struct ports *ports,
			const struct ports *earlier)
{
	const struct probe *probe = inventory->probe;

	if (title_names_port(probe->title) || section_has(probe->options, "min_active"))
		return;

	size_t infiniband = MAX(count_in_use(ports, true, 0), count_in_use(earlier, true, 0));
	size_t roce = MAX(count_in_use(ports, false, 0), count_in_use(earlier, false, 0));

	if (!section_is(probe->options, "link_layer", "Ethernet"))
		inventory_count(inventory, "InfiniBand links", infiniband);

	/* If InfiniBand was down in the last boot, such links were taken for the fabric. */
	if (!section_is(probe->options, "link_layer", "InfiniBand"))
		inventory_count_with_unsure(inventory, "RoCE links", roce,
					    infiniband && !roce ? count_outrun(ports) : 0);
}

bool fabric_identify(struct inventory *inventory, struct ports *ports, struct ports *gone)
{
	const struct section *options = inventory->probe->options;
	struct ports earlier = {0};

	recall_earlier(inventory, ports, &earlier);
	if (section_has(options, "link_layer"))
		ports_keep_layer(&earlier, section_is(options, "link_layer", "InfiniBand"));
	forget_replaced_rates(inventory, &earlier, ports);
	management_mark(inventory->probe, ports, &earlier);
	record_present(inventory, ports, &earlier);
	find_missing_or_slower(inventory, &earlier, ports, gone);
	count_links(inventory, ports, &earlier);
	if (!section_has(options, "rate") && !section_has(options, "min_active"))
		count_speed(inventory, ports);
	free(earlier.items);
	return record_active_count(inventory, ports, gone);
}
