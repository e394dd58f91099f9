/*
 * Compares the parts of a diskless node with those of its last boot.  A count from that boot holds
 * until the node reaches it or an admin clears it.  From then on, the inventory knows enough.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/check/inventory.h"
#include "nodevet/state/part_counts.h"

/* A clear counts as having seen this many, so no count from an earlier boot is higher. */
#define SEEN_AFTER_CLEAR 999999

/* Several sections of one kind differ by their titles.  A name must survive in any reason. */
static struct long_text full_name(const struct probe *probe, const char *noun)
{
	struct long_text name =
		probe->title ? long_text("%s in %s", noun, probe->title) : long_text("%s", noun);

	for (char *c = name.text; *c; c++)
		if (*c < ' ' || *c > '~' || strchr("=;,()'\"&\\", *c))
			*c = '_';
	return name;
}

static uint64_t recalled_count(const struct probe *probe, const char *key, const char *name)
{
	struct pairs counts = {0};

	part_counts_add(&counts, probe_recall(probe, key));

	uint64_t number = part_counts_get(&counts, name);
	pairs_free(&counts);
	return number;
}

static void remember_count(struct probe *probe, const char *key, const char *name, uint64_t number)
{
	struct pairs counts = {0};
	struct buffer text = {0};

	part_counts_add(&counts, pairs_get(&probe->finding.memory, key));
	part_counts_raise(&counts, name, number);
	part_counts_format(&counts, PART_COUNTS_LIMIT, &text);
	pairs_set(&probe->finding.memory, key, buffer_text(&text));
	buffer_free(&text);
	pairs_free(&counts);
}

static uint64_t count_of_last_boot(const char *name)
{
	struct pairs counts = {0};

	part_counts_recall(&counts);

	uint64_t number = part_counts_get(&counts, name);
	pairs_free(&counts);
	return number;
}

/* Returns the number that the node must have. */
static uint64_t compare(struct inventory *inventory, const char *noun, uint64_t number,
			uint64_t unsure)
{
	struct probe *probe = inventory->probe;
	struct long_text name = full_name(probe, noun);
	uint64_t earlier = recalled_count(probe, PARTS_SEEN, name.text);
	uint64_t seen = probe->cleared ? SEEN_AFTER_CLEAR : MAX(earlier, number);
	uint64_t most = MAX(seen, number + unsure);
	uint64_t had = count_of_last_boot(name.text);

	remember_count(probe, PARTS_SEEN, name.text, seen);
	remember_count(probe, PARTS_OPEN, name.text, MAX(most, had));
	if (most >= had)
		return number;

	const char *summary =
		TEXT("%s: found %" PRIu64 ", had %" PRIu64 " before the reboot", noun, number, had);
	if (section_offers(probe->options, "boot_grace"))
		probe_not_started(probe, summary);
	else
		probe_fail(probe, "%s", summary);
	inventory_hint_clear(inventory);
	return had;
}

void inventory_count(struct inventory *inventory, const char *noun, uint64_t number)
{
	inventory_count_with_unsure(inventory, noun, number, 0);
}

void inventory_count_with_unsure(struct inventory *inventory, const char *noun, uint64_t number,
				 uint64_t unsure)
{
	if (inventory->is_diskless)
		remember_count(inventory->probe, PARTS_HAD, full_name(inventory->probe, noun).text,
			       compare(inventory, noun, number, unsure));
}

void inventory_count_if_failed(struct inventory *inventory, const char *noun, uint64_t number,
			       uint64_t unsure)
{
	if (!inventory->is_diskless)
		return;

	struct probe *probe = inventory->probe;
	struct long_text name = full_name(probe, noun);
	uint64_t needed = compare(inventory, noun, number, unsure);
	uint64_t earlier = probe->cleared ? 0 : recalled_count(probe, PARTS_HAD, name.text);

	if (needed > number || inventory_has_failures(&inventory->now))
		remember_count(probe, PARTS_HAD, name.text, MAX(needed, earlier));
}

void inventory_count_if_slowed(struct inventory *inventory, const char *noun, uint64_t speed,
			       uint64_t lost)
{
	if (!inventory->is_diskless)
		return;

	uint64_t needed = compare(inventory, noun, speed, 0);
	if (lost || needed > speed)
		remember_count(inventory->probe, PARTS_HAD, full_name(inventory->probe, noun).text,
			       MAX(needed, speed + lost));
}
