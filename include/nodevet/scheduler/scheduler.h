/* The interface that each scheduler's driver implements, and the functions that call a driver. */
#pragma once

#include "nodevet/scheduler/drivers.h"
#include "nodevet/state/result_file.h"
#include "nodevet/util/child.h"
#include "nodevet/util/list.h"
#include "nodevet/util/units.h"

#define REASON_PREFIX "nodevet: "
#define HOLD_PREFIX "nodevet-hold: "
#define ROLLOUT_PREFIX "nodevet-rollout: "

/* Ends the reason of a PBS host that is only partly offline. */
#define SOME_VNODES " (some vnodes)"

/* Stands in for the lost comment of a PBS vnode that nodevet took offline. */
#define COMMENT_LOST "its comment was lost"

/* A node's state, in Slurm's terms.  Offline in PBS and Torque is NODE_DRAIN. */
enum node_flag {
	NODE_DRAIN = 1 << 0,
	NODE_DOWN = 1 << 1, /* until somebody resumes it */
	NODE_OFF_LIMITS = 1 << 2,
	NODE_POWERED_OFF = 1 << 3, /* or on its way there */
	NODE_POWERING_UP = 1 << 4,
	NODE_UNREGISTERED = 1 << 5,
	NODE_NOT_RESPONDING = 1 << 6,
	NODE_REBOOT_REQUESTED = 1 << 7,
	NODE_REBOOT_ISSUED = 1 << 8,
	NODE_COMPLETING = 1 << 9,
	NODE_BUSY = 1 << 10,
	NODE_MAINTENANCE = 1 << 11,
	NODE_UNFAMILIAR = 1 << 12,   /* a state that nodevet does not know */
	NODE_PARTLY_TAKEN = 1 << 13, /* an admin has offlined some of its vnodes, not all */
	NODE_INVALID = 1 << 14,      /* it registered with less than it should have */
	NODE_SUSPENDED = 1 << 15,    /* powered off, and not just on its way there */
	NODE_DRAIN_HIDDEN = 1 << 16, /* in this state, the scheduler would not show a drain */
	NODE_OUT = NODE_DRAIN | NODE_DOWN,
};

/* A row of a scheduler's table of states.  The table ends with an empty word. */
struct state_word {
	char word[20];
	unsigned flags;
};

/* Returns the flags for a list of states, and changes the text. */
unsigned node_flags_parse(char *words, const char *separator, const struct state_word *table);

#define NODE_REASON_SIZE 384

struct node_state {
	char name[128];
	unsigned flags;
	char reason[NODE_REASON_SIZE]; /* "" for none */

	/* The reason is from our record, and the scheduler has another: see drain_record.h. */
	bool reason_is_unwritten;

	/* The node is in service, but still has nodevet's reason from an earlier drain. */
	bool has_old_reason;

	/* Not every scheduler reports these. */
	int64_t reason_wall_ms; /* when the reason was set; 0 if unknown */
	bool comment_is_known;
	bool has_news_signal;  /* in place of a comment: see news_signal.h */
	bool comment_is_spare; /* the site uses the comment, and this is a second such field */
	char comment[NODE_REASON_SIZE + 32]; /* it outlasts any drain and reboot; "" for none */
};

struct node_states {
	struct node_state *items; /* for the caller to free */
	size_t count;
};

enum action {
	ACTION_NONE,
	ACTION_WAIT, /* nothing now, but ask again soon */
	ACTION_DRAIN,
	ACTION_UNDRAIN,
	ACTION_RESUME,   /* from DOWN */
	ACTION_POWER_UP, /* only for a driver that has `saves_power` */
};

static inline bool action_is_change(enum action action)
{
	return action != ACTION_NONE && action != ACTION_WAIT;
}

/* Is called for each node of each job.  `left_ms` is the most that the job can still run. */
typedef void job_visitor(void *context, const char *node, int64_t left_ms, bool is_suspended);

/* Is called with the wall-clock time at which a node booted. */
typedef void boot_visitor(void *context, const char *node, int64_t booted_ms);

