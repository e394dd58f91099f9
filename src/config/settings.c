/* The options that belong to no check. */
#include <ctype.h>
#include <string.h>

#include "nodevet/config/config.h"
#include "nodevet/scheduler/drivers.h"
#include "nodevet/util/argv.h"
#include "nodevet/util/hostlist.h"

const struct option_spec config_top_options[] = {
	{"max_age", OPTION_DURATION, "an older result is no verdict", "5m", .positive = true},
	{"timeout", OPTION_DURATION, "how long each check may take", "10s", .positive = true},
	{"fail_after", OPTION_COUNT,
	 "bad runs in a row before a check fails; a time-out needs one more", "1",
	 .positive = true},
	{"recover_after", OPTION_COUNT, "good runs in a row before a check passes again", "2",
	 .positive = true},
	{"when", OPTION_CHOICE, "idle runs the checks only while the node has no job", "always",
	 .choices = "always|idle"},
	{"boot_wait", OPTION_DURATION,
	 "how long `nodevet run --boot` waits for the node to pass; unless this is set, only 30s "
	 "for a check that fails, and the rest for one that is not ready",
	 "2m"},
	{"cpus", OPTION_CPU_LIST, "keep each run on these housekeeping CPUs, as in 0-1,64",
	 .list = true},
	{"metrics_file", OPTION_PATH, "after each run, write metrics here for node_exporter"},
	{"on_change", OPTION_COMMAND, "run when the node's verdict or its reason changes"},
	{"class", OPTION_TEXT, "a label, such as compute or io, to publish to the scheduler"},
	{0},
};

#define AS_CHOICE(name) #name "|"

static const struct option_spec scheduler_options[] = {
	{"type", OPTION_CHOICE,
	 "the scheduler, which each run tells if it keeps drains; none only sets the paths below",
	 .choices = SCHEDULERS(AS_CHOICE, AS_CHOICE) "none", .required = true},
	{"node", OPTION_TEXT, "this node's name there, if it is not the short host name"},
	{"bin_dir", OPTION_PATH, "where its commands are, if not in a system folder"},
	{"conf", OPTION_PATH,
	 "its config file, if not in the usual place; for LSF, that file's folder; for Flux, the "
	 "broker's socket; for Grid Engine, SGE_ROOT"},
	{"adopt", OPTION_TEXT, "treat drains whose reason starts like this as our own",
	 .list = true},
	{"resume_down", OPTION_CHOICE,
	 "when to resume a node that we drained and that then crashed, or that Slurm set DOWN; "
	 "version is for a drain by a version check",
	 "version", .choices = "version|always|never"},
	{0},
};

/* Together these keep the section within a result's header. */
#define PATH_LIMIT 255
#define PREFIX_LIMIT 64

static int validate_scheduler(const char *title, const struct section *options, struct error *error)
{
	static const char *const paths[] = {"bin_dir", "conf"};
	const struct strings *adopt = section_list(options, "adopt");
	const char *node = section_text(options, "node");

	(void)title;
	if (node && !hostlist_is_name(node))
		return error_set(error, "node: \"%s\" is not one node's name", node);
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (section_has(options, paths[i]) &&
		    strlen(section_text(options, paths[i])) > PATH_LIMIT)
			return error_set(error, "%s is longer than %d bytes", paths[i], PATH_LIMIT);
	if (adopt->count > ADOPT_LIMIT)
		return error_set(error, "adopt takes at most %d prefixes", ADOPT_LIMIT);

	/* An empty prefix would adopt every admin's drain. */
	FOR_EACH_STRING(prefix, adopt)
		if (!*prefix || strlen(prefix) > PREFIX_LIMIT)
			return error_set(error, "adopt: a prefix has 1 to %d bytes", PREFIX_LIMIT);
	return 0;
}

const struct option_spec config_fleet_options[] = {
	{"launcher", OPTION_TEXT,
	 "runs a command on the hostlist %n and prints NODE: TEXT; the command is appended",
	 "clush -u 20 -w %n"},
	{"program", OPTION_TEXT, "how to start nodevet on a node", "nodevet"},
	{"timeout", OPTION_DURATION, "how long the launcher may take to ask every node", "2m",
	 .positive = true},
	{"keep", OPTION_DURATION, "how long the record keeps an event or an outage", "400d",
	 .positive = true},
	{"notify", OPTION_TEXT,
	 "a shell command that gets each incident's messages, as JSON on its input"},
	{0},
};

static int validate_fleet(const char *title, const struct section *options, struct error *error)
{
	const char *launcher = section_text(options, "launcher");
	struct strings words = {0};

	(void)title;
	if (!strstr(launcher, "%n"))
		return error_set(error, "launcher needs %%n, which stands for the hostlist");
	int status = argv_split(launcher, &words, error) < 0 ? error_prefix(error, "launcher") : 0;
	if (status == 0 && argv_split(section_text(options, "program"), &words, error) < 0)
		status = error_prefix(error, "program");
	strings_free(&words);
	return status;
}

