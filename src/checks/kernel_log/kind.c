/* kernel_log: lines in the kernel's log, each read once and counted within a window. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/check.h"
#include "nodevet/clock.h"
#include "nodevet/counters.h"
#include "nodevet/draft.h"
#include "nodevet/kmsg.h"
#include "nodevet/pattern.h"

#define WHOLE_BOOT_MS (36500 * DAY_MS)

static const char *const levels[] = {"emerg",   "alert",  "crit", "err",
				     "warning", "notice", "info", "debug"};

/*
 * After one of these the node is not to be trusted.  No job causes them in the course of its work,
 * which is why a loop device, such as a container's damaged image, is left out.
 */
static const char *const known_faults[] = {
	"BUG: unable to handle *",
	"BUG: kernel NULL pointer dereference*",
	"kernel BUG at *",
	"Oops: *",
	"general protection fault*",
	"Internal error: Oops*",
	"Watchdog detected hard LOCKUP*",
	"watchdog: *Watchdog detected hard LOCKUP*",
	"NMI watchdog: *Watchdog detected hard LOCKUP*",
	"EXT4-fs ([!l]*): Remounting filesystem read-only",
	"XFS ([!l]*): *Shutting down filesystem*",
};

static const struct option_spec options[] = {
	{"match", OPTION_PATTERN, "lines that count, and with a ! those that never do",
	 .list = true},
	{"level", OPTION_CHOICE, "only lines of this level or a graver one count",
	 .choices = "emerg|alert|crit|err|warning|notice|info|debug"},
	{"max_count", OPTION_COUNT, "how many such lines the window may hold", "0"},
	{"window", OPTION_DURATION, "how long a line counts; 0 is until the next boot", "1h"},
	{"latch", OPTION_BOOL, "true keeps it failed until a reboot or `nodevet clear`", "false"},
	{"require", OPTION_PATTERN, "lines that must have been logged since boot", .list = true},
	{"job_text", OPTION_BOOL,
	 "true also matches the names of processes in a line, which any job can choose", "false"},
	{0},
};

struct rule {
	const char *source;
	struct pattern *pattern;
	bool seen;
};

struct rules {
	struct rule *items;
	size_t count;
};

struct reading {
	struct rules counted;
	struct rules ignored;
	struct rules required;
	bool counts_any_line;
	bool job_text;
	int level;
	struct tally tally;
	bool has_news;
	char *cause;     /* the pattern that began the trouble */
	char *last_line; /* that counted */
};

/* Nobody types a whole line of the log, so plain text is looked for anywhere in one. */
static void rules_add(struct rules *rules, const char *source)
{
	char *widened = xformat(pattern_is_literal(source) ? "*%s*" : "%s", source);
	struct error unused;

	*ARRAY_APPEND(rules->items, rules->count) =
		(struct rule){source, pattern_create(widened, &unused)};
	free(widened);
}

static const struct rule *rules_find(const struct rules *rules, const char *text)
{
	for (size_t i = 0; i < rules->count; i++)
		if (pattern_matches(rules->items[i].pattern, text))
			return &rules->items[i];
	return NULL;
}

static void rules_free(struct rules *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		pattern_destroy(rules->items[i].pattern);
	free(rules->items);
}

static void read_options(struct reading *reading, const struct section *section)
{
	const struct strings *matches = section_list(section, "match");
	const struct strings *required = section_list(section, "require");

	for (size_t i = 0; i < matches->count; i++) {
		bool negated = matches->items[i][0] == '!';

		rules_add(negated ? &reading->ignored : &reading->counted,
			  matches->items[i] + negated);
	}
	for (size_t i = 0; i < required->count; i++)
		rules_add(&reading->required, required->items[i]);

	reading->job_text = section_bool(section, "job_text");
	reading->level = COUNT_OF(levels) - 1;
	for (int i = 0; i < reading->level; i++)
		if (section_is(section, "level", levels[i]))
			reading->level = i;
	reading->counts_any_line = !reading->counted.count && section_has(section, "level");
	if (!reading->counted.count && !reading->counts_any_line && !required->count)
		for (size_t i = 0; i < COUNT_OF(known_faults); i++)
			rules_add(&reading->counted, known_faults[i]);
}

static void replace(char **text, const char *newer)
{
	free(*text);
	*text = newer ? xstrdup(newer) : NULL;
}

static void visit(const struct kmsg_record *record, void *context)
{
	struct reading *reading = context;
	const char *text = reading->job_text ? record->line : record->text;

	for (size_t i = 0; i < reading->required.count; i++)
		reading->required.items[i].seen |=
			pattern_matches(reading->required.items[i].pattern, text);
	if (record->level > reading->level || record->age_ms >= reading->tally.window_ms)
		return;

	const struct rule *rule = rules_find(&reading->counted, text);
	if ((!rule && !reading->counts_any_line) || rules_find(&reading->ignored, text))
		return;
	tally_add(&reading->tally, 1, record->age_ms);
	reading->has_news = true;
	replace(&reading->last_line, record->line);
	if (!reading->cause && rule)
		reading->cause = xformat("\"%s\"", rule->source);
	else if (!reading->cause)
		reading->cause = xformat("a line of level %s or graver", levels[reading->level]);
}

