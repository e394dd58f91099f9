/*
 * What doctor examines for Kubernetes: the running node-problem-detector's config, and what its pod
 * can see.  It reads both through /proc, and never calls the API server.
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kubernetes.h"
#include "nodevet/scheduler/examine.h"
#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define PLUGIN_ID "kubernetes:plugin"
#define RESULT_ID "kubernetes:result"
#define HOLD_ID "kubernetes:hold"
#define CONFIG_FLAG "--config.custom-plugin-monitor"
#define OLD_CONFIG_FLAG "--custom-plugin-monitors"
#define DEFAULT_OUTPUT_LENGTH 80

/* A config of node-problem-detector's, and its rule that calls the gate. */
struct monitor {
	json_t *config;
	const json_t *rule;
	struct path file;
};

/* Returns the path by which we reach a file that the daemon knows by this name. */
static const char *in_pod(const struct doctor *doctor, struct path *path, const char *name)
{
	if (*name != '/')
		return daemon_file(doctor, path, name);
	snprintf(path->text, sizeof(path->text), "/proc/%d/root%s", doctor->daemon, name);
	return path->text;
}

static const char *member_text(const json_t *object, const char *name)
{
	const char *text = json_string_value(json_object_get(object, name));

	return text ? text : "";
}

/* A flag's value follows "=" or is the next argument, and has commas between its files. */
static void list_config_files(const struct doctor *doctor, struct strings *files)
{
	struct buffer arguments = {0};
	bool is_value = false;

	file_read(TEXT("/proc/%d/cmdline", doctor->daemon), DOCTOR_FILE_LIMIT, &arguments);
	for (size_t at = 0; at < arguments.length;) {
		char *value = arguments.data + at;

		at += strlen(value) + 1;
		if (!is_value) {
			const char *flag = strsep(&value, "=");

			if (strcmp(flag, CONFIG_FLAG) != 0 && strcmp(flag, OLD_CONFIG_FLAG) != 0)
				continue;
		}
		is_value = !value;
		while (value)
			strings_add(files, strsep(&value, ","));
	}
	buffer_free(&arguments);
}

static bool passes_option(const json_t *rule, const char *program, const char *option)
{
	const char *first = json_string_value(json_array_get(json_object_get(rule, "args"), 0));

	return (first && strcmp(first, option) == 0) || script_has_line(program, option, NULL);
}

/* Finds the rule that asks the gate for the end of a hold, or else one for the verdict. */
static const json_t *find_rule(const struct doctor *doctor, const json_t *config, bool for_hold)
{
	const json_t *rules = json_object_get(config, "rules");
	struct path path;

	for (size_t i = 0; i < json_array_size(rules); i++) {
		const json_t *rule = json_array_get(rules, i);
		const char *program = in_pod(doctor, &path, member_text(rule, "path"));

		if ((text_ends_with(program, "nodevet-gate") ||
		     script_has_line(program, "nodevet-gate", NULL)) &&
		    passes_option(rule, program, HOLD_ENDED_OPTION) == for_hold)
			return rule;
	}
	return NULL;
}

/* On success, the caller frees the config. */
static bool find_monitor(const struct doctor *doctor, struct monitor *monitor, bool for_hold)
{
	struct strings files = {0};
	struct path path;

	list_config_files(doctor, &files);
	monitor->rule = NULL;
	for (size_t i = 0; i < files.count && !monitor->rule; i++) {
		struct buffer text = {0};

		text_copy(monitor->file.text, sizeof(monitor->file.text), files.items[i]);
		file_read(in_pod(doctor, &path, files.items[i]), DOCTOR_FILE_LIMIT, &text);
		monitor->config = json_loads(buffer_text(&text), 0, NULL);
		if (!(monitor->rule = find_rule(doctor, monitor->config, for_hold)))
			json_decref(monitor->config);
		buffer_free(&text);
	}
	strings_free(&files);
	return monitor->rule;
}

static void examine_rule(struct doctor *doctor, const struct monitor *monitor)
{
	const char *program = member_text(monitor->rule, "path");
	struct path path;

	if (!program_is_runnable(in_pod(doctor, &path, program))) {
		doctor_note(doctor, PLUGIN_ID, STATUS_FAIL,
			    "node-problem-detector has no program %s", program);
		doctor_advise(doctor, "mount the folder of %s there, in its pod",
			      doctor->gate.text);
	} else if (!passes_option(monitor->rule, path.text, PLUGIN_OPTION)) {
		doctor_note(doctor, PLUGIN_ID, STATUS_FAIL,
			    "the gate lacks " PLUGIN_OPTION ", so a sick node shows as Unknown");
		doctor_advise(doctor, "set \"args\": [\"" PLUGIN_OPTION "\"] in %s",
			      monitor->file.text);
	} else if (strcmp(member_text(monitor->rule, "type"), "permanent") != 0) {
		doctor_note(doctor, PLUGIN_ID, STATUS_FAIL,
			    "its rule is not permanent, so it sets no condition");
		doctor_advise(doctor, "set \"type\": \"permanent\" in %s", monitor->file.text);
	} else {
		doctor_note(doctor, PLUGIN_ID, STATUS_OK, "the gate sets the condition %s",
			    member_text(monitor->rule, "condition"));
	}
}