/* Has a function compiled for size, to keep the gate small.  For those that wait for a server. */
#define SLOW_PATH __attribute__((cold))

/* The state's name is the scheduler's name for the node, which may differ from the host name. */
typedef int node_reader(const struct scheduler_settings *settings, const char *node,
			struct node_state *state, struct error *error);

/* Appends every node of the cluster, once each. */
typedef int node_lister(const struct scheduler_settings *settings, struct node_states *states,
			struct error *error);

/* Drains, undrains or resumes.  Only a drain uses the reason. */
typedef int node_changer(const struct scheduler_settings *settings, const char *node,
			 enum action action, const char *reason, struct error *error);

/*
 * A scheduler that cannot drain may still keep a list of held nodes, and start no job on those. The
 * reader appends them.  It returns 0, -1, or this if the site has not set such a list up.
 */
#define HELD_LIST_IS_NOT_SET_UP 1
typedef int held_list_reader(const struct scheduler_settings *settings, struct strings *nodes,
			     struct error *error);
typedef int held_list_writer(const struct scheduler_settings *settings, const struct strings *nodes,
			     struct error *error);

/* Visits every job that still occupies a node.  An unreadable answer fails; it is not "no jobs". */
typedef int job_lister(const struct scheduler_settings *settings, job_visitor *visit, void *context,
		       struct error *error);

/* Appends each run of a job, or of an array's tasks.  A job that it does not know is no failure. */
struct job_runs;
typedef int job_finder(const struct scheduler_settings *settings, const char *id,
		       struct job_runs *runs, struct error *error);

struct process;

/* How a scheduler's daemons and jobs look on a node.  Any member may be NULL. */
struct node_software {
	const char *daemons[2];   /* the names that the node's daemon can have */
	const char *daemon_dir;   /* where it is installed, if not in a system folder */
	const char *version_flag; /* makes it print its version */
	const char *library;      /* the start of the name of the library that holds the version */

	/* A second daemon, which starts a job's tasks on its other nodes. */
	const char *task_daemon;

	/* For a daemon that runs under an account of its own: how its process's name starts. */
	const char *daemon_prefix;

	/* With such a daemon: the setuid program that starts a shepherd as the job's owner. */
	const char *shepherd_helper;

	/* A process that lives as long as its job.  Without one, the daemon starts jobs. */
	const char *shepherd;
	const char *title_prefix;    /* in a shepherd's title, what comes before the job's id */
	const char *id_terminators;  /* any of these bytes ends that id */
	const char *idle_title_end;  /* ends the title of a shepherd that has no job */
	const char *epilog_variable; /* NAME=VALUE in a daemon's child that is a job's epilog */
	const char *prolog_variable; /* the same for its prolog */
	bool has_steps;              /* a job has a shepherd for each step, and may have no task */

	/* For an epilog that is not the daemon's child.  Its `epilog_variable` is only NAME=. */
	bool (*may_be_epilog)(const struct process *process, const struct process *parent);

	const char *cgroup_prefix; /* in a cgroup's path, what comes before the job's number */
	const char *cgroup_parent; /* the cgroup that holds one cgroup for each job */

	/* A shepherd's child that has some other daemon start the job's processes. */
	const char *container_client;

	/* A daemon whose descendants run as users, on behalf of jobs on other nodes. */
	const char *submit_daemon;

	/* In the cgroup's path of all that runs for a scheduler whose daemon starts no jobs. */
	const char *service_cgroup;

	/* If a cgroup is in a pod, returns how much of its path names the pod's cgroup.  Or 0. */
	size_t (*pod_length)(const char *cgroup);

	/* Appends each spooled job's script, as FOLDER/ID.SUFFIX.  It need not exist. */
	void (*list_spool)(struct strings *scripts);

	/* If a job's id has a second spelling, returns the usual one to be freed.  Or NULL. */
	char *(*respell_id)(const char *id);
};

enum job_script {
	JOB_PROLOG = 1,
	JOB_EPILOG = 2,
};

/*
 * Whether a scheduler's settings let the gate keep jobs off a sick node: idle or busy, and even if
 * the node's commands for the scheduler have broken.
 */