static void judge_count(struct probe *probe, const struct reading *reading)
{
	uint64_t count = tally_total(&reading->tally);

	probe_measure(probe, "lines", NULL, (double)count);
	if (!count)
		return;

	bool too_many = count > section_count(probe->options, "max_count");
	bool latches = section_bool(probe->options, "latch");
	if (too_many && latches && reading->has_news)
		probe_latch(probe, "logged %s", reading->cause);
	else if (too_many && !latches)
		probe_fail(probe, "logged %s", reading->cause);
	probe_detail(probe, "%" PRIu64 " so far, the last: %s", count, reading->last_line);
	tally_remember(&reading->tally, probe, "tally");
	probe_remember(probe, "cause", "%s", reading->cause);
	probe_remember(probe, "line", "%.300s", reading->last_line);
}

static void judge_required(struct probe *probe, const struct rules *required)
{
	for (size_t i = 0; i < required->count; i++) {
		char *key = xformat("seen.%zu", i);

		if (required->items[i].seen || probe_recall(probe, key))
			probe_remember(probe, key, "yes");
		else
			probe_fail(probe, "has not logged \"%s\"", required->items[i].source);
		free(key);
	}
}

/* What decides which lines count or are wanted, for the caller to free. */
static char *describe_rules(const struct section *section, const struct reading *reading)
{
	char *matches = strings_join(section_list(section, "match"), ", ");
	char *required = strings_join(section_list(section, "require"), ", ");
	char *rules =
		xformat("%d %d {%s} {%s}", reading->level, reading->job_text, matches, required);

	free(matches);
	free(required);
	return rules;
}

static void observe(struct probe *probe)
{
	int64_t window_ms = section_duration(probe->options, "window");
	struct reading reading = {0};

	read_options(&reading, probe->options);

	/* What other patterns found says nothing of these, so the log is read anew. */
	char *rules = describe_rules(probe->options, &reading);
	const char *old_rules = probe_recall(probe, "rules");
	if (old_rules && strcmp(old_rules, rules) != 0)
		probe_forget(probe);
	tally_recall(&reading.tally, probe, "tally", window_ms ? window_ms : WHOLE_BOOT_MS);
	if (tally_total(&reading.tally)) {
		replace(&reading.cause, probe_recall(probe, "cause"));
		replace(&reading.last_line, probe_recall(probe, "line"));
	}
	if (kmsg_read_new(probe, visit, &reading) == 0) {
		judge_count(probe, &reading);
		judge_required(probe, &reading.required);
		probe_remember(probe, "rules", "%s", rules);
		probe_ok(probe, "nothing amiss");
	}
	free(rules);
	rules_free(&reading.counted);
	rules_free(&reading.ignored);
	rules_free(&reading.required);
	free(reading.cause);
	free(reading.last_line);
}

static int validate(const char *title, const struct section *section, struct error *error)
{
	const struct strings *required = section_list(section, "require");
	int64_t window_ms = section_duration(section, "window");

	(void)title;
	if (window_ms && window_ms < section_duration(section, "every"))
		return error_set(error, "a window shorter than every would let lines go unseen");
	for (size_t i = 0; i < required->count; i++)
		if (required->items[i][0] == '!')
			return error_set(error,
					 "require: a line that must not appear goes in match");
	return 0;
}

static void suggest(struct draft *draft)
{
	if (geteuid() != 0 || access("/dev/kmsg", R_OK) < 0)
		return;
	draft_comment(draft, "Kernel crashes, and filesystems that have shut down.");
	draft_begin(draft, "kernel_log", NULL);
	draft_option(draft, "severity", "warn");
	draft_option(draft, "every", "5m");
	draft_end(draft);
}

const struct check_kind kernel_log_kind = {
	.name = "kernel_log",
	.help = "the kernel has not logged trouble",
	.description =
		"With no options, it fails for an hour after an oops, a kernel BUG, a hard lockup, "
		"or "
		"an ext4 or XFS filesystem shutting down; a plain `match`, `level` or `require` "
		"takes the place of that list.  Plain text matches anywhere in a line, and a glob "
		"the whole line.  Lines written from user space never count, and process names in "
		"lines of known forms are hidden, so that a job cannot drain a node by its name.",
	.title = TITLE_OPTIONAL,
	.title_help = "a label, to tell several apart",
	.options = options,
	.validate = validate,
	.observe = observe,
	.suggest = suggest,
};
