/* The memory kind: how much memory, swap and huge pages there are, and how much is free. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/check/check.h"
#include "nodevet/check/expect.h"
#include "nodevet/system/meminfo.h"
#include "nodevet/system/pods.h"
#include "nodevet/system/shortage.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define HUGE_PAGE_POOL "/sys/kernel/mm/hugepages/hugepages-%" PRIu64 "kB/%s"

/* A shortage under jobs is normal.  It warns after this long, since it may also be a leak. */
#define QUIET_SHORTAGE_MS HOUR_MS

/* More than daemons free in a moment, and less than the kernel does when it frees a job's. */
#define BEING_FREED (64 * MIB)

/* Pods that hold less than this share of the memory in use are the host's own services. */
#define LEAST_WORKLOAD_PERCENT 10

static const struct option_spec memory_options[] = {
	{"total", OPTION_SIZE, "the size of memory, within the tolerance"},
	{"swap", OPTION_SIZE, "the size of swap, within the tolerance; 0 for none"},
	{"tolerance", OPTION_SIZE_OR_PERCENT,
	 "how far total and swap may differ; the kernel keeps some memory for itself", "3%"},
	{"min_total", OPTION_SIZE, "the least memory, with no tolerance"},
	{"max_total", OPTION_SIZE, "the most memory, with no tolerance"},
	{"min_swap", OPTION_SIZE, "the least swap, with no tolerance"},
	{"max_swap", OPTION_SIZE, "the most swap, with no tolerance"},
	{"min_combined", OPTION_SIZE, "the least memory plus swap, with no tolerance"},
	{"max_combined", OPTION_SIZE, "the most memory plus swap, with no tolerance"},
	{"min_available", OPTION_SIZE_OR_PERCENT, "the least memory that a new job could get"},
	{"min_free", OPTION_SIZE_OR_PERCENT,
	 "the least memory that is free, in buffers or cached; prefer min_available"},
	{"min_swap_free", OPTION_SIZE_OR_PERCENT, "the least unused swap"},
	{"max_swap_used", OPTION_SIZE_OR_PERCENT, "the most swap in use"},
	{"min_combined_free", OPTION_SIZE_OR_PERCENT,
	 "the least memory that is free, in buffers or cached, plus unused swap"},
	SHORTAGE_OPTION("when the limits on what is available, free or used apply"),
	{"huge_pages", OPTION_COUNT, "the fewest huge pages in the pool"},
	{"min_huge_pages_free", OPTION_COUNT, "the fewest free huge pages"},
	{"huge_page_size", OPTION_SIZE, "the pool's page size; by default the kernel's"},
	{"transparent_huge_pages", OPTION_CHOICE, "the required kernel setting",
	 .choices = "always|madvise|never"},
	{0},
};

/* The two differ only where the kernel counts the memory of GPUs as its own. */
struct sizes {
	struct meminfo host;
	struct meminfo with_gpus; /* what a config from release 0.1.0 or from NHC means */
	uint64_t more_huge_pages; /* that count as free */
};

static int read_sizes(struct sizes *sizes, struct error *error)
{
	if (meminfo_read(&sizes->with_gpus, error) < 0)
		return -1;
	sizes->host = sizes->with_gpus;
	sizes->more_huge_pages = 0;
	meminfo_subtract_gpus(&sizes->host);
	return 0;
}

static int validate(const char *title, const struct section *options, struct error *error)
{
	(void)title;
	if (expect_ordered_bounds(memory_options, options, "total", error) < 0 ||
	    expect_ordered_bounds(memory_options, options, "swap", error) < 0)
		return -1;
	return expect_ordered_bounds(memory_options, options, "combined", error);
}

/* Sizes differ a little between identical nodes, so the size is not in the summary. */
static void report_size(struct probe *probe, const char *what, uint64_t size, bool too_little,
			const char *option)
{
	probe_fail(probe, "%s %s than the %s wanted", too_little ? "less" : "more", what,
		   units_size(section_size(probe->options, option)).text);
	probe_detail(probe, "%s of %s", units_size(size).text, what);
}

static bool is_near(const struct section *options, uint64_t size, uint64_t wanted)
{
	uint64_t gap = size < wanted ? wanted - size : size - wanted;

	return gap <= amount_of(section_amount(options, "tolerance"), wanted);
}

/* Checks `name` if it is an option, and min_NAME and max_NAME.  They may count `of_gpus` in. */
static void judge_size(struct probe *probe, const char *what, uint64_t size, uint64_t of_gpus,
		       const char *name)
{
	const struct section *options = probe->options;
	const char *low = TEXT("min_%s", name);
	const char *high = TEXT("max_%s", name);

	if (option_find(memory_options, name) && section_has(options, name)) {
		uint64_t wanted = section_size(options, name);

		if (!is_near(options, size, wanted) && !is_near(options, size + of_gpus, wanted))
			report_size(probe, what, size, size < wanted, name);
	}
	if (size + of_gpus < section_size(options, low))
		report_size(probe, what, size, true, low);
	if (section_has(options, high) && size > section_size(options, high))
		report_size(probe, what, size, false, high);
}

