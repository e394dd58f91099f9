/* Adds doctor's findings, and finds and runs a scheduler's commands. */
#include "nodevet/scheduler/examine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

void doctor_note(struct doctor *doctor, const char *id, enum status status, const char *format, ...)
{
	struct check_record *record = result_add(doctor->findings, id);
	FORMAT_ARGUMENTS(summary, format);
	record->finding.status = status;
	record->history.failing = status == STATUS_FAIL;
	buffer_add_text(&record->finding.summary, summary);
	free(summary);
}

void doctor_advise(struct doctor *doctor, const char *format, ...)
{
	struct result *findings = doctor->findings;
	FORMAT_ARGUMENTS(advice, format);
	buffer_add_text(&findings->records[findings->count - 1].finding.detail, advice);
	free(advice);
}

const char *doctor_caller(const struct doctor *doctor)
{
	return doctor->is_head ? "nodevet under cron" : "the gate";
}

const char *daemon_file(const struct doctor *doctor, struct path *path, const char *name)
{
	snprintf(path->text, sizeof(path->text), "/proc/%d/cwd/%s", doctor->daemon, name);
	return path->text;
}

bool program_is_runnable(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & 0111;
}

bool program_find(const char *name, const char *search_path, struct path *folder)
{
	char *folders = xstrdup(search_path ? search_path : "");
	struct path program;
	bool found = false;

	for (char *rest = folders; rest && !found;) {
		text_copy(folder->text, sizeof(folder->text), strsep(&rest, ":"));
		found = *folder->text == '/' &&
			program_is_runnable(path_join(&program, folder->text, name));
	}
	free(folders);
	return found;
}

bool script_has_line(const char *path, const char *with, const char *without)
{
	struct buffer script = {0};
	bool has = false;

	/* A binary has a NUL in its first line, and so is read no further. */
	file_read(path, DOCTOR_FILE_LIMIT, &script);
	for (char *cursor = script.data, *line; !has && (line = text_next_line(&cursor));)
		has = *text_trim(line) != '#' && strstr(line, with) &&
		      !(without && strstr(line, without));
	buffer_free(&script);
	return has;
}

bool program_is_gate(const char *path)
{
	struct path real;

	return realpath(path, real.text) && text_ends_with(real.text, "/nodevet-gate");
}

bool program_calls_gate(const char *path, const char *without)
{
	return program_is_gate(path) || script_has_line(path, "nodevet-gate", without);
}

const char *callout_fault(const char *value)
{
	if (program_is_runnable(value))
		return program_calls_gate(value, NULL) ? NULL
						       : "is not the gate, and does not call it";
	if (strpbrk(value, " \t"))
		return "has arguments, so it is never run";
	return "is not a program on this node";
}

void settings_parse(char *text, const char *separator, struct pairs *settings)
{
	for (char *line; (line = strsep(&text, separator));) {
		const char *name = text_trim(strsep(&line, "="));

		if (line)
			pairs_add(settings, name, text_trim(line));
	}
}

const char *setting_value(const struct pairs *settings, const char *name)
{
	const char *value = pairs_get(settings, name);

	return value && strcmp(value, "(null)") != 0 ? value : "";
}

/* Looks for the command on the admin's PATH, and then near the daemon. */
static bool find_elsewhere(const struct doctor *doctor, const char *command, struct path *folder)
{
	struct path daemon = doctor->daemon_program;
	struct path found;

	if (program_find(command, getenv("PATH"), folder))
		return true;
	if (!*daemon.text)
		return false;
	*basename(daemon.text) = '\0';

	char *folders = xformat("%s:%s../bin", daemon.text, daemon.text);
	bool exists = program_find(command, folders, &found) && realpath(found.text, folder->text);
	free(folders);
	return exists;
}

bool doctor_locate(struct doctor *doctor, const char *command, bool gate_needs_it)
{
	char *search_path =
		scheduler_search_path(scheduler_named(doctor->settings.type), &doctor->settings);
	struct path folder;
	bool on_path = program_find(command, search_path, &folder);

	free(search_path);
	if (on_path)
		return true;

	bool found = find_elsewhere(doctor, command, &folder);
	if (found)
		doctor->settings.bin_dir = result_keep(doctor->findings, folder.text);
	if (gate_needs_it) {
		doctor_note(doctor, "scheduler:bin_dir", STATUS_FAIL,
			    "%s does not have your PATH, and will not find %s",
			    doctor_caller(doctor), command);
		doctor_advise(doctor, "set bin_dir = \"%s\" in the config's scheduler section",
			      found ? folder.text : "ITS FOLDER");
	} else if (!found) {
		doctor_note(doctor, TEXT("scheduler:%s", command), STATUS_UNKNOWN,
			    "not found, so it could not be asked");
		doctor_advise(doctor, "run nodevet doctor with %s on PATH", command);
	}
	return found;
}

char *doctor_run(const char *const *argv, struct error *error)
{
	return scheduler_ask(&(struct scheduler){0}, &(struct scheduler_settings){0}, argv,
			     DOCTOR_CALL_MS, error);
}

char *doctor_ask(const struct doctor *doctor, const char *const *argv, struct error *error)
{
	return scheduler_ask(scheduler_named(doctor->settings.type), &doctor->settings, argv,
			     DOCTOR_CALL_MS, error);
}

char *doctor_reach(struct doctor *doctor, const char *const *argv, struct error *error)
{
	const char *conf = doctor->settings.conf;
	char *answer = NULL;

	if (conf && access(conf, R_OK) < 0)
		error_set(error, "%s: %m", conf);
	else
		answer = doctor_ask(doctor, argv, error);
	if (answer || !doctor->shell_conf)
		return answer;
	doctor->settings.conf = doctor->shell_conf;
	if (!(answer = doctor_ask(doctor, argv, error)))
		return NULL;
	doctor_note(doctor, "scheduler:conf", STATUS_FAIL,
		    "%s works only with your environment, which %s does not have", argv[0],
		    doctor_caller(doctor));
	doctor_advise(doctor, "set conf = \"%s\" in the config's scheduler section",
		      doctor->shell_conf);
	return answer;
}

void doctor_note_node_name(struct doctor *doctor, const struct error *error)
{
	static const char id[] = "scheduler:node";

	if (!error) {
		doctor_note(doctor, id, STATUS_OK, "the scheduler knows %s", doctor->node);
	} else if (strstr(error->text, "not found") || strstr(error->text, "Unknown node")) {
		/* A daemon may pass the name to the gate.  Then only `nodes` and a sync need it. */
		doctor_note(doctor, id, doctor->syncs ? STATUS_FAIL : STATUS_WARN,
			    "the scheduler has no node called %s", doctor->node);
		doctor_advise(doctor, "set node = NAME in the config's scheduler section");
	} else {
		doctor_note(doctor, id, STATUS_UNKNOWN, "%s", error->text);
		doctor_advise(doctor, "try again when the scheduler answers promptly");
	}
}
