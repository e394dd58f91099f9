/* What Slurm's commands and slurmd's log say.  A name that comes out must be safe to pass back. */
#include "scheduler/slurm/slurm.h"
#include "fuzz.h"
#include "nodevet/scheduler/reason.h"
#include "nodevet/util/hostlist.h"

SEEDS("n1|idle+drain+not_responding|24.05.3|nodevet: a|b",
      ("NodeName=n1 Arch=x86_64\n   State=DOWN+DRAIN Weight=1\n"
       "   Reason=fan [root@2024-01-01T00:00:00]\n   Comment=x\n"),
      "n1|idle+drain|24.05.3|nodevet: mount /home: not mounted [nv:6beae1]\0371798894800|rack 7",
      "gres/gpu count too low (3 < 4), Low TmpDisk : reboot issued",
      "   BootTime=1798894800 SlurmdStartTime=1798894860\n   LastBusyTime=1798890000\n",
      "NodeName=n1 State=IDLE BootTime=1798894800 SlurmdStartTime=1798894860 Comment=x\n",
      "7|N/A|0|n1|0:01|None|app|app -v\n7.0|app\n",
      "[2027-01-02T13:00:00.250] error: [job 7] epilog failed status=1:0\n")

/* Whatever came before, the log's last error is found, at the time when the file was modified. */
static void find_last_error(const char *log)
{
	const int64_t modified_ms = 1798894800250;
	char *longer = xformat("%s\n[2027-01-02T15:00:00.250] error: JobId=7 prolog failed\n", log);

	assert(slurmd_log_last_error_ms(longer, modified_ms, "prolog failed") == modified_ms);
	free(longer);
}

static void check_boot(void *context, const char *node, int64_t booted_ms)
{
	(void)context;
	assert(!strchr(node, ' ') && booted_ms > 0);
}

static void fuzz(char *text, size_t length)
{
	char *copy = xstrndup(text, length);
	char *jobs = xstrndup(text, length);
	char *steps = xstrndup(text + length / 2, length);
	char *boots = xstrndup(text, length);
	struct node_state state;
	struct slurm_job job;

	slurmd_log_last_error_ms(text, 0, "epilog failed");
	find_last_error(text);
	reason_is_ours(text, &(struct scheduler_settings){0});
	slurm_is_registration_reason(text);
	slurm_shows_unasked_boot(text, 0);
	slurm_parse_boots(boots, check_boot, NULL);
	free(boots);
	reason_shows_crash(text);
	reason_extends(text, text + length / 2);
	assert((size_t)reason_words_length(text) <= length);
	if (slurm_parse_squeue(jobs, "7", &job) == 0)
		slurm_is_first_step_of_srun(steps, &job);
	free(jobs);
	free(steps);
	if (slurm_parse_sinfo(copy, &state) == 0)
		assert(hostlist_is_name(state.name));
	if (slurm_parse_scontrol(text, &state) == 0)
		assert(hostlist_is_name(state.name) && !strchr(state.reason, '\n'));
	free(copy);
}