static uint64_t huge_page_size(const struct section *options, const struct meminfo *memory)
{
	uint64_t size = section_size(options, "huge_page_size");

	return size ? size : memory->huge_page_size;
}

/* Reads a count from the pool.  Returns 0 if the kernel has no pool of that size. */
static uint64_t huge_pages(const struct section *options, const struct meminfo *memory,
			   const char *file)
{
	uint64_t count = 0;

	file_read_number(&count, HUGE_PAGE_POOL, huge_page_size(options, memory) / 1024, file);
	return count;
}

static void judge_huge_pages(struct probe *probe, const struct meminfo *memory)
{
	const char *wanted = section_text(probe->options, "transparent_huge_pages");

	if (section_has(probe->options, "huge_pages")) {
		uint64_t count = huge_pages(probe->options, memory, "nr_hugepages");

		probe_measure(probe, "huge_pages", NULL, (double)count);
		if (count < section_count(probe->options, "huge_pages")) {
			probe_fail(probe, "fewer huge pages than the %s wanted",
				   section_text(probe->options, "huge_pages"));
			probe_detail(probe, "%" PRIu64 " in the pool", count);
		}
	}
	if (!wanted)
		return;
	/* "always [madvise] never"; a kernel built without them has no such file. */
	char *rest = SYSFS("/sys/kernel/mm/transparent_hugepage/enabled");

	strsep(&rest, "[");
	const char *chosen = rest ? strsep(&rest, "]") : "never";
	if (strcmp(chosen, wanted) != 0)
		probe_fail(probe, "transparent huge pages are set to %s, wanted %s", chosen,
			   wanted);
}

/* A limit that the host's memory could never meet must count the GPUs' in. */
static const struct meminfo *memory_for_limits(const struct section *options,
					       const struct sizes *sizes)
{
	uint64_t total = sizes->host.total;
	uint64_t combined = total + sizes->host.swap_total;
	bool is_too_small =
		amount_of(section_amount(options, "min_available"), total) > total ||
		amount_of(section_amount(options, "min_free"), total) > total ||
		amount_of(section_amount(options, "min_combined_free"), combined) > combined;

	return is_too_small ? &sizes->with_gpus : &sizes->host;
}

/* Finds the first limit on use that is broken, and describes it.  Returns false if none is. */
static bool find_shortage(const struct section *options, const struct sizes *sizes,
			  const char **summary, struct error *detail)
{
	const struct meminfo *memory = memory_for_limits(options, sizes);
	const struct {
		const char *option, *summary, *state;
		uint64_t value, whole;
	} limits[] = {
		{"min_available", "low on available memory", "available", memory->available,
		 memory->total},
		{"min_free", "low on free memory", "free", memory->free_or_cached, memory->total},
		{"min_swap_free", "low on swap", "free", memory->swap_free, memory->swap_total},
		{"max_swap_used", "too much swap in use", "used",
		 memory->swap_total - memory->swap_free, memory->swap_total},
		{"min_combined_free", "low on memory plus swap", "free",
		 memory->free_or_cached + memory->swap_free, memory->total + memory->swap_total},
	};

	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		const char *option = limits[i].option;
		bool is_maximum = strncmp(option, "max", 3) == 0;
		uint64_t limit = amount_of(section_amount(options, option), limits[i].whole);

		if (section_has(options, option) &&
		    (is_maximum ? limits[i].value > limit : limits[i].value < limit)) {
			*summary = limits[i].summary;
			error_set(detail, "%s %s, wanted %s%s", units_size(limits[i].value).text,
				  limits[i].state, is_maximum ? "at most " : "",
				  section_text(options, option));
			return true;
		}
	}
	uint64_t wanted = section_count(options, "min_huge_pages_free");
	uint64_t count = wanted ? huge_pages(options, memory, "free_hugepages") : 0;
	*summary = "low on huge pages";
	error_set(detail, "%" PRIu64 " free, wanted %" PRIu64, count, wanted);
	return count + sizes->more_huge_pages < wanted;
}

struct first_look {
	const struct probe *probe;
	const struct sizes *sizes;
};

static uint64_t unused_bytes(const struct sizes *sizes)
{
	return sizes->with_gpus.available + sizes->with_gpus.swap_free;
}

/* The kernel may free a job's tmpfs and pinned pages after its last process has gone. */
static enum shortage_trend measure_again(void *context)
{
	const struct first_look *first = context;
	struct sizes sizes;
	const char *summary;
	struct error unused;

	if (read_sizes(&sizes, &unused) < 0)
		return SHORTAGE_SAME;
	if (!find_shortage(first->probe->options, &sizes, &summary, &unused))
		return SHORTAGE_OVER;
	bool is_rising = unused_bytes(&sizes) >= unused_bytes(first->sizes) + BEING_FREED;
	return first->probe->follows_job && is_rising ? SHORTAGE_EASING : SHORTAGE_SAME;
}

