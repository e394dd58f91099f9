/* What the files of the LSF driver share.  It serves IBM's LSF, and volclava. */
#pragma once

#include "nodevet/scheduler/gate.h"

/* The load index that the elim reports.  LSF cuts a longer name in its listings. */
#define LSF_LOAD_INDEX "nodevet"

#define LSF_ELIM_OPTION "--lsf-elim"
#define LSF_PRE_EXEC_OPTION "--lsf-pre-exec"

/* LSF's manual allows 512 characters.  It would cut a longer comment, and with it the mark. */
#define LSF_COMMENT_LIMIT 500

struct lsf_host {
	struct node_state state;
	bool is_over_threshold; /* so it would get no job even if it were open */

	/* The comment with which an admin last opened the host, to put back after our drain. */
	char remark[LSF_COMMENT_LIMIT + 1];
};

SLOW_PATH int lsf_read_host(const struct scheduler_settings *settings, const char *node,
			    struct lsf_host *host, struct error *error);

/*
 * Gives a closed host without a comment its last reason, if the close is proved to be ours.
 * Returns -1 if LSF's history cannot be read.  The close then stays an admin's.
 */
SLOW_PATH int lsf_recall_comment(const struct scheduler_settings *settings,
				 struct node_state *state);

/* Whether LSF's history shows a close after the one with this reason.  False if unreadable. */
SLOW_PATH bool lsf_was_closed_again(const struct scheduler_settings *settings,
				    const struct node_state *state);

SLOW_PATH node_reader lsf_read_node;
SLOW_PATH node_changer lsf_change_node;
node_lister lsf_list_nodes;
job_lister lsf_list_jobs;
job_finder lsf_find_job;

extern const struct gate_ops lsf_gate;
extern const struct doctor_ops lsf_doctor;
