/*
 * Keeps the list of held hosts on the qmaster, as a resource quota set that gives them no slots.
 * The set is nodevet's alone, so no queue or host is changed, and running jobs go on.
 */
#include <stdlib.h>
#include <string.h>

#include "gridengine.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/file.h"
#include "nodevet/util/hostlist.h"

#define QUOTA_SET "nodevet_holds"

int gridengine_read_held(const struct scheduler_settings *settings, struct strings *nodes,
			 struct error *error)
{
	char *set = scheduler_ask(&gridengine_scheduler, settings,
				  ARGV("qconf", "-srqs", QUOTA_SET), SCHEDULER_LIST_MS, error);
	const char *last = "";

	if (!set)
		return strcasestr(error->text, "no resource quota set") ? 0 : -1;

	/* qconf breaks a long line with a backslash. */
	for (char *rest = set, *word; (word = strtok_r(rest, " \t\n\\", &rest)); last = word)
		if (strcmp(last, "hosts") == 0 && hostlist_is_name(word))
			strings_add(nodes, word);
	free(set);
	return 0;
}

static int write_set(const char *path, const struct strings *nodes, struct error *error)
{
	struct buffer set = {0};

	buffer_add_text(&set, "{\nname " QUOTA_SET "\n"
			      "description \"Written by nodevet. Use nodevet fleet release.\"\n"
			      "enabled TRUE\n");
	FOR_EACH_STRING(name, nodes)
		buffer_format(&set, "limit hosts %s to slots=0\n", name);
	buffer_add_text(&set, "}\n");

	int status = file_replace(path, &set, 0644, FILE_VOLATILE) < 0
			     ? error_set(error, "cannot write %s: %m", path)
			     : 0;
	buffer_free(&set);
	return status;
}

static bool set_is_absent(const struct error *failure)
{
	return strstr(failure->text, "does not exist");
}

int gridengine_write_held(const struct scheduler_settings *settings, const struct strings *nodes,
			  struct error *error)
{
	const struct scheduler *driver = &gridengine_scheduler;
	struct path path;
	int status;

	/* A set must have a rule. */
	if (!nodes->count) {
		status = scheduler_command(driver, settings, ARGV("qconf", "-drqs", QUOTA_SET),
					   error);
		return status < 0 && !set_is_absent(error) ? -1 : 0;
	}
	if (write_set(path_in_state(&path, "gridengine-held"), nodes, error) < 0)
		return -1;
	status = scheduler_command(driver, settings, ARGV("qconf", "-Mrqs", path.text, QUOTA_SET),
				   error);
	if (status < 0 && set_is_absent(error))
		return scheduler_command(driver, settings, ARGV("qconf", "-Arqs", path.text),
					 error);
	return status;
}
