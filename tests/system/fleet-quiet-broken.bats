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

@test "with only the HealthCheck lines a node is asked each time, so a sync drains it if its scontrol breaks" {
	JOB_SCRIPTS=()
	start_watched
	wait_until on n1 sh -c 'nodevet fleet reply | grep tells_scheduler=1'
	assert_equal "$(logins_of_sync) $(logins_of_sync)" '1 1'
	touch broken
	sicken
	nodevet fleet sync
	node_is n1 idle+drain "$FAULT"
}

@test "with a Prolog and an Epilog of the site's own, a node is spared while both fail with the gate" {
	write_script prolog.d/health "$GATE || exit" true
	write_script epilog "$GATE" true
	JOB_SCRIPTS=("Prolog=$T/prolog.d/*" "epilog=\"$T/epilog\"")
	start_watched
	wait_until on n1 sh -c 'nodevet fleet reply | grep tells_scheduler=1'
	assert_equal "$(logins_of_sync) $(logins_of_sync)" '1 1'
	write_script epilog true "exec $GATE"
	assert_equal "$(logins_of_sync) $(logins_of_sync)" '1 0'
	write_script prolog.d/health true
	nodevet fleet sync --nodes n1
	assert_equal "$(logins_of_sync) $(logins_of_sync)" '1 1'
}

@test "if scontrol breaks on a spared node, the Prolog refuses a job, and a sync gives that drain our reason" {
	local job
	start_watched ReturnToService=2
	wait_until is_spared
	touch broken blind
	sicken
	assert_equal "$(logins_of_sync)" 0
	job=$(on head sbatch --parsable -o /dev/null --wrap "touch $T/ran")
	wait_until node_is n1 idle+drain 'Prolog error'
	wait_until job_is "$job" PENDING
	test ! -e ran
	on head scancel "$job"
	nodevet fleet sync
	node_is n1 idle+drain "$FAULT"
	rm broken blind
	node_reboot n1 sh -c "${MOUNT_DATA[*]} && nodevet run"
	wait_until node_is n1 'idle?(+not_responding)' none
}

@test "a Prolog error from long before the gate's own, or long after it, is not ours" {
	local moved
	start_watched
	touch broken blind
	sicken
	run -2 on n1 env SLURMD_NODENAME=n1 SLURM_SCRIPT_CONTEXT=prolog_slurmd nodevet-gate
	on n1 test -e /run/nodevet/caused-prolog-error
	admin state=drain reason='Prolog error'
	for moved in '+11 minutes' '-11 minutes'; do
		on n1 touch -d "$moved" /run/nodevet/caused-prolog-error
		nodevet fleet sync
		node_is n1 idle+drain 'Prolog error'
	done
	rm broken blind
	heal
	gate_has_looked
	node_is n1 idle+drain 'Prolog error'
}

@test "if scontrol breaks on a spared node, the Epilog has Slurm drain it, and that drain is released" {
	local job
	start_watched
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

# A job ends while n1 is sick, and none of its commands for Slurm runs.
fail_epilog() {
	touch broken blind
	sicken
	on head scancel "$1"
	wait_until on n1 test -e /run/nodevet/caused-epilog-error
	wait_until node_is n1 idle+drain 'Epilog error'
}

@test "a sync gives the Epilog's drain our reason, so it is released after the reboot that repairs the node" {
	start_watched ReturnToService=2
	wait_until is_spared
	fail_epilog "$(job_start n1)"
	nodevet fleet sync
	node_is n1 idle+drain "$FAULT"
	rm broken blind
	node_reboot n1 sh -c "${MOUNT_DATA[*]} && nodevet run"
	wait_until node_is n1 'idle?(+not_responding)' none
}

@test "an Epilog error from before the gate's own, or from long after it, is not ours" {
	local job moved
	start_watched
	wait_until is_spared
	job=$(job_start n1)
	admin state=drain reason='Epilog error'
	fail_epilog "$job"
	for moved in '-1 hour' '+1 minute'; do
		on n1 touch -d "$moved" /run/nodevet/caused-epilog-error
		nodevet fleet sync
		node_is n1 idle+drain 'Epilog error'
	done
	rm broken blind
	heal
	gate_has_looked
	node_is n1 idle+drain 'Epilog error'
}

@test "only the first job that ends on such a node has its Epilog fail" {
	start_watched
	wait_until is_spared
	touch broken blind
	sicken
	for code in 1 0; do
		run on n1 env SLURMD_NODENAME=n1 SLURM_SCRIPT_CONTEXT=epilog_slurmd SLURM_JOB_ID=7 nodevet-gate
		assert_equal "$((status != 0))" "$code"
	done
}
