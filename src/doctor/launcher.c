/* Examines whether a head node reaches the others, by a `fleet status` of a few nodes. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/util/argv.h"
#include "private.h"

#define ID "fleet:launcher"
#define SAMPLE_SIZE 3

/* Longer than the 20 s that the default launcher gives a node. */
#define LAUNCH_MS (45 * SECOND_MS)

static bool examine_launcher_program(struct doctor *doctor, const struct config *config)
{
	const struct section *fleet = config_section(config, "fleet", NULL);
	const char *launcher = fleet ? section_text(fleet, "launcher")
				     : option_find(config_fleet_options, "launcher")->fallback;
	struct strings words = {0};
	struct error ignored;
	struct path folder;

	argv_split(launcher, &words, &ignored);

	const char *program = words.count ? words.items[0] : "";
	bool exists = strchr(program, '/') ? program_is_runnable(program)
					   : program_find(program, getenv("PATH"), &folder);
	if (!exists) {
		doctor_note(doctor, ID, STATUS_FAIL, "%s is not found, so no node can be asked",
			    program);
		doctor_advise(doctor, "install it, or set launcher in the config's fleet section");
	}
	strings_free(&words);
	return exists;
}

/* Chooses nodes that the scheduler hears from.  Adds a finding if it cannot list them. */
static void choose_sample(struct doctor *doctor, const struct config *config,
			  struct strings *sample)
{
	const struct scheduler_settings settings = config_scheduler(config);
	const struct scheduler *scheduler = scheduler_named(settings.type);
	struct node_states nodes = {0};
	struct error error;

	if (scheduler && scheduler->list && scheduler->list(&settings, &nodes, &error) < 0) {
		doctor_note(doctor, "scheduler:nodes", STATUS_UNKNOWN, "cannot list them: %s",
			    error.text);
		doctor_advise(doctor,
			      "see that the server answers, and that bin_dir and conf in the "
			      "config's scheduler section are right");
	}
	FOR_EACH(node, &nodes)
		if (sample->count < SAMPLE_SIZE &&
		    !(node->flags & ~(NODE_BUSY | NODE_COMPLETING | NODE_DRAIN | NODE_MAINTENANCE)))
			strings_add(sample, node->name);
	free(nodes.items);
}

/* One reply is enough, since a few dead nodes are normal. */
static void note_status(struct doctor *doctor, const json_t *status, const char *nodes,
			const char *errors)
{
	const json_t *list = json_object_get(status, "nodes");
	const char *why = errors;
	const char *name, *contact;

	for (size_t i = 0; json_unpack(json_array_get(list, i), "{ss ss s?s}", "node", &name,
				       "contact", &contact, "reason", &why) == 0;
	     i++) {
		if (strcmp(contact, "replied") == 0) {
			doctor_note(doctor, ID, STATUS_OK, "reaches %s", name);
			return;
		}
	}
	doctor_note(doctor, ID, STATUS_FAIL, "no reply from %s: %s", nodes, why);
	doctor_advise(doctor, "let this user log in to the nodes without a password, and see "
			      "launcher and program in the config's fleet section");
}

static void try_launcher(struct doctor *doctor, const char *config_path, const char *nodes)
{
	struct path program;
	const struct child_request request = {
		ARGV(path_of_program(&program, "nodevet-fleet"), "fleet", "status", "--format",
		     "json", "--nodes", nodes, config_path ? "--config" : NULL, config_path),
		.timeout_ms = LAUNCH_MS,
		.inherit_environment = true,
	};
	struct child_result result;
	struct error error;

	if (child_run(&request, &result, &error) < 0) {
		doctor_note(doctor, ID, STATUS_UNKNOWN, "%s", error.text);
		doctor_advise(doctor, "try nodevet fleet status --nodes %s", nodes);
	} else {
		json_t *status = json_loads(buffer_text(&result.output), 0, NULL);

		note_status(doctor, status, nodes, buffer_text(&result.errors));
		json_decref(status);
	}
	child_result_free(&result);
}

void examine_launcher(struct doctor *doctor, const struct config_request *request,
		      const struct config *config)
{
	struct strings sample = {0};

	choose_sample(doctor, config, &sample);

	char *nodes = strings_join(&sample, ",");
	bool can_read_config = !request->path || strcmp(request->path, "-") != 0;
	if (examine_launcher_program(doctor, config)) {
		if (sample.count && can_read_config)
			try_launcher(doctor, request->path, nodes);
		else
			doctor_note(doctor, ID, STATUS_SKIP,
				    "is installed, but was tried on no node");
	}
	free(nodes);
	strings_free(&sample);
}
