#!/usr/bin/env bats
# The checks at a job's end and at slurmd's start, which keep jobs off a node that has just broken.
# bats file_tags=slow, needs:slurm

load lib/common
load lib/slurm-node

# submit COMMAND [SBATCH_OPTION...]: a job that takes the whole node.
submit() {
	on head sbatch --parsable --exclusive -o /dev/null "${@:2}" --wrap "$1"
}

jobs_that_are() {
	on head squeue -h -t "$1" | wc -l
}

all_jobs_have_ended() {
	[[ -z $(on head squeue -h) ]]
}

@test "a job that breaks its node is the only one lost, with 50 jobs queued behind it" {
	cluster_prepare 2 "${JOB_SCRIPTS[@]}"
	for node in n1 n2; do
		node_config $node 'mount "/run/data" {}'
		on $node "${MOUNT_DATA[@]}"
		on $node nodevet run
		slurmd_start $node
	done
	submit "until test -e $T/go; do sleep 0.1; done; umount -n /run/data; exit 1" -w n1
	submit "until test -e $T/n2-is-free; do sleep 0.1; done" -w n2
	on head sbatch --array=1-50 -o /dev/null --wrap "mountpoint -q /run/data && hostname >>$T/ran"
	wait_until on n1 pgrep -x sleep
	touch go
	wait_until node_is n1 idle+drain "$FAULT"
	touch n2-is-free
	wait_until 240 all_jobs_have_ended
	assert_equal "$(jobs_that_are failed)" 1
	assert_equal "$(sort ran | uniq -c | xargs)" '50 n2'
}

@test "with when = idle, the end of a job is enough to check a node that is busy at each cron run" {
	local flags=Alloc
	! slurm_is_at_least 24.11 || flags=RunInJob
	healthy_node "${JOB_SCRIPTS[@]}" "PrologFlags=$flags"
	checks 'when = idle' 'mount "/run/data" {}'
	job=$(job_start n1)
	sicken
	on n1 nodevet-gate
	on head scancel "$job"
	wait_until node_is n1 idle+drain "$FAULT"
}

@test "a full disk that a job leaves drains the node, unless the site's Epilog may yet clean it" {
	write_script "$T/epilog" "[ ! -e $T/last ] || exec $GATE" "$GATE" "rm /run/data/big" "touch $T/cleaned"
	healthy_node "Epilog=$T/epilog"
	on n1 mount -n -o remount,size=4m /run/data
	checks 'mount "/run/data" { min_free = 50% }'
	on n1 nodevet run
	submit 'head -c 3M /dev/zero >/run/data/big'
	wait_until test -e cleaned
	wait_until node_is n1 idle none
	touch last
	submit 'head -c 3M /dev/zero >/run/data/big'
	wait_until node_is n1 idle+drain 'nodevet: mount /run/data: *'
}

@test "a job with an expedited requeue goes back to the queue if it broke its node, where Slurm can" {
	local requeue=--requeue settings=() state=FAILED
	if slurm_is_at_least 25.11; then
		requeue=--requeue=expedite settings=(SlurmctldParameters=enable_expedited_requeue)
		state=EXPEDITING
	fi
	healthy_node "Epilog=$GATE" "${settings[@]}"
	job=$(submit 'umount -n /run/data; exit 1' $requeue)
	wait_until node_is n1 'idle+drain*' "$FAULT"
	wait_until job_is "$job" $state
	on head scancel "$job"
	heal
	wait_until released_by_sync
}

@test "a node that powers up sick never runs the job that woke it, with no Prolog" {
	write_script "$T/resume" "echo >>$T/resumed"
	healthy_node "${ONLY_AT_START[@]}" SuspendProgram=/bin/true "ResumeProgram=$T/resume" \
		SuspendTime=600 SuspendTimeout=1 ResumeTimeout=300 \
		SlurmctldParameters=power_save_interval=1,power_save_min_interval=1
	admin state=power_down
	wait_until node_is n1 '*power*_down*'
	node_power_off n1
	wait_until node_is n1 '*powered_down*'
	job=$(submit "touch $T/ran")
	wait_until test -s resumed
	node_power_on n1

	# A slow drain would lose the race with the registration every time.
	write_script "$T/bin/scontrol" 'sleep 0.3' "exec $(command -v scontrol) \"\$@\""
	checks 'mount "/run/data" {}' "scheduler { type = none  bin_dir = \"$T/bin\" }"
	on n1 nodevet run
	slurmd_start n1 -b
	wait_until node_is n1 idle+drain "$FAULT"
	wait_until job_is "$job" PENDING
	not test -e ran
}
