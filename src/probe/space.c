/* A filesystem's space and inodes, which are judged alike. */
#include "nodevet/space.h"

#include <inttypes.h>
#include <stdio.h>

struct resource {
	const char *noun;
	const char *min_total, *max_total, *min_free, *max_used; /* its options */
	const char *total_name, *free_name;                      /* its measurements */
	bool in_bytes;
};

static const struct resource bytes = {"space",    "min_size",   "max_size",   "min_free",
				      "max_used", "size_bytes", "free_bytes", true};
static const struct resource inodes = {"inodes",          "min_inodes",      "max_inodes",
				       "min_free_inodes", "max_used_inodes", "inodes",
				       "free_inodes"};

/* Used and free add up to less than the total where some is kept for root. */
struct usage {
	uint64_t total;
	uint64_t used;
	uint64_t free;
};

static struct short_text show(const struct resource *resource, uint64_t value)
{
	struct short_text shown = units_size(value);

	if (!resource->in_bytes)
		snprintf(shown.text, sizeof(shown.text), "%" PRIu64, value);
	return shown;
}

static void judge_total(struct probe *probe, const struct space *space,
			const struct resource *resource, uint64_t total)
{
	const struct section *options = probe->options;
	uint64_t (*value)(const struct section *, const char *) =
		resource->in_bytes ? section_size : section_count;
	bool too_small = total < value(options, resource->min_total);

	if (too_small || (section_has(options, resource->max_total) &&
			  total > value(options, resource->max_total))) {
		probe_fail(probe, "%s%s in all %s %s", space->prefix, resource->noun,
			   too_small ? "under" : "over",
			   section_text(options,
					too_small ? resource->min_total : resource->max_total));
		probe_detail(probe, "%sit has %s", space->prefix, show(resource, total).text);
	}
}

static void judge_share(struct probe *probe, const struct space *space,
			const struct resource *resource, struct usage usage, bool of_used)
{
	const char *option = of_used ? resource->max_used : resource->min_free;
	struct amount amount = section_amount(probe->options, option);
	uint64_t whole = usage.used + usage.free;
	uint64_t limit = amount_of(amount, whole);
	uint64_t value = of_used ? usage.used : usage.free;

	if (!section_has(probe->options, option) || (of_used ? value <= limit : value >= limit))
		return;
	struct short_text shown = show(resource, value);
	if (amount.is_percent)
		snprintf(shown.text, sizeof(shown.text), "%.1f%%",
			 100 * (double)value / (double)whole);
	probe_report(probe, space->if_full, "%slow on %s", space->prefix, resource->noun);
	probe_detail(probe, "%s%s %s %s", space->prefix, shown.text,
		     of_used ? "used, wanted at most" : "free, wanted",
		     section_text(probe->options, option));
}

static void judge(struct probe *probe, const struct space *space, const struct resource *resource,
		  struct usage usage)
{
	/* No total means no limit: btrfs has no fixed inodes, and ramfs no size. */
	if (!usage.total)
		return;
	probe_measure(probe, resource->total_name, space->item, (double)usage.total);
	probe_measure(probe, resource->free_name, space->item, (double)usage.free);
	judge_total(probe, space, resource, usage.total);
	judge_share(probe, space, resource, usage, false);
	judge_share(probe, space, resource, usage, true);
}

bool space_is_limited(const struct section *options)
{
	return section_has(options, bytes.min_total) || section_has(options, bytes.max_total) ||
	       section_has(options, bytes.min_free) || section_has(options, bytes.max_used);
}

uint64_t space_free_bytes(const struct statfs *figures)
{
	return figures->f_bavail * (uint64_t)figures->f_frsize;
}

static uint64_t less(uint64_t total, uint64_t part)
{
	return total > part ? total - part : 0;
}

void space_judge(struct probe *probe, const struct space *space)
{
	const struct statfs *figures = &space->figures;
	uint64_t block = (uint64_t)figures->f_frsize;

	judge(probe, space, &bytes,
	      (struct usage){figures->f_blocks * block,
			     less(figures->f_blocks, figures->f_bfree) * block,
			     space_free_bytes(figures)});
	judge(probe, space, &inodes,
	      (struct usage){figures->f_files, less(figures->f_files, figures->f_ffree),
			     figures->f_ffree});
}