struct cluster_wiring {
	bool is_complete;      /* false also if the settings cannot be read */
	unsigned site_scripts; /* each job_script that is the site's, and must fail with the gate */
};

/* What a node's copy of those settings shows. */
struct node_wiring {
	bool includes_shared_file;
	unsigned site_scripts; /* each of the site's own that fails when the gate does */
};

typedef bool path_test(const char *path);

/*
 * Each driver.c is built three times.  With -DGATE it has `gate`, and no function that reads or
 * changes a node.  With -DSYNC it has those functions.  The other programs get the whole driver.
 */
#if !defined(GATE) && !defined(SYNC)
#define WHOLE_DRIVER
#endif

/*
 * A driver.  A member that is NULL or false is something that the scheduler cannot do.  Every
 * function has a deadline, and a change that failed may still take effect later.
 */
struct scheduler {
	const char *name;          /* the config's `type` */
	const char *title;         /* its name in messages */
	const char *conf_variable; /* the environment variable that names its config file */
	const char *bin_dir;       /* where its packages put its commands, if not on CHILD_PATH */

	/* The reasons of its own drains after a failed script, if they name no job. */
	const char *failed_prolog_reason;
	const char *failed_epilog_reason;

	/* Appends each further NAME=VALUE that its commands need. */
	void (*add_environment)(const struct scheduler_settings *settings,
				struct strings *variables);

	/*
	 * A driver that drains has all three.  Only scheduler_change() calls `change`.  One that
	 * does not may have `list`: see polled.h.
	 */
	node_reader *read;
	node_lister *list;
	node_changer *change;

	/* Replaces the comment or its spare: see node_state.  "" removes it.  It takes what
	 * `change` does. */
	int (*set_comment)(const struct scheduler_settings *settings, const char *nodes,
			   bool is_spare, const char *comment, struct error *error);

	/* Removes the reason that a node in service still has from an earlier drain. */
	int (*clear_reason)(const struct scheduler_settings *settings, const char *node,
			    struct error *error);

	/* Whether the scheduler writes this, over any reason, for an invalid registration. */
	bool (*is_registration_reason)(const char *reason);

	/*
	 * Whether a drained node has rebooted since that wall-clock time though nobody asked for
	 * it, and the site keeps such nodes out.  Returns 1, 0, or -1 on failure.
	 */
	int (*has_crashed)(const struct scheduler_settings *settings, const char *node,
			   int64_t since_ms, struct error *error);

	/* Whether a command failed only because this node's daemon has not started yet. */
	bool (*awaits_daemon)(const struct error *failure);

	/* Whether this node has booted, and has not yet registered with the controller. */
	bool (*awaits_registration)(void);

	/*
	 * Runs on the node.  Returns the reason of a drain that the scheduler has skipped since
	 * that wall-clock time because the node was drained already, or NULL.
	 */
	const char *(*find_ignored_drain)(const char *node, int64_t since_ms);

	bool needs_drain;        /* its gate's answer alone does not keep a node out */
	bool copies_holds;       /* it keeps no drain, but keeps a hold that its gate has shown */
	bool takes_hostlists;    /* `change` takes many nodes in one call */
	bool forgets_at_restart; /* a restart of its server loses reasons, and may lose drains */
	bool is_down_on_error;   /* it shows a node as down while the gate answers ERROR */
	bool resumes_only_in_service; /* it does not resume a suspended job on a drained node */
	bool saves_power;      /* it powers drained nodes down, and may take their drain off */
	bool starts_jobs_late; /* a job can still arrive shortly after a drain */

	/* These and `list` are only in a WHOLE_DRIVER. */
	job_lister *list_jobs;
	held_list_reader *read_held;
	held_list_writer *write_held;
	bool omits_dead_nodes; /* `list` leaves out a node whose daemon has gone */

	/*
	 * Appends the hostlist's nodes, and may leave some out.  It has SCHEDULER_READ_MS, or more
	 * if `change` tests each drain again.  With this and `takes_hostlists`, a sync changes many
	 * nodes at once.
	 */
	int (*read_many)(const struct scheduler_settings *settings, const char *hostlist,
			 struct node_states *states, struct error *error);
	job_finder *find_job;