static const struct option_spec rollout_options[] = {
	{"nodes", OPTION_HOSTLIST, "the nodes to upgrade; by default all of the scheduler's"},
	{"canary", OPTION_COUNT,
	 "how many must come back healthy before any others start; by default 1, or 0 with the "
	 "action none or test"},
	{"soak", OPTION_DURATION,
	 "how long each canary must then stay healthy, in service, before the others start", "10m"},
	{"max_unavailable", OPTION_COUNT_OR_PERCENT,
	 "how many may be out at once, for any reason; a share is rounded down, but not to 0",
	 "10%"},
	{"max_failed", OPTION_COUNT,
	 "halt when this many have not come back in time; a screen halts only if this is set", "1",
	 .positive = true},
	{"action", OPTION_COMMAND,
	 "reboot; a command to run here, with %n for the node; test, to screen the nodes with "
	 "their active tests; or none, for work by hand in booked windows",
	 "none"},
	{"reboots", OPTION_BOOL,
	 "true releases a node only after a reboot, and false waits for none; by default, nodevet "
	 "looks for signs of one"},
	{"node_timeout", OPTION_DURATION,
	 "how long a node has to come back, from its action's start", "30m", .positive = true},
	{0},
};

/* The name goes into reasons, file names and reservations' names. */
#define ROLLOUT_NAME_LIMIT 64

static int validate_rollout(const char *title, const struct section *options, struct error *error)
{
	struct amount most = section_amount(options, "max_unavailable");
	const char *action = section_text(options, "action");
	size_t length = 0;

	while (isalnum((unsigned char)title[length]) ||
	       (length && title[length] && strchr("-_", title[length])))
		length++;
	if (!length || title[length] || length > ROLLOUT_NAME_LIMIT)
		return error_set(error, "a rollout's name is up to %d letters, digits, - and _",
				 ROLLOUT_NAME_LIMIT);
	if (most.is_percent ? most.percent == 0 : most.absolute == 0)
		return error_set(error, "max_unavailable of 0 would let no node be upgraded");

	/* "systemctl reboot" would reboot the head node. */
	if (strcasecmp(action, "reboot") != 0 && strcasecmp(action, "none") != 0 &&
	    strcasecmp(action, "test") != 0 && !strstr(action, "%n"))
		return error_set(error,
				 "action is reboot, test, none, or a command with %%n for the "
				 "node: it runs on the head node");
	return 0;
}

static const struct option_spec remedy_options[] = {
	{"action", OPTION_COMMAND, "reboot, or a command to run here that reboots the node %n",
	 .required = true},
	{"nodes", OPTION_HOSTLIST,
	 "the nodes that may be rebooted; by default all of the scheduler's"},
	{"tries", OPTION_COUNT, "how many reboots a node gets for one check, before it is held",
	 "2", .positive = true},
	{"max_at_once", OPTION_COUNT, "how many nodes may be rebooting or in their tests at once",
	 "2", .positive = true},
	{"max_alike", OPTION_COUNT,
	 "reboot no node for a check that fails on more nodes than this, or on most of them", "5",
	 .positive = true},
	{"also", OPTION_TEXT, "ids of further checks whose faults a reboot cures", .list = true},
	{"except", OPTION_TEXT, "ids of checks for which no node is rebooted", .list = true},
	{"node_timeout", OPTION_DURATION,
	 "how long a node has to come back and pass its tests, before it is held", "30m",
	 .positive = true},
	{0},
};

static int validate_remedy(const char *title, const struct section *options, struct error *error)
{
	const char *action = section_text(options, "action");

	(void)title;
	if (strcasecmp(action, "reboot") != 0 && !strstr(action, "%n"))
		return error_set(error, "action is reboot, or a command with %%n for the node: it "
					"runs on the head node");
	return 0;
}

const struct settings_kind settings_kinds[] = {
	{"scheduler", "how to drain and release this node", TITLE_NONE, scheduler_options,
	 validate_scheduler},
	{"fleet", "how a head node reaches the others", TITLE_NONE, config_fleet_options,
	 validate_fleet, .for_head_node = true},
	{"rollout", "a paced upgrade, run from a head node", TITLE_REQUIRED, rollout_options,
	 validate_rollout, .for_head_node = true},
	{"remedy", "lets a head node reboot a drained node whose fault a reboot cures", TITLE_NONE,
	 remedy_options, validate_remedy, .for_head_node = true},
	{0},
};

const struct settings_kind *settings_kind_find(const char *name)
{
	for (const struct settings_kind *kind = settings_kinds; kind->name; kind++)
		if (strcasecmp(kind->name, name) == 0)
			return kind;
	return NULL;
}

const struct section *config_section(const struct config *config, const char *name,
				     const char *title)
{
	FOR_EACH_IN(section, config->settings, config->settings_count)
		if (strcmp(section->kind->name, name) == 0 &&
		    strcmp(section->title ? section->title : "", title ? title : "") == 0)
			return section->options;
	return NULL;
}

struct scheduler_settings config_scheduler(const struct config *config)
{
	const struct section *section = config_section(config, "scheduler", NULL);

	if (!section)
		return (struct scheduler_settings){0};

	const struct strings *adopt = section_list(section, "adopt");
	struct scheduler_settings settings = {
		.type = section_text(section, "type"),
		.node = section_text(section, "node"),
		.bin_dir = section_text(section, "bin_dir"),
		.conf = section_text(section, "conf"),
		.resume_down = section_text(section, "resume_down"),
	};
	FOR_EACH_STRING(prefix, adopt)
		settings.adopt[settings.adopt_count++] = prefix;
	return settings;
}
