/* Tells a head node from a compute node, and examines what `fleet` and `rollout` need there. */
#include <stdlib.h>
#include <string.h>

#include "private.h"

static bool has_head_section(const struct config *config)
{
	FOR_EACH_IN(section, config->settings, config->settings_count)
		if (section->kind->for_head_node)
			return true;
	return false;
}

/* A config that names a scheduler and has no check is of no use on a compute node. */
static bool is_set_up_as_head(const struct config *config)
{
	return has_head_section(config) || fleet_sync_is_set_up() ||
	       (!config->check_count && scheduler_named(config_scheduler(config).type));
}

static bool is_rollout_or_remedy(const struct settings_kind *kind)
{
	return strcmp(kind->name, "rollout") == 0 || strcmp(kind->name, "remedy") == 0;
}

static bool some_rollout_reboots(const struct config *config)
{
	FOR_EACH_IN(section, config->settings, config->settings_count)
		if (is_rollout_or_remedy(section->kind) &&
		    strcasecmp(section_text(section->options, "action"), "reboot") == 0)
			return true;
	return false;
}

/* The whole cluster may share one config, so this may be a compute node whose daemon is down. */
static bool is_listed_node(const struct config *config)
{
	const struct scheduler_settings settings = config_scheduler(config);
	const struct scheduler *scheduler = scheduler_named(settings.type);
	struct node_states nodes = {0};
	struct error ignored;
	bool is_listed = false;

	if (scheduler && scheduler->list)
		scheduler->list(&settings, &nodes, &ignored);
	FOR_EACH(node, &nodes)
		is_listed |= strcmp(node->name, config->node) == 0;
	free(nodes.items);
	return is_listed;
}

/* Returns the scheduler whose server runs here, once its driver has examined that; or NULL. */
static const struct scheduler *examine_server(struct doctor *doctor)
{
	FOR_EACH_SCHEDULER(scheduler)
		if (scheduler->doctor && scheduler->doctor->examine_server &&
		    scheduler->doctor->examine_server(doctor))
			return scheduler;
	return NULL;
}

static void note_config(struct doctor *doctor, const struct config *config,
			const struct error *error)
{
	if (!config) {
		doctor_note(doctor, "config", STATUS_FAIL, "%s", error->text);
		doctor_advise(doctor, "correct it until nodevet validate passes");
	} else if (config->built_in) {
		doctor_note(doctor, "config", STATUS_SKIP,
			    "none, which only nodevet fleet and nodevet rollout need here");
	} else {
		doctor_note(doctor, "config", STATUS_OK, "a head node's, from %s",
			    config->files.items[0].name);
	}
}

/* Returns the scheduler to examine, or NULL. */
static const struct scheduler *choose_scheduler(struct doctor *doctor, const struct config *config,
						const struct scheduler *server)
{
	const struct scheduler *configured = scheduler_named(doctor->settings.type);
	bool has_rollout = false;

	FOR_EACH_IN(section, config->settings, config->settings_count)
		has_rollout |= is_rollout_or_remedy(section->kind);
	if (configured && !configured->change && has_rollout) {
		struct error error;

		scheduler_is_needed(doctor->settings.type, "a rollout or a remedy", &error);
		doctor_note(doctor, "scheduler", STATUS_FAIL, "%s", error.text);
		doctor_advise(doctor, "remove each rollout and remedy from the config");
	} else if (!configured) {
		bool is_needed = has_rollout || fleet_sync_is_set_up();

		doctor_note(doctor, "scheduler", is_needed ? STATUS_FAIL : STATUS_SKIP,
			    "the config names none, so fleet sync and rollouts cannot run here");
		doctor_advise(doctor, "add scheduler { type = %s } to the config",
			      server ? server->name : "NAME");
	} else if (server && server != configured) {
		doctor_note(doctor, "scheduler", STATUS_FAIL,
			    "the config says %s, but the server that runs here is %s's",
			    configured->name, server->name);
		doctor_advise(doctor, "set type = %s in the config's scheduler section",
			      server->name);
	}
	return server ? server : configured;
}

static void examine_sync(struct doctor *doctor)
{
	if (doctor->has_examined_fleet_sync)
		return;
	if (fleet_sync_is_set_up()) {
		examine_fleet_sync(doctor, "fleet:sync");
		return;
	}
	if (scheduler_named(doctor->settings.type) && !scheduler_find(doctor->settings.type)) {
		doctor_note(
			doctor, "fleet:sync", STATUS_SKIP,
			"nothing starts nodevet fleet sync, so no hold is put back after a reboot");
		doctor_advise(doctor, "if the nodes have no disk, run it here from cron");
		return;
	}
	doctor_note(
		doctor, "fleet:sync", STATUS_SKIP,
		"nothing starts nodevet fleet sync, so each node must tell the scheduler itself");
	doctor_advise(doctor, "if the nodes have no rights for that, run it here from cron");
}

static void examine_remedy(struct doctor *doctor, const struct config *config)
{
	const struct section *remedy = config_section(config, "remedy", NULL);
	const struct section *fleet = config_section(config, "fleet", NULL);

	if (!remedy)
		return;
	if (config_section(config, "rollout", "remedy")) {
		doctor_note(doctor, "remedy", STATUS_FAIL, "a rollout has its name");
		doctor_advise(doctor, "rename the rollout \"remedy\"");
	} else if (!fleet_sync_is_set_up()) {
		doctor_note(
			doctor, "remedy", STATUS_WARN,
			"nothing starts nodevet fleet sync, which runs it and tells of its holds");
		doctor_advise(doctor, "run nodevet fleet sync here from cron");
	} else if (!fleet || !section_has(fleet, "notify")) {
		doctor_note(doctor, "remedy", STATUS_WARN,
			    "nobody is told when it gives a node up");
		doctor_advise(doctor, "set notify in the config's fleet section");
	} else {
		doctor_note(doctor, "remedy", STATUS_OK, "fleet sync runs it");
	}
}

/* A config with checks and no head node's section may be only a copy of the nodes'. */
static void examine_use(struct doctor *doctor, const struct config_request *request,
			const struct config *config, const struct scheduler *server)
{
	doctor->settings = config_scheduler(config);
	doctor->syncs = scheduler_find(doctor->settings.type);
	doctor->boot_wait_ms = section_duration(config->top, "boot_wait");
	doctor->rollout_reboots = some_rollout_reboots(config);

	const struct scheduler *scheduler = choose_scheduler(doctor, config, server);
	if (scheduler && scheduler->doctor && scheduler->doctor->examine_head) {
		doctor_use_scheduler(doctor, scheduler);
		scheduler->doctor->examine_head(doctor);
	}
	if (is_set_up_as_head(config) || !config->check_count)
		examine_launcher(doctor, request, config);
	examine_sync(doctor);
	examine_remedy(doctor, config);
}

bool examine_head(struct doctor *doctor, const struct config_request *request)
{
	if (node_daemon_runs(doctor))
		return false;

	/* Standard input can be read only once, and a compute node's examination needs it. */
	const struct scheduler *server = examine_server(doctor);
	if (!server && request->path && strcmp(request->path, "-") == 0)
		return false;

	struct error error;
	struct config *config = config_load(request, &error);
	doctor->is_head =
		server || (config && is_set_up_as_head(config) && !is_listed_node(config));
	if (doctor->is_head) {
		note_config(doctor, config, &error);
		examine_program(doctor, "fleet", "nodevet-fleet");
		examine_permissions(doctor);
		if (config)
			examine_use(doctor, request, config, server);
	}
	config_destroy(config);
	return doctor->is_head;
}