	/* Reads its settings, on a head node.  NULL if no setting can make a gate go unheeded. */
	struct cluster_wiring (*read_wiring)(const struct scheduler_settings *settings);

	/*
	 * Visits each node whose boot time the scheduler knows.  A reason or a comment can imitate
	 * a node, and so cause a further visit.
	 */
	int (*list_boots)(const struct scheduler_settings *settings, boot_visitor *visit,
			  void *context, struct error *error);

	/* Runs on a node.  It opens no path that `is_shared`, since that could hang. */
	struct node_wiring (*read_node_wiring)(const struct scheduler_settings *settings,
					       path_test *is_shared);

	/* Runs on a node.  Whether the command that drains cannot even start.  Asks no server. */
	bool (*lacks_drain_command)(const struct scheduler_settings *settings);
	const char *usual_conf; /* what its commands read if the config has no `conf` */

	/* Asks the scheduler to reboot drained nodes.  It then tracks each reboot itself. */
	int (*reboot)(const struct scheduler_settings *settings, const char *hostlist,
		      struct error *error);
	const struct label_ops *labels;
	const struct reservation_ops *reservations;
	const struct doctor_ops *doctor;
	const struct node_software *software; /* every driver has this */

	const struct gate_ops *gate; /* only in the gate */
};

#define DECLARE_SCHEDULER(name) extern const struct scheduler name##_scheduler;
SCHEDULERS(DECLARE_SCHEDULER, DECLARE_SCHEDULER)

/* All drivers, and then NULL. */
extern const struct scheduler *const schedulers[];

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a variable
#define FOR_EACH_SCHEDULER(scheduler) \
	for (const struct scheduler *const *next_ = schedulers, *scheduler; (scheduler = *next_++);)
// NOLINTEND(bugprone-macro-parentheses)

/* Returns the driver that can drain nodes for the config's type, which may be NULL; or NULL. */
const struct scheduler *scheduler_find(const char *type);

/* The same, but also a driver that cannot drain. */
const struct scheduler *scheduler_named(const char *type);

/*
 * Sets the error for a config's type with which nodes cannot be drained, and returns -1.  `who` is
 * what needs that, such as "a rollout".
 */
int scheduler_is_needed(const char *type, const char *who, struct error *error);

/* Sets the error to "TITLE cannot WHAT", and returns -1. */
int scheduler_cannot(const struct scheduler *scheduler, const char *what, struct error *error);

/* Whether this node has booted, and some driver says that it has not registered yet. */
bool scheduler_awaits_registration(void);

/* Calls the configured driver, and fails if it cannot list jobs. */
job_lister scheduler_list_jobs;

/* The time left for a job that has no limit. */
#define JOB_UNLIMITED_MS UNITS_DURATION_LIMIT_MS

/* Parses [DAYS-][HOURS:]MINUTES:SECONDS.  Returns JOB_UNLIMITED_MS for NULL or any other text. */
int64_t job_time_parse(const char *text);

/* A read that takes longer is too old to act on.  A change or a listing may take longer. */
#define SCHEDULER_READ_MS 3000
#define SCHEDULER_CHANGE_MS 10000
#define SCHEDULER_LIST_MS 30000

#define ARGV(...) ((const char *[]){__VA_ARGS__, NULL})

/* Returns the PATH for the scheduler's commands, for the caller to free. */
char *scheduler_search_path(const struct scheduler *scheduler,
			    const struct scheduler_settings *settings);

/*
 * Runs a scheduler's command in a clean environment and in UTC.  One NAME=VALUE may come before
 * the command, as with env(1).  Returns its output for the caller to free, or NULL on failure.
 */
char *scheduler_ask(const struct scheduler *scheduler, const struct scheduler_settings *settings,
		    const char *const *argv, int64_t timeout_ms, struct error *error);

/* The same for a command that changes something.  Returns 0 or -1. */
int scheduler_command(const struct scheduler *scheduler, const struct scheduler_settings *settings,
		      const char *const *argv, struct error *error);