static void give_back(struct meminfo *memory, const struct pods_memory *pods)
{
	memory->available += pods->held;
	memory->free_or_cached += pods->held;
	memory->swap_free = MIN(memory->swap_free + pods->swap, memory->swap_total);
}

/* Whether every limit would be met without the pods. */
static bool is_due_to_pods(void *context)
{
	const struct first_look *first = context;
	const struct section *options = first->probe->options;
	struct sizes sizes = *first->sizes;
	struct pods_memory pods = pods_read_memory(huge_page_size(options, &sizes.host));
	uint64_t used = sizes.host.total - MIN(sizes.host.available, sizes.host.total);
	const char *summary;
	struct error unused;

	if (pods.held < used / 100 * LEAST_WORKLOAD_PERCENT)
		pods.held = 0;
	give_back(&sizes.host, &pods);
	give_back(&sizes.with_gpus, &pods);
	sizes.more_huge_pages = pods.huge_pages;
	return !find_shortage(options, &sizes, &summary, &unused);
}

static void judge_use(struct probe *probe, const struct sizes *sizes)
{
	struct first_look first = {probe, sizes};
	struct shortage shortage = {"shortage", .measure_again = measure_again, .context = &first,
				    .is_due_to_pods = is_due_to_pods};
	const char *summary;
	struct error detail;

	if (!find_shortage(probe->options, sizes, &summary, &detail))
		return;
	if (shortage_counts(probe, &shortage)) {
		probe_fail(probe, "%s", summary);
		probe_detail(probe, "%s", detail.text);
	} else if (shortage.excuse && shortage.lasted_ms >= QUIET_SHORTAGE_MS) {
		probe_warn(probe, "%s", summary);
		probe_detail(probe, "%s, but %s", detail.text, shortage.excuse);
	} else if (shortage.excuse) {
		probe_detail(probe, "%s, but %s", summary, shortage.excuse);
	}
}

static void observe(struct probe *probe)
{
	struct sizes sizes;
	struct error error;

	if (read_sizes(&sizes, &error) < 0) {
		probe_unknown(probe, "%s", error.text);
		return;
	}
	struct meminfo memory = sizes.host;
	uint64_t of_gpus = sizes.with_gpus.total - memory.total;

	judge_size(probe, "memory", memory.total, of_gpus, "total");
	probe_mark_permanent(probe);
	judge_size(probe, "swap", memory.swap_total, 0, "swap");
	judge_size(probe, "memory plus swap", memory.total + memory.swap_total, of_gpus,
		   "combined");
	judge_huge_pages(probe, &memory);
	judge_use(probe, &sizes);
	probe_ok(probe, "%s, %s swap", units_size(memory.total).text,
		 memory.swap_total ? units_size(memory.swap_total).text : "no");
	if (probe->finding.status == STATUS_OK)
		probe_detail(probe, "%s available", units_size(memory.available).text);
	probe_measure(probe, "total_bytes", NULL, (double)memory.total);
	probe_measure(probe, "available_bytes", NULL, (double)memory.available);
	probe_measure(probe, "swap_bytes", NULL, (double)memory.swap_total);
	probe_measure(probe, "swap_free_bytes", NULL, (double)memory.swap_free);
}

static void suggest(struct draft *draft)
{
	struct meminfo memory;
	struct error unused;

	if (meminfo_read(&memory, &unused) < 0)
		return;
	meminfo_subtract_gpus(&memory);
	draft_comment(draft, "Memory as the kernel counts it, a little under what is fitted.");
	draft_begin(draft, "memory", NULL);
	/* Not units_size(): a tenth of a TiB would be more than the tolerance. */
	bool is_large = memory.total >= 100 * GIB;
	draft_option(draft, "total", "%.0f%s",
		     (double)memory.total / (double)(is_large ? GIB : MIB),
		     is_large ? "GiB" : "MiB");
	draft_option(draft, "tolerance", "3%%");
	if (memory.available > memory.total / 10)
		draft_option(draft, "min_available", "5%%");
	draft_end(draft);
}

const struct check_kind memory_kind = {
	.name = "memory",
	.help = "memory, swap and huge pages: how much there is, and how much is left",
	.description = "With no options it only reports the sizes. A job may use all of its "
		       "memory, so the limits on available, free or used memory fail only while no "
		       "job or Epilog runs, unless judge_use is always. While jobs run, a shortage "
		       "warns after an hour. A shortage that has failed keeps failing until it "
		       "ends, even if a job starts. Sizes are always checked. The memory of GPUs "
		       "is left out, where the kernel counts it. What Kubernetes pods use is "
		       "excused as a job's use is.",
	ANY_TITLE,
	.options = memory_options,
	.validate = validate,
	.observe = observe,
	.suggest = suggest,
};