/* The folder must be shared, and not the file, since each run replaces the file. */
static bool shares_folder(const struct doctor *doctor, const char *folder)
{
	struct path path;
	struct stat ours;
	struct stat pods;

	return stat(folder, &ours) == 0 && stat(in_pod(doctor, &path, folder), &pods) == 0 &&
	       ours.st_dev == pods.st_dev && ours.st_ino == pods.st_ino;
}

static void examine_mounts(struct doctor *doctor)
{
	bool has_shm = shares_folder(doctor, "/dev/shm");
	bool has_state = shares_folder(doctor, SYSTEM_STATE_DIR);

	if (has_shm && has_state) {
		doctor_note(doctor, RESULT_ID, STATUS_OK, "the gate can read both copies");
		return;
	}
	if (has_shm || has_state)
		doctor_note(doctor, RESULT_ID, STATUS_WARN,
			    "the gate cannot read the copy in %s, so it has no verdict if the "
			    "other is lost",
			    has_shm ? SYSTEM_STATE_DIR : "/dev/shm");
	else
		doctor_note(doctor, RESULT_ID, STATUS_FAIL,
			    "the gate cannot read the node's result, so it never has a verdict");
	doctor_advise(doctor, "mount the node's /dev/shm and " SYSTEM_STATE_DIR
			      " in node-problem-detector's pod, under the same names");
}

static void examine_hold_rule(struct doctor *doctor)
{
	static const char consequence[] = "so a node stays out after nodevet release";
	struct monitor monitor;
	struct path path;

	if (!find_monitor(doctor, &monitor, true)) {
		doctor_note(doctor, HOLD_ID, STATUS_FAIL,
			    "no rule calls the gate with " HOLD_ENDED_OPTION ", %s", consequence);
		doctor_advise(doctor,
			      "add nodevet's node-problem-detector-hold.json to its " CONFIG_FLAG);
		return;
	}

	const char *program = member_text(monitor.rule, "path");
	if (!program_is_runnable(in_pod(doctor, &path, program))) {
		doctor_note(doctor, HOLD_ID, STATUS_FAIL,
			    "node-problem-detector has no program %s, %s", program, consequence);
		doctor_advise(doctor, "correct the path in %s", monitor.file.text);
	} else if (!shares_folder(doctor, SYSTEM_STATE_DIR)) {
		doctor_note(doctor, HOLD_ID, STATUS_FAIL,
			    "the gate cannot read " SYSTEM_STATE_DIR ", %s", consequence);
		doctor_advise(doctor, "mount it in node-problem-detector's pod, under that name");
	} else {
		doctor_note(doctor, HOLD_ID, STATUS_OK, "the gate reports the end of a hold");
	}
	json_decref(monitor.config);
}

static void examine_setting(struct doctor *doctor, const struct monitor *monitor, const char *name,
			    const char *consequence)
{
	if (json_is_true(json_object_get(json_object_get(monitor->config, "pluginConfig"), name)))
		return;
	doctor_note(doctor, TEXT("kubernetes:%s", name), STATUS_WARN, "off, so %s", consequence);
	doctor_advise(doctor, "set it to true in the pluginConfig of %s", monitor->file.text);
}

static void examine_settings(struct doctor *doctor, const struct monitor *monitor)
{
	const json_t *set = json_object_get(json_object_get(monitor->config, "pluginConfig"),
					    "max_output_length");
	long long length = set ? json_integer_value(set) : DEFAULT_OUTPUT_LENGTH;

	if (length < REASON_LIMIT) {
		doctor_note(doctor, "kubernetes:max_output_length", STATUS_WARN,
			    "a reason is cut after %lld bytes", length);
		doctor_advise(doctor, "set it to %d in the pluginConfig of %s", REASON_LIMIT,
			      monitor->file.text);
	}
	examine_setting(doctor, monitor, "enable_message_change_based_condition_update",
			"the condition keeps its first reason when the fault changes");
	examine_setting(doctor, monitor, "skip_initial_status",
			"a restart of node-problem-detector can show a sick node as healthy");
}

static void examine_node(struct doctor *doctor)
{
	struct monitor monitor;
	struct path path;

	if (!doctor->daemon)
		return;
	if (find_monitor(doctor, &monitor, false)) {
		examine_rule(doctor, &monitor);
		examine_mounts(doctor);
		examine_hold_rule(doctor);
		examine_settings(doctor, &monitor);
		json_decref(monitor.config);
	} else if (access(in_pod(doctor, &path, "/"), F_OK) < 0) {
		doctor_note(doctor, PLUGIN_ID, STATUS_UNKNOWN,
			    "only root can read node-problem-detector's config");
		doctor_advise(doctor, "run nodevet doctor as root");
	} else {
		doctor_note(doctor, PLUGIN_ID, STATUS_FAIL,
			    "no rule of node-problem-detector's calls the gate");
		doctor_advise(doctor,
			      "add nodevet's node-problem-detector.json to its " CONFIG_FLAG);
	}
}

/* Many hosts run it for other ends, among them head nodes and the nodes of other schedulers. */
static bool owns_daemon(const struct doctor *doctor)
{
	struct monitor monitor;

	if (scheduler_named(doctor->settings.type) == &kubernetes_scheduler)
		return true;
	if (!find_monitor(doctor, &monitor, false))
		return false;
	json_decref(monitor.config);
	return true;
}

const struct doctor_ops kubernetes_doctor = {examine_node, owns_daemon};
