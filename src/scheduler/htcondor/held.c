/*
 * Keeps the list of held machines in a file that htcondor-manager.conf includes, so that the
 * negotiator gives them no job.  No claim outlives a reboot, so a job then needs the negotiator.
 */
#include <stdlib.h>
#include <string.h>

#include "htcondor.h"
#include "nodevet/state/disk.h"
#include "nodevet/util/hostlist.h"
#include "nodevet/util/text.h"

#define HELD_FILE "htcondor-held"

/* To HTCondor, an empty setting is not defined.  So the list starts with what is no name. */
#define NO_NAME "-"

/* This reads the local config, since the negotiator answers nothing during its cycle. */
int htcondor_read_held(const struct scheduler_settings *settings, struct strings *nodes,
		       struct error *error)
{
	char *list =
		scheduler_ask(&htcondor_scheduler, settings,
			      ARGV("condor_config_val", HELD_SETTING), SCHEDULER_LIST_MS, error);

	if (!list)
		return strstr(error->text, "Not defined") ? HELD_LIST_IS_NOT_SET_UP : -1;
	for (char *rest = list, *name; (name = strtok_r(rest, ", \n", &rest));)
		if (hostlist_is_name(name))
			strings_add(nodes, name);
	free(list);
	return 0;
}

static int write_file(const struct strings *nodes, struct error *error)
{
	struct buffer contents = {0};

	buffer_add_text(&contents, "# Written by nodevet.\n" HELD_SETTING " = " NO_NAME);
	FOR_EACH_STRING(name, nodes)
		buffer_format(&contents, ",%s", name);
	buffer_add_text(&contents, "\n");

	int status = disk_write(HELD_FILE, &contents, 0644, error);
	buffer_free(&contents);
	return status;
}

/* If the negotiator is not told, no name leaves the file, so that the next sync tries again. */
int htcondor_write_held(const struct scheduler_settings *settings, const struct strings *nodes,
			struct error *error)
{
	struct strings listed = {0};

	htcondor_read_held(settings, &listed, &(struct error){0});

	int status = write_file(nodes, error);
	if (status == 0 &&
	    scheduler_command(&htcondor_scheduler, settings,
			      ARGV("condor_reconfig", "-daemon", "negotiator"), error) < 0) {
		FOR_EACH_STRING(name, nodes)
			if (!strings_contain(&listed, name))
				strings_add(&listed, name);
		write_file(&listed, &(struct error){0});
		status = -1;
	}
	strings_free(&listed);
	return status;
}
