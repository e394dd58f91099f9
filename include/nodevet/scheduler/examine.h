/* What `nodevet doctor` passes to a driver, and the helpers with which both examine a node. */
#pragma once

#include "nodevet/scheduler/scheduler.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/result.h"
#include "nodevet/util/clock.h"

#define DOCTOR_CALL_MS (8 * SECOND_MS)
#define DOCTOR_FILE_LIMIT ((size_t)1 << 20)

struct doctor {
	struct result *findings;
	const char *node; /* the name that a sync gives the scheduler */
	struct path gate; /* the gate beside this program */

	/* At first the gate's.  Doctor corrects each fault that it finds, to get further. */
	struct scheduler_settings settings;
	bool syncs;                 /* the config names a scheduler, so each run ends with a sync */
	pid_t daemon;               /* the scheduler's daemon on this host; 0 if none runs */
	struct path daemon_program; /* "" if it is not known */
	const char *shell_conf;     /* the scheduler's config file in the admin's environment */

	bool is_head; /* no node's daemon runs here, but a server does, or `fleet` is used */
	bool rollout_reboots; /* on a head node: some rollout has `action = reboot` */
	bool has_examined_fleet_sync;
	bool publishes_versions;
	int64_t boot_wait_ms;

	/* Returns the pid of root's process of that name, or 0. */
	pid_t (*find_daemon)(const char *name);

	path_test *path_is_shared; /* whether it depends on a file server */

	/* Adds a finding on whether something on this host runs `nodevet fleet sync` regularly. */
	void (*examine_fleet_sync)(struct doctor *doctor, const char *id);
};

struct doctor_ops {
	void (*examine_node)(struct doctor *doctor);

	/* Optional: tells its daemon from another scheduler's of the same name. */
	bool (*owns_daemon)(const struct doctor *doctor);

	/* Optional: examines what only the server's host can.  False on any other host. */
	bool (*examine_server)(struct doctor *doctor);

	/* Optional, on any head node: examines the server's settings, and the caller's rights. */
	void (*examine_head)(struct doctor *doctor);

	bool daemon_runs_on_head; /* so its daemon does not show that a host is a compute node */
};

void doctor_note(struct doctor *doctor, const char *id, enum status status, const char *format, ...)
	PRINTF_LIKE(4);

/* Says how to fix the last finding. */
void doctor_advise(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2);

/* Returns what calls the scheduler from this host with no environment, for a finding's text. */
const char *doctor_caller(const struct doctor *doctor);

/* Adds a finding on the node's name.  `error` is NULL if the scheduler knows the node. */
void doctor_note_node_name(struct doctor *doctor, const struct error *error);

/* Finds a scheduler's command, and returns whether it can be run.  Adds a finding if need be. */
bool doctor_locate(struct doctor *doctor, const char *command, bool gate_needs_it);

/* As scheduler_ask().  The first is for a program that is not a scheduler's. */
char *doctor_run(const char *const *argv, struct error *error);
char *doctor_ask(const struct doctor *doctor, const char *const *argv, struct error *error);

/* The same for the first call.  Adds a finding if only the admin's environment makes it work. */
char *doctor_reach(struct doctor *doctor, const char *const *argv, struct error *error);

/* Appends each NAME=VALUE, and changes the text, which may be NULL. */
void settings_parse(char *text, const char *separator, struct pairs *settings);

/* Returns the value, or "" if it is absent or unset. */
const char *setting_value(const struct pairs *settings, const char *name);

/* Returns the path of a file in the daemon's current folder. */
const char *daemon_file(const struct doctor *doctor, struct path *path, const char *name);

/* Whether root can run it. */
bool program_is_runnable(const char *path);

/* Searches a PATH for the program, and fills in its folder.  False if it is not there. */
bool program_find(const char *name, const char *search_path, struct path *folder);

/* Whether a line, other than a comment, has `with` and lacks `without`, which may be NULL. */
bool script_has_line(const char *path, const char *with, const char *without);

/* Whether it is the gate, or a symlink to it. */
bool program_is_gate(const char *path);

/* Whether it is the gate, or a script that calls the gate on a line that lacks `without`. */
bool program_calls_gate(const char *path, const char *without);

/*
 * Whether it is the gate, or a script that fails when the gate does.  The script must have the line
 * `exec GATE` or `GATE || exit`, or end with GATE, and must have no way to succeed before that.
 */
bool program_fails_with_gate(const char *path);

/* Returns what is wrong with a setting that should name the gate ("is not ..."), or NULL. */
const char *callout_fault(const char *value);
