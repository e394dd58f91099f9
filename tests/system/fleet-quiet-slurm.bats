# Which nodes of a real Slurm cluster `fleet sync` logs in to, and what it does while slurmctld is down.
# bats file_tags=slow, needs:clush, needs:slurm, needs:sqlite
load lib/common
load lib/slurm-node
load lib/slurm-head
load lib/slurm-quiet

messages() {
	jq -sr 'map("\(.event) \(.cause)") | join("|")' sent
}

@test "a node that slurmd checks is spared, drains itself with its cron dead, and the next sync tells of it" {
	start_with_head "${CALLOUTS[@]}" "${JOB_SCRIPTS[@]}"
	wait_until is_spared

	# No cron runs here, so a result that is gone stays gone unless slurmd's call makes a new one.
	on n1 umount -n /run/data
	on n1 rm /dev/shm/nodevet.result /run/nodevet/result
	wait_until node_is n1 idle+drain "$FAULT"
	wait_until on n1 sh -c 'nodevet history | grep drained'
	assert_equal "$(logins_of_sync) $(events n1) $(messages)" '1 failed warned drained began mount:/run/data'
	heal
	wait_until node_is n1 idle none
	wait_until is_spared
	assert_contains "$(events n1)" recovered released
	assert_equal "$(messages)" 'began mount:/run/data|ended mount:/run/data'

	nodevet fleet silence mount /run/data --for 1h --nodes n1
	assert_equal "$(logins_of_sync) $(logins_of_sync)" '1 1'
	nodevet fleet silence mount /run/data --for 0 --nodes n1
	wait_until is_spared
}

@test "a node that only cron makes tell Slurm is asked each time, since its cron may die" {
	start_with_head "${ONLY_AT_START[@]}" "${JOB_SCRIPTS[@]}"
	checks 'mount "/run/data" {}' 'scheduler { type = slurm }'
	on n1 nodevet run
	assert_equal "$(logins_of_sync) $(logins_of_sync) $(logins_of_sync)" '1 1 1'
}

@test "if slurmd checks only idle nodes, the next sync drains one that falls sick during a job" {
	start_with_head "${CALLOUTS[@]}" "${JOB_SCRIPTS[@]}" HealthCheckNodeState=IDLE
	wait_until on n1 sh -c 'nodevet fleet reply | grep tells_scheduler=1'
	assert_equal "$(logins_of_sync)" 1
	on head sbatch -w n1 -o /dev/null --wrap 'sleep 600'
	wait_until on head sh -c 'squeue -h -t running | grep .'
	sicken
	assert_equal "$(logins_of_sync)" 1
	assert_equal "$(node_reason n1)" "$FAULT"
}

@test "with slurmctld down a sync stores a node's fault and tells of it, and the drain adds no message" {
	start_with_head
	nodevet fleet sync
	on head scontrol shutdown slurmctld
	wait_until not on head pgrep slurmctld
	echo MessageTimeout=2 >>slurm.conf
	sicken
	run -3 nodevet fleet sync
	assert_output_has "cannot list the scheduler's nodes"
	assert_equal "$(events n1) $(messages)" 'failed began mount:/run/data'
	run -3 nodevet fleet sync
	daemon head slurmctld -D
	wait_until node_is n1 idle
	nodevet fleet sync
	node_is n1 idle+drain "$FAULT"
	assert_equal "$(events n1)/$(events '')" 'failed drained/scheduler_lost scheduler_back'
	assert_equal "$(messages)" 'began mount:/run/data|began no scheduler|ended no scheduler'
}
