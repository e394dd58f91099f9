# A node that `fleet sync` spares, and whose commands for Slurm break, on a real Slurm.
# bats file_tags=slow, needs:clush, needs:slurm, needs:sqlite
load lib/common
load lib/slurm-node
load lib/slurm-head
load lib/slurm-quiet

@test "a node whose scontrol does not run is asked each time, so the next sync drains it" {
	start_watched
	touch broken
	nodevet fleet sync
	gate_has_looked
	assert_equal "$(logins_of_sync) $(logins_of_sync)" '1 1'
	sicken
	nodevet fleet sync
	node_is n1 idle+drain "$FAULT"
}

@test "if scontrol breaks on a spared node, the Epilog has Slurm drain it, and that drain is released" {
	local job
	start_watched "Epilog=$GATE"
	wait_until is_spared
	job=$(job_start n1)
	touch broken
	sicken
	on head scancel "$job"
	wait_until node_is n1 idle+drain 'Epilog error'
	assert_equal "$(logins_of_sync)" 1
	rm broken
	heal
	wait_until node_is n1 'idle?(+not_responding)' none
	wait_until not on n1 test -e /run/nodevet/caused-epilog-error
}
