/* What the files of the Slurm driver share. */
#pragma once

#include "nodevet/scheduler/examine.h"
#include "nodevet/scheduler/gate.h"
#include "nodevet/util/process.h"
#include "nodevet/util/text.h"
#include "scheduler/label_ops.h"
#include "scheduler/reservation_ops.h"

extern const struct gate_ops slurm_gate;
extern const struct label_ops slurm_labels;
extern const struct reservation_ops slurm_reservations;
extern const struct doctor_ops slurm_doctor;

/* Flags that the gate sets when it fails a Prolog or an Epilog.  Only their time matters. */
#define FAILED_PROLOG "failed-prolog"
#define FAILED_EPILOG "failed-epilog"

/* The reasons with which Slurm drains a node whose Prolog or Epilog has failed. */
#define PROLOG_ERROR "Prolog error"
#define EPILOG_ERROR "Epilog error"

SLOW_PATH node_reader slurm_read_node;
node_lister slurm_list_nodes;
int slurm_read_nodes(const struct scheduler_settings *settings, const char *hostlist,
		     struct node_states *states, struct error *error);
SLOW_PATH node_changer slurm_change_node;
int slurm_set_comment(const struct scheduler_settings *settings, const char *nodes, bool is_spare,
		      const char *comment, struct error *error);

/* Fills in the comment from Comment and Extra, and changes both.  `extra` may be NULL. */
void slurm_parse_comment(char *comment, char *extra, struct node_state *state);
int slurm_clear_reason(const struct scheduler_settings *settings, const char *node,
		       struct error *error);
SLOW_PATH bool slurm_is_registration_reason(const char *reason);
SLOW_PATH int slurm_has_crashed(const struct scheduler_settings *settings, const char *node,
				int64_t since_ms, struct error *error);
bool slurmd_is_awaited(const struct error *failure);
int slurm_reboot(const struct scheduler_settings *settings, const char *hostlist,
		 struct error *error);
job_lister slurm_list_jobs;
job_finder slurm_find_job;
struct cluster_wiring slurm_read_wiring(const struct scheduler_settings *settings);
struct node_wiring slurm_read_node_wiring(const struct scheduler_settings *settings,
					  path_test *is_shared);
int slurm_list_boots(const struct scheduler_settings *settings, boot_visitor *visit, void *context,
		     struct error *error);
bool slurm_lacks_scontrol(const struct scheduler_settings *settings);
bool slurmd_awaits_registration(void);
const char *slurmd_find_ignored_drain(const char *node, int64_t since_ms);

/* As scheduler_ask(), with the command's words last. */
#define SLURM_ASK(settings, timeout_ms, error, ...) \
	scheduler_ask(&slurm_scheduler, settings, ARGV(__VA_ARGS__), timeout_ms, error)

/* Comes before a command, to have it print times as seconds since 1970. */
#define IN_SECONDS "SLURM_TIME_FORMAT=%s"

/* Runs `scontrol update` on the nodes, with one or two settings.  `second` may be NULL. */
int slurm_update(const struct scheduler_settings *settings, const char *nodes, const char *first,
		 const char *second, struct error *error);

/* Parse a record of sinfo, or `scontrol show node`, and change the text.  -1 for other text. */
int slurm_parse_sinfo(char *line, struct node_state *state);
int slurm_parse_scontrol(char *text, struct node_state *state);

/* Whether `scontrol show node` shows a boot since that time which slurmctld did not expect. */
bool slurm_shows_unasked_boot(const char *node, int64_t since_ms);

/* Visits the nodes in the output of `scontrol -o show nodes`, and changes the text. */
void slurm_parse_boots(char *text, boot_visitor *visit, void *context);

/* The facts that tell a job that is being launched from one that has begun. */
struct slurm_job {
	const char *id;
	const char *name;
	const char *script_host; /* where its batch script runs; "" in a later heterogeneous part */
	bool is_batch;
	bool is_young;
	bool awaits_prolog; /* PrologFlags=Alloc has every node run the Prolog at the job's start */
	bool has_command;   /* before 23.02, a job of salloc's has none */
};

/* Finds the job in squeue's output, and changes the text.  Returns -1 if it is not there. */
int slurm_parse_squeue(char *text, const char *id, struct slurm_job *job);

/* Whether squeue's list of the job's steps shows an srun that has just created the job. */
bool slurm_is_first_step_of_srun(char *steps, const struct slurm_job *job);

/* In the Prolog of `node`: whether the job is known not to have begun.  May ask squeue. */
bool slurm_job_is_new(const struct scheduler_settings *settings, const char *node, const char *id);

/* Frees this process from the limits of the cgroup in which slurmd has started it. */
void slurm_leave_cgroups(void);

/* Whether slurmd is running this process as it starts, before it has registered. */
bool slurmd_is_calling_at_start(void);

/* Returns the pid of this host's first slurmd, or 0 if none runs. */
pid_t slurmd_find(void);

/* Returns the name after -N, or NULL.  A NUL ends each argument, and one more ends the list. */
const char *slurmd_parse_name(const char *arguments);

/* Copies the name that this host's only slurmd was given with -N.  False if there is none. */
bool slurmd_get_name(char *node, size_t size);

/* Whether it is the slurmd that serves the node. */
process_filter slurmd_serves;

/* Returns the wall-clock time of the last job error that starts with the words, or 0. */
int64_t slurmd_log_last_error_ms(const char *log, int64_t modified_ms, const char *words);
