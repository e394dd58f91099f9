#!/usr/bin/env bats
# The gate as Prolog and Epilog of a real slurmd.
# bats file_tags=slow, needs:slurm

load lib/common
load lib/slurm-node

submit() {
	on head sbatch --parsable -o /dev/null --wrap "$1"
}

@test "a job runs on a healthy node" {
	healthy_node "${JOB_SCRIPTS[@]}"
	wait_until job_is "$(submit "touch $T/ran")" COMPLETED
	test -e "$T/ran"
	wait_until node_is n1 idle none
}

@test "the Prolog keeps a job off a sick node, under our reason, and the job is requeued" {
	healthy_node "${JOB_SCRIPTS[@]}"
	sicken
	job=$(submit "touch $T/ran")
	wait_until node_is n1 idle+drain "$FAULT"
	wait_until job_is "$job" PENDING
	not test -e "$T/ran"
	heal
	wait_until released_by_sync
}

@test "the Prolog runs the checks itself when there is no result" {
	healthy_node "${JOB_SCRIPTS[@]}"
	on n1 rm /dev/shm/nodevet.result /run/nodevet/result
	wait_until job_is "$(submit true)" COMPLETED
	logged 'cron: warn'
}

@test "the Epilog drains under our reason, and the job still succeeds" {
	healthy_node "${JOB_SCRIPTS[@]}"
	job=$(submit 'umount -n /run/data && nodevet run')
	wait_until node_is n1 idle+drain "$FAULT"
	job_is "$job" COMPLETED
	not grep -i 'epilog failed' "$T/n1/daemons.log"
}

@test "the Epilog never releases" {
	healthy_node "${JOB_SCRIPTS[@]}"
	job=$(job_start n1)
	sicken
	sync_now
	heal
	on head scancel "$job"
	wait_until node_is n1 idle+drain
	wait_until gate_has_ended n1
	node_is n1 idle+drain "$FAULT"
}

@test "a job that calls the gate gets its answer and drains nothing" {
	healthy_node
	sicken
	wait_until job_is "$(submit "nodevet-gate >$T/answer")" FAILED
	assert_equal "$(<"$T/answer")" "ERROR $FAULT"
	wait_until gate_has_ended n1
	wait_until 10 node_is n1 idle none
}

@test "a Prolog error that the gate caused is ours, even when its own drain hung and its clock is ahead" {
	healthy_node "${JOB_SCRIPTS[@]}"
	write_script "$T/bin/sinfo" "[ ! -e $T/hang ] || exec sleep 60" "exec $(command -v sinfo) \"\$@\""
	checks 'mount "/run/data" {}' "scheduler { type = none  bin_dir = \"$T/bin\" }"
	touch "$T/hang"
	sicken
	submit true
	wait_until node_is n1 idle+drain 'Prolog error'
	on n1 sh -c 'cd /run/nodevet && test -e caused-prolog-error && touch -d "+4 minutes" caused-prolog-error'
	rm "$T/hang"
	heal
	wait_until released_by_sync
}

@test "a Prolog error from before the gate refused a job is not ours" {
	healthy_node "${JOB_SCRIPTS[@]}"
	on head scontrol update nodename=n1 state=drain reason='Prolog error'
	sicken
	run -2 on n1 env SLURMD_NODENAME=n1 SLURM_SCRIPT_CONTEXT=prolog_slurmd nodevet-gate
	heal
	run sync_now
	assert_output "left n1 alone: somebody else took it out"
}

@test "chained as conf/slurm.conf says, the site's own failures stay the site's" {
	write_script "$T/prolog" "$GATE || exit" "echo prolog >>$T/site" "[ ! -e $T/break ]"
	write_script "$T/epilog" "$GATE" "echo epilog >>$T/site"
	healthy_node "Prolog=$T/prolog" "Epilog=$T/epilog"
	sicken
	submit true
	wait_until node_is n1 idle+drain "$FAULT"
	assert_equal "$(<"$T/site")" epilog
	heal
	wait_until released_by_sync

	touch "$T/break"
	submit true
	wait_until node_is n1 idle+drain 'Prolog error'
	run sync_now
	assert_output "left n1 alone: somebody else took it out"
}
