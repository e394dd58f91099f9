#!/usr/bin/env bats
# A diskless node under a scheduler that only polls the gate: its holds, and its tests after a boot.

load lib/common
load lib/doctor

WAITS='tests: must pass before it returns from a diskless boot'

setup() {
	common_setup
	sandbox
	NODEVET_STATE_DIR=/run/nodevet
	with_test
}

with_test() {
	config 'recover_after = 1' "file \"$T/alive\" {}" \
		"command burn { run = \"echo >>$T/tested; test ! -e $T/slow\"  when = test }" "$@"
	touch alive
}

with_disk() {
	[[ $(stat -f -c %T "$NODEVET_BUILD") != @(tmpfs|overlayfs) ]] || skip "needs a disk"
	NODEVET_STATE_DIR=$(mktemp -d "$NODEVET_BUILD/state.XXXXXX")
	at_exit rm -r "$NODEVET_STATE_DIR"
}

reboot() {
	wait_until not inside pgrep -x nodevet
	inside rm -r /run/nodevet "$NODEVET_RESULT"
	inside nodevet run --boot
}

# closed_for TEXT: what the gate tells HTCondor. "" is a node that is open.
closed_for() {
	assert_contains "$(inside nodevet-gate --htcondor | sed -n 2p)" "= \"${1:-\"}"
}

is_open_untested() {
	inside nodevet run
	closed_for ''
	not test -e tested
}

@test "it runs its tests once after each boot, and a failed one keeps it closed" {
	with_test 'scheduler { type = htcondor }'
	touch slow
	inside nodevet run --boot
	wait_until closed_for 'command burn'
	reboot
	not closed_for ''
	wait_until closed_for 'command burn'

	rm slow
	reboot
	wait_until closed_for ''
	rm alive
	inside nodevet run
	touch alive
	inside nodevet run
	closed_for ''
	assert_equal "$(wc -l <tested)" 3
}

@test "with no scheduler section it stays closed until it sees the daemon, and then runs them" {
	for daemon in condor_startd sge_execd sbatchd node-problem-detector; do
		inside nodevet run --boot
		inside nodevet run
		closed_for "$WAITS"
		not test -e tested
		idle_daemon "${daemon:0:15}"
		inside nodevet run
		wait_until closed_for ''
		stop_daemon "${daemon:0:15}"
		wait_until not inside pgrep -x nodevet
		inside rm -r tested /run/nodevet "$NODEVET_RESULT"
	done
}

@test "a scheduler that keeps the reason sees a healthy node, and no test runs" {
	inside nodevet run --boot
	inside nodevet-gate
	assert_contains "$(inside nodevet fleet reply)" '|releases=1|'
	idle_daemon node-problem-de
	idle_daemon slurmd
	is_open_untested
	run -0 inside nodevet hold fan
	assert_output 'held until nodevet release'
}

@test "a node with a disk runs no test at its boot, and keeps its hold" {
	with_disk
	with_test 'scheduler { type = htcondor }'
	is_open_untested
	run -0 inside nodevet hold fan
	assert_output 'held until nodevet release'
}

@test "a node that has a job is not closed for its tests, then or later" {
	idle_daemon condor_startd
	idle_daemon condor_starter
	is_open_untested
	stop_daemon condor_starter
	is_open_untested
}

@test "a node with no tests opens at once, and stays open when it gets some" {
	config 'file "/etc" {}' 'scheduler { type = gridengine }'
	is_open_untested
	with_test 'scheduler { type = gridengine }'
	is_open_untested
}

@test "a node that was open owes no boot tests after a later fault, or a stale result" {
	config 'file "/etc" {}' 'scheduler { type = gridengine }'
	is_open_untested
	with_test 'scheduler { type = gridengine }'
	inside later 3600 nodevet run
	assert_contains "$(inside later 3600 nodevet-gate --htcondor)" 'NodeHealthy = true'
	rm alive
	inside later 3600 nodevet run
	touch alive
	inside later 3600 nodevet run
	assert_contains "$(inside later 3600 nodevet-gate --htcondor)" 'NodeHealthy = true'
	not test -e tested
}

@test "a daemon that runs as a system user is seen too, and until then the reason says what is missing" {
	inside nodevet run --boot
	closed_for "$WAITS; they wait for a scheduler's daemon or a scheduler section"
	install -D /bin/sleep "$T/sbin/condor_startd"
	spawn_inside setpriv --reuid=1 --regid=1 --clear-groups "$T/sbin/condor_startd" infinity
	wait_until inside pgrep -x condor_startd
	inside nodevet run
	wait_until closed_for ''
	test -e tested
}

@test "under Kubernetes hold and release wait for the gate's next poll, so a reboot can follow" {
	config 'file "/etc" {}' 'scheduler { type = kubernetes }'
	inside nodevet run
	run -0 inside timeout 5 nodevet hold fan
	idle_daemon node-problem-de
	run -124 inside timeout 1 nodevet release
	assert_output_has 'waiting'
	run -1 inside nodevet-gate --hold-ended
	SECONDS=0
	run -0 inside nodevet hold fan
	assert_output_has 'held until nodevet release' 'waiting'
	((SECONDS > 10))
}

@test "its reply says that it tells the scheduler only if a head node can list its answer" {
	config 'file "/etc" {}'
	inside nodevet run
	idle_daemon sge_execd
	assert_contains "$(inside nodevet fleet reply)" '|tells_scheduler=1|'
	idle_daemon sbatchd
	run -0 inside nodevet fleet reply
	refute_output_has tells_scheduler
}

hold_is_refused() {
	run -3 inside nodevet hold fan
	assert_output_has 'will forget' 'nodevet fleet hold'
	refute_output_has 'until nodevet release'
	closed_for 'held: fan'
	inside nodevet release
}

@test "a hold that nothing can keep takes effect, but is an error" {
	config 'file "/etc" {}'
	inside nodevet run
	run -0 inside nodevet hold fan
	assert_output 'held until nodevet release'
	for daemon in sge_execd sbatchd; do
		idle_daemon $daemon
		hold_is_refused
		stop_daemon $daemon
	done
	config 'file "/etc" {}' 'scheduler { type = htcondor }'
	inside nodevet run
	hold_is_refused
}
