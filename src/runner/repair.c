/* A check's `repair` command.  What the check found reaches it in variables, never as shell text.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/journal.h"
#include "private.h"

static void add_variable(struct strings *environment, const char *name, const char *value)
{
	char *entry = xformat("NODEVET_%s=%s", name, value);

	for (char *at = entry; at < entry + strlen("NODEVET_") + strlen(name); at++)
		*at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
	strings_add(environment, entry);
	free(entry);
}

static void repair(const struct check *check, const struct record *record, const char *node)
{
	const struct finding *finding = &record->finding;
	struct strings environment = {0};
	struct child_result answer;
	struct error error;

	for (size_t i = 0; i < finding->facts.count; i++)
		add_variable(&environment, finding->facts.items[i].name,
			     finding->facts.items[i].value);
	add_variable(&environment, "node", node);
	add_variable(&environment, "check", check->id);
	add_variable(&environment, "title", check->title ? check->title : "");
	add_variable(&environment, "summary", buffer_text(&finding->summary));
	*ARRAY_APPEND(environment.items, environment.count) = NULL;

	const struct child_request request = {
		.argv = (const char *[]){"/bin/sh", "-c", section_text(check->options, "repair"),
					 NULL},
		.environment = (const char *const *)environment.items,
		.timeout_ms = section_duration(check->options, "repair_timeout"),
		.spare_descendants = true,
	};
	if (child_run_checked(&request, &answer, &error) == 0)
		journal_event(LOG_NOTICE, "%s: repair ran", check->id);
	else
		journal_event(LOG_WARNING, "%s: repair failed: %s", check->id, error.text);
	child_result_free(&answer);
	strings_free(&environment);
}

void repair_start(const struct check *check, const struct record *record, const char *node)
{
	pid_t pid = child_fork_detached(-1);

	if (pid == 0) {
		repair(check, record, node);
		_exit(0);
	}
	if (pid < 0)
		journal_event(LOG_WARNING, "%s: repair failed: cannot fork: %m", check->id);
}
