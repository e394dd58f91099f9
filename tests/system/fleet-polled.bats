#!/usr/bin/env bats
# A head node under a scheduler that only polls the gate. htcondor-pool.bats and gridengine.bats run
# the real ones; here a script prints condor_status's table.
# bats file_tags=needs:clush, needs:sqlite

load lib/common
load lib/record

setup() {
	common_setup
	RECORD=$NODEVET_STATE_DIR/record.db
	fleet_uptime 5000
	fleet_start n1 n2
	write_script bin/notify "jq -r .text >>$T/messages"
	write_script bin/condor_status "cat $T/collector"
	write_script bin/condor_config_val "sed -n 's/^NODEVET_HELD = //p' $T/state/htcondor-held 2>/dev/null || echo -"
	write_script bin/condor_reconfig "test ! -e $T/denied && echo >>$T/reconfigs"
	collector n1 '' n2 ''
	head_of htcondor
}

head_of() {
	config "fleet { launcher = \"$LAUNCHER\"  notify = $T/bin/notify }" \
		"scheduler { type = $1  bin_dir = $T/bin }" "${@:2}"
}

# collector [NODE REASON]...: each has two slots.
collector() {
	while (($#)); do
		printf '%s\tundefined\ttrue\t%s\t%s\n' "$1" "$([[ $2 ]] && echo false || echo true)" "$2" | sed p
		shift 2
	done >"$T/collector"
}

forget_all() {
	rm -r "nodes/$1"/{state,result}
	on-node "$1" nodevet run
}

outages() {
	sql "SELECT node, cause, ended > 0 FROM outages ORDER BY id" | xargs
}

# asked_by_sync: the nodes that a sync logs in to.
asked_by_sync() {
	local node
	: >logins
	for node in n1 n2; do echo "echo $node >>$T/logins" >"nodes/$node/login"; done
	nodevet fleet sync >/dev/null
	sort -u logins | xargs
}

@test "with no listing, a sync of named nodes puts back holds and silences, and keeps the record" {
	head_of kubernetes
	run -3 nodevet fleet sync
	assert_output_has 'name the nodes with --nodes'
	nodevet fleet hold fan --nodes n1
	on-node n2 nodevet silence command --for 1h
	make_sick n2
	nodevet fleet sync --nodes 'n[1-2]'
	forget_all n1
	forget_all n2
	run -0 nodevet fleet sync --nodes 'n[1-2]'
	assert_output_has 'delivered to n1' 'delivered to n2'
	assert_contains "$(on-node n1 nodevet-gate --node-problem-detector)" 'held: fan'
	on-node n2 nodevet-gate --node-problem-detector
	assert_equal "$(outages)" 'n1|hold|0'

	# A node that is not named, or does not reply, stays as it was.
	nodevet fleet sync --nodes n2
	touch nodes/n1/dead
	nodevet fleet sync --nodes 'n[1-2]'
	assert_equal "$(outages)" 'n1|hold|0'
	nodevet fleet release --nodes n1
	rm nodes/n1/dead
	nodevet fleet sync --nodes 'n[1-2]'
	assert_equal "$(outages)" 'n1|hold|1'
}

@test "a release reaches a node that was dead, even if it has lost its hold" {
	head_of kubernetes
	nodevet fleet hold fan --nodes n1
	touch nodes/n1/dead
	nodevet fleet release --nodes n1
	nodevet fleet sync --nodes 'n[1-2]'
	rm nodes/n1/dead
	forget_all n1
	nodevet fleet sync --nodes 'n[1-2]'
	assert_contains "$(on-node n1 nodevet fleet reply)" '|released=1|'
	run -0 nodevet fleet sync --nodes 'n[1-2]'
	assert_output ''
}

@test "a closed node is an outage with a message, until it opens" {
	nodevet fleet sync
	make_sick n1
	collector n1 'command ok: broken' n2 ''
	wait_until sh -c 'nodevet fleet sync && grep broken messages'
	assert_equal "$(outages)" 'n1|command:ok|0'

	# It is healthy, but has not passed every check yet.
	node_checks n1 'command unsure { run = "exit 3" }'
	make_well n1
	nodevet fleet sync
	assert_equal "$(outages)" 'n1|command:ok|0'
	node_checks n1
	make_well n1
	nodevet fleet sync
	assert_equal "$(outages)" 'n1|command:ok|1'
}

@test "a healthy node is spared its login while the listing shows its gate's answer" {
	for node in n1 n2; do
		node_checks $node 'scheduler { type = htcondor }'
		make_well $node
	done
	nodevet fleet sync
	assert_equal "$(asked_by_sync)" ''
	on-node n1 nodevet hold fan
	collector n1 'held: fan' n2 ''
	assert_equal "$(asked_by_sync)" n1
	assert_contains "$(<state/htcondor-held)" ,n1

	on-node n1 nodevet release
	collector n1 '' n2 ''
	assert_equal "$(asked_by_sync)" n1
	assert_equal "$(asked_by_sync)" ''
	sed -i '/^n2/s/true/undefined/g' collector
	assert_equal "$(asked_by_sync) $(asked_by_sync)" 'n2 n2'
}

@test "a node that the collector has dropped is not responding, and can be held" {
	nodevet fleet sync
	collector n2 '' -oBad ''
	nodevet fleet sync
	assert_equal "$(outages)" ''
	touch nodes/n1/dead
	nodevet fleet sync
	assert_equal "$(outages)" 'n1|not responding|0'
	run -0 nodevet fleet hold fan --nodes n1
	assert_output_has 'drained n1' 'pending on n1'
	run -3 nodevet fleet hold fan --nodes n9

	sed -i 's/^day .*/day 1/' state/fleet-nodes
	nodevet fleet sync
	assert_equal "$(outages)" 'n1|not responding|1'
	rm nodes/n1/dead
	collector n1 '' n2 ''
	run -0 nodevet fleet sync
	assert_output_has 'delivered to n1'
}

@test "the list of held nodes is written until that works, and a damaged book ends no hold" {
	touch denied
	run -3 nodevet fleet hold fan --nodes n1
	assert_output_has 'cannot drain n1' 'held n1'
	rm denied
	nodevet fleet sync
	nodevet fleet sync
	assert_equal "$(wc -l <reconfigs)" 1

	forget_all n1
	echo damaged >state/fleet-orders
	run -3 nodevet fleet sync
	assert_contains "$(<state/htcondor-held)" ,n1
}

@test "a node stays on the list until the negotiator has been told that it has left" {
	nodevet fleet sync
	echo 'NODEVET_HELD = -,n1' >state/htcondor-held
	touch denied
	run -3 nodevet fleet sync
	rm denied
	run -0 nodevet fleet sync
	assert_output_has 'released n1'
	test -e reconfigs
}

@test "without the manager's config, or without a collector, named nodes still get their holds back" {
	write_script bin/condor_config_val 'echo "Not defined: NODEVET_HELD" >&2; exit 1'
	run -0 nodevet fleet hold fan --nodes n1
	assert_output 'held n1'
	finds_on_head htcondor:holds warn
	forget_all n1
	rm collector
	run -3 nodevet fleet sync --nodes n1
	assert_output_has 'delivered to n1' "cannot list the scheduler's nodes"
}

finds_on_head() {
	sandbox
	run inside nodevet doctor --format json
	assert_check "$@"
}

@test "the tests after a diskless boot are a planned outage" {
	write_script bin/condor_status "printf 'n3\tundefined\ttrue\tfalse\t%s\n' \
		'tests: must pass before it returns from a diskless boot'"
	run -3 nodevet fleet sync
	assert_equal "$(sql 'SELECT cause, is_planned FROM outages')" 'reboot|1'
}

@test "a remedy and labels are errors, after the sync has done the rest" {
	head_of htcondor 'remedy { action = reboot }'
	run -3 nodevet fleet sync
	assert_output_has 'cannot work with HTCondor'
	finds_on_head scheduler fail 'cannot work with HTCondor'

	head_of htcondor
	node_checks n1 'class = io'
	make_well n1
	run -3 nodevet fleet sync --nodes n1
	assert_output_has 'HTCondor cannot keep labels'
}
