/*
 * Decides which links must be up.  A link that has ever been up must stay so.  One that has not may
 * be unused, unless the section names or counts it, no link is up, it has a cable, or it is the
 * exception among like NICs.
 */
#include <net/if.h>
#include <string.h>

#include "nodevet/util/file.h"
#include "nodevet/util/text.h"
#include "slingshot.h"

#define FEWEST_RAILS 4
#define ODD_SHARE 4 /* at most one in this many is the exception */

/*
 * The inventory has one of these for a link.  UNUSED means that it was down at `nodevet clear`, or
 * that another link has taken its place.
 */
#define UP "up"
#define UNUSED "unused"
#define link_key(nic) TEXT("link %s", (nic)->name)

bool nic_is_up(const struct nic *nic)
{
	return strcmp(nic->link, "up") == 0;
}

bool nic_is_down(const struct nic *nic)
{
	return *nic->link && !nic_is_up(nic);
}

size_t nics_count(const struct nics *nics, bool (*test)(const struct nic *nic))
{
	size_t count = 0;

	FOR_EACH(nic, nics)
		count += test(nic);
	return count;
}

static bool was(const struct inventory *inventory, const struct nic *nic, const char *state)
{
	const char *earlier = pairs_get(&inventory->earlier, link_key(nic));

	return earlier && strcmp(earlier, state) == 0;
}

/* Whether it has an interface that nobody has set up. */
static bool is_left_down(const struct nic *nic)
{
	struct strings interfaces = {0};
	uint64_t flags = IFF_UP;

	file_list(&interfaces, DEVICE "net", nic->name);
	if (interfaces.count)
		file_read_number(&flags, DEVICE "net/%s/flags", nic->name, interfaces.items[0]);
	strings_free(&interfaces);
	return !(flags & IFF_UP);
}

/* A node has 4, 8 or 16 like NICs for its GPUs.  Any other number includes NICs for other uses. */
static bool is_exception(const struct nic *nic, const struct nics *nics)
{
	size_t all = 0;
	size_t down = 0;

	FOR_EACH(other, nics) {
		if (strcmp(other->model, nic->model) == 0) {
			all++;
			down += nic_is_down(other);
		}
	}
	return all >= FEWEST_RAILS && (all & (all - 1)) == 0 && down * ODD_SHARE <= all;
}

static void report_down(struct probe *probe, const struct nic *nic)
{
	probe_not_started(probe, TEXT("%s: link is down", nic->name));
	if (strcmp(nic->link, "down") != 0)
		probe_detail(probe, "its state is %s", nic->link);
}

/* During boot, an interface may only be waiting to be set up. */
static void report_never_up(struct probe *probe, const struct nic *nic, const struct nics *nics,
			    struct inventory *inventory)
{
	if (is_left_down(nic) && !probe_in_boot_grace(probe)) {
		probe_detail(probe, "%s is left down", nic->name);
	} else if (nic->cable == CABLE_PRESENT || is_exception(nic, nics)) {
		report_down(probe, nic);
		if (nic->cable != CABLE_PRESENT)
			probe_detail(probe, "the other NICs of its model are up");
		inventory_hint_clear(inventory);
	} else if (nic->cable == CABLE_NONE) {
		probe_detail(probe, "%s has no cable", nic->name);
	} else if (probe_in_boot_grace(probe)) {
		report_down(probe, nic);
	} else {
		probe_warn(probe, "%s: link has never come up", nic->name);
	}
}

void nics_judge_links(struct probe *probe, const struct nics *nics, struct inventory *inventory)
{
	size_t down = nics_count(nics, nic_is_down);
	uint64_t most = inventory_max(inventory, "links", nics_count(nics, nic_is_up));
	bool needs_all =
		probe->title || section_has(probe->options, "count") || down == nics->count;

	/* A reboot may swap the NICs' names, so the number says whether a link is lost. */
	bool any_lost = nics->count - down < most;
	bool knows_which = false;

	FOR_EACH(nic, nics)
		knows_which |= nic_is_down(nic) && was(inventory, nic, UP);
	FOR_EACH(nic, nics) {
		bool is_lost = any_lost && (!knows_which || was(inventory, nic, UP));

		if (nic_is_up(nic))
			pairs_set(&inventory->now, link_key(nic), UP);
		if (!nic_is_down(nic))
			continue;
		if (needs_all || is_lost || nic->is_virtual)
			report_down(probe, nic);
		else if (probe->cleared || was(inventory, nic, UNUSED) || was(inventory, nic, UP))
			pairs_set(&inventory->now, link_key(nic), UNUSED);
		else
			report_never_up(probe, nic, nics, inventory);
	}
	if (!probe->title && !section_has(probe->options, "count"))
		inventory_count(inventory, "Slingshot links", most);
}
