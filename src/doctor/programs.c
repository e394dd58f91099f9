/* Daemons that run, and programs that could. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/file.h"
#include "nodevet/processes.h"
#include "nodevet/text.h"
#include "private.h"

pid_t daemon_find(const char *name)
{
	const struct process *process;

	for (size_t i = 0; (process = processes_at(i)); i++)
		if (process->state != 'Z' && process_is_daemon(process, name))
			return process->pid;
	return 0;
}

const char *daemon_file(const struct doctor *doctor, struct path *path, const char *name)
{
	snprintf(path->text, sizeof(path->text), "/proc/%d/cwd/%s", doctor->daemon, name);
	return path->text;
}

/* By root, whoever asks. */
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

bool program_calls_gate(const char *path)
{
	struct buffer script = {0};
	struct path real;
	bool calls = realpath(path, real.text) && text_ends_with(real.text, "/nodevet-gate");

	if (!calls)
		file_read(path, DOCTOR_FILE_LIMIT, &script);

	/* A binary has a NUL in its first line, and so is read no further. */
	char *cursor = script.data;
	for (char *line; !calls && (line = text_next_line(&cursor));)
		calls = *text_trim(line) != '#' && strstr(line, "nodevet-gate");
	buffer_free(&script);
	return calls;
}

const char *callout_fault(const char *value)
{
	if (program_is_runnable(value))
		return program_calls_gate(value) ? NULL : "is not the gate, and does not call it";
	if (strpbrk(value, " \t"))
		return "has arguments, so it is never run";
	return "is not a program on this node";
}
