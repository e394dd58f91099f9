#!/usr/bin/env bats
# Checks with `when = test`: how they run, and how they keep a node out.
# Each case has its own process table, so that no other case's load voids its tests.

load lib/common

setup() {
	common_setup
	sandbox
	write_script probe <<-END
		echo run >>$T/runs
		while [ -e $T/slow ]; do sleep 0.1; done
		! [ -e $T/broken ] || { echo 'too slow'; exit 2; }
	END
	: >runs
	checks
}

# checks [LINE...]: `cpu` is about hardware, and `command "soft"` is not.
checks() {
	config 'recover_after = 1' "command \"soft\" { run = \"! test -e $T/soft || exit 2\" }" \
		"command \"probe\" { run = $T/probe when = test }" "$@"
}

nv() {
	inside nodevet "$@"
}

runs_are() {
	assert_equal "$(wc -l <runs)" "$1"
}

# gate_says GLOB: with '', the node is healthy.
gate_says() {
	local said
	said=$(inside nodevet-gate --report) || true
	# shellcheck disable=SC2053 # a glob is meant
	[[ ${said#ERROR nodevet: } == $1 ]] || fail "the gate says: $said"
}

after_a_run() {
	nv run && "$@"
}

no_test_is_running() {
	not inside pgrep -f '^nodevet test'
}

reboot() {
	wait_until no_test_is_running
	rm "$NODEVET_RESULT"
}

job_arrives() {
	cp "$(command -v sleep)" slurmstepd
	spawn_inside bash -c "exec -a 'slurmstepd: [7.batch]' $T/slurmstepd 600"
	wait_until inside pgrep -f '^slurmstepd: .7.batch'
}

# probe_is_never_alone [LINE...]: the test runs these lines before its verdict.
# The busy process is the test's only neighbour, and on a loaded machine gets little time.
# So it has several sessions, among which the kernel may share the CPUs.
probe_is_never_alone() {
	write_script probe "echo run >>$T/runs" "echo >$T/go" "read -r x <$T/done" "$@" \
		"! test -e $T/broken || { echo 'too slow'; exit 2; }"
	mkfifo go "done"
	write_script hog "while read -r x <$T/go; do" \
		"for i in 1 2 3 4 5 6 7 8; do setsid sh -c 'ulimit -t 1; while :; do :; done' & done" \
		"sleep 1.5; pkill -f '^sh -c ulimit'; wait; echo >$T/done; done"
	spawn_inside "$T/hog"
}

# an_hour_on PROGRAM...: to the program, every process has run for an hour.
an_hour_on() {
	inside env "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0" FAKETIME_DONT_FAKE_MONOTONIC=0 \
		faketime -f +1h "$@"
}

# with_dcgmi LINE...: the only test is dcgm, and these lines are its dcgmi.
with_dcgmi() {
	fake_dir /usr/local/sbin
	write_script "$T/fake/usr/local/sbin/dcgmi" "echo run >>$T/runs" "$@"
	config 'dcgm {}'
}

# test_in_background: its output goes to `out`, and then its exit status to `rc`.
test_in_background() {
	spawn_inside sh -c "nodevet test >$T/out 2>&1; echo \$? >$T/rc"
	wait_until test -s runs
}

@test "cron, a job's end and a plain check run no test, and the node stays in service" {
	nv run --all
	nv run --job-end
	nv check
	nv release
	touch soft
	nv run
	rm soft
	nv run
	gate_says ''
	no_test_is_running
	runs_are 0
	nv check command probe
	runs_are 1
}

@test "a failed test stays, over a reboot too, until it passes or is cleared" {
	touch broken
	run -2 nv test --format json
	assert_check command:probe fail
	rm broken
	after_a_run gate_says 'command probe: too slow'
	reboot
	nv run --boot
	gate_says 'command probe: too slow'
	runs_are 1
	run -0 nv test command probe
	gate_says ''
	touch broken
	run -2 nv test
	nv clear command:probe
	reboot
	after_a_run gate_says ''
}

@test "a name that is no test's, and a config with no test, are errors" {
	run -3 nv test command:soft
	assert_output_has 'no test is called "command:soft"'
	config 'cpu {}'
	run -3 nv test
	assert_output_has 'the config has no test'
}

@test "a job stops a test and all its children, and no test starts beside a job" {
	write_script probe 'setsid sleep 777 &' "echo run >>$T/runs" 'sleep 778'
	test_in_background
	job_arrives
	wait_until test -s rc
	assert_equal "$(<rc)" 3
	assert_contains "$(<out)" 'void: a job arrived'
	not inside pgrep -f '^sleep 77'
	run -3 nv test
	assert_output_has 'void: a job is running'
	run -3 nv check command:probe
	runs_are 1
	gate_says ''
}

@test "a test ends with the command that started it" {
	write_script probe 'setsid sleep 777 &' "echo run >>$T/runs" 'sleep 778'
	test_in_background
	inside pkill -KILL --oldest -f '^nodevet test'
	wait_until not inside pgrep -f '^sleep 77'
}

@test "a failure beside a busy process is void, is tried again, and drains nothing" {
	probe_is_never_alone
	touch broken
	run -3 nv test
	assert_output_has 'void: other processes ran'
	runs_are 3
	gate_says ''
}

@test "a wrong answer fails at once, even beside a busy process" {
	probe_is_never_alone "echo 'bad sum | wrong=2'" 'exit 2'
	run -2 nv test
	runs_are 1
	gate_says 'command probe: bad sum'
}

@test "a wrong answer does not latch a command that is no test" {
	config 'recover_after = 1' \
		"command \"sum\" { run = \"! test -e $T/broken || { echo 'bad | wrong=1'; exit 2; }\" }"
	touch broken
	after_a_run gate_says 'command sum: bad'
	rm broken
	after_a_run gate_says ''
}

@test "a daemon that polls on its own CPU is part of the node, and the tests leave it that CPU" {
	local cpu
	cpu=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)
	write_script probe "grep Cpus_allowed_list /proc/self/status >$T/runs" 'sleep 2' \
		"! test -e $T/broken || { echo 'too slow'; exit 2; }"
	checks 'cpu_test { tolerance = 100%  duration = 20ms }'
	spawn_inside nice -n -10 taskset -c "$cpu" sh -c 'while :; do :; done' poller
	wait_until inside sh -c "ps -e -o times=,args= | grep -E '^ *([2-9]|[0-9]{2,}) sh -c while'"
	touch broken
	run -2 an_hour_on nodevet check command:probe
	assert_output_has 'too slow'
	rm broken
	run -0 an_hour_on nodevet check command:probe cpu_test --format json
	assert_output_has 'a daemon polls on 1 more' '"flops"'
	refute_output_has "\"cpu$cpu\""
	not grep -E "[^0-9]$cpu\$" runs
}

@test "cron's runs publish during a test, and do not void it" {
	checks "command \"heavy\" { run = \"sh -c 'ulimit -t 1; while :; do :; done'; true\" timeout = 30s }"
	nv run
	touch slow
	test_in_background
	touch soft
	# Its parent lives on, as cron does, and so is charged with the run's time.
	spawn_inside sh -c "nodevet run; touch $T/ran; sleep 600"
	wait_until test -e ran
	gate_says 'command soft*'
	rm slow
	wait_until test -s rc
	assert_equal "$(<rc)" 0
	runs_are 1
}

@test "a worker that outlives cron's run does not void a test with the time that it used in that run" {
	write_script heavy "[ -e $T/slow ] || exit 0" "sh -c 'ulimit -t 2; while :; do :; done'" "touch $T/burnt" \
		"until [ -e $T/ran ]; do sleep 0.1; done"
	write_script waits "while [ -e $T/slow ] && [ ! -e $T/burnt ]; do sleep 0.1; done"
	checks "command \"heavy\" { run = $T/heavy timeout = 1m }" "command \"waits\" { run = $T/waits timeout = 30s }"
	nv run
	touch slow
	test_in_background
	spawn_inside sh -c "nodevet run; touch $T/ran; sleep 600"
	wait_until test -e ran
	wait_until not inside pgrep -f '^nodevet run'
	rm slow
	wait_until test -s rc
	assert_equal "$(<rc)" 0
	runs_are 1
}

@test "to cron's checks a test is a job, so its load drains nothing" {
	checks "command \"quiet\" { run = \"! test -e $T/slow || exit 2\" when = idle }"
	nv run
	touch slow
	test_in_background
	after_a_run gate_says ''
	inside pkill -KILL --oldest -f '^nodevet test'
	wait_until after_a_run gate_says 'command quiet*'
}

@test "a test outlasts the top-level time-out, and fails at its own" {
	config 'timeout = 100ms' 'command "long" { run = "sleep 0.6" when = test }' \
		'command "hung" { run = "sleep 600" when = test timeout = 200ms }'
	run -2 nv test --format json
	assert_check command:long ok
	assert_check command:hung fail 'not responding'
}

@test "after a hold the node waits for its jobs, and then for its tests" {
	nv run
	job_arrives
	nv hold 'new DIMM'
	nv release
	after_a_run gate_says 'tests: must pass before it returns from a hold'
	reboot
	after_a_run gate_says 'tests: must pass before it returns from a hold'
	runs_are 0
	inside pkill -x slurmstepd
	wait_until after_a_run gate_says ''
	runs_are 1
}

@test "a hardware fault calls for the tests once it has ended, even if all is cleared" {
	checks 'cpu { threads = 9999 }'
	after_a_run gate_says 'cpu: *[^)]'
	runs_are 0
	touch slow
	checks 'cpu {}'
	nv clear
	gate_says 'tests: must pass before it returns from a hardware fault'
	rm slow
	wait_until gate_says ''
	runs_are 1
}

@test "a test that cannot run keeps out a node that returns, and drains no other" {
	config "command \"gone\" { run = \"exit 3\" when = test }"
	run -3 nv test
	gate_says ''
	nv hold repair
	nv release
	wait_until gate_says 'command gone: *'
	after_a_run gate_says 'command gone: *'
	nv clear command:gone
	gate_says ''
}

@test "an admin can waive the tests, and the end of that silence drains nothing" {
	nv run
	job_arrives
	nv hold repair
	nv release
	nv clear tests
	gate_says ''
	nv hold repair
	nv release
	nv silence tests --for 1h
	gate_says ''
	nv silence tests --for 0
	after_a_run gate_says ''
	runs_are 0
}

@test "a test that is not ready to run says so, and blames no other process" {
	with_dcgmi 'echo "Error: unable to establish a connection to the specified host: localhost"' 'exit 255'
	nv run
	nv hold repair
	nv release
	wait_until gate_says 'dcgm: dcgmi diag could not run'
	wait_until no_test_is_running
	runs_are 1
}

@test "a job's arrival lets dcgmi stop its diagnostic" {
	with_dcgmi "trap 'sleep 0.2; touch $T/stopped; exit' TERM" "touch $T/began" 'sleep 777 & wait'
	test_in_background
	wait_until test -e began
	job_arrives
	wait_until test -s rc
	assert_contains "$(<out)" 'void: a job arrived'
	[[ -e stopped ]]
	not inside pgrep -f '^sleep 77'
}

@test "a job or a time-out lets a program deep in a command stop its work" {
	write_script diag "trap 'sleep 0.2; echo stopping; touch $T/stopped; exit' TERM" \
		"echo run >>$T/runs" 'sleep 777 & wait'
	config "command \"diag\" { run = \"$T/diag; true\" when = test timeout = 2s }"
	run -2 nv check command:diag
	rm stopped
	: >runs
	config "command \"diag\" { run = \"$T/diag; true\" when = test }"
	test_in_background
	job_arrives
	wait_until test -s rc
	assert_contains "$(<out)" 'void: a job arrived'
	[[ -e stopped ]]
}

@test "a program that ignores SIGTERM is killed after all" {
	write_script probe "trap '' TERM" "echo run >>$T/runs" 'exec sleep 777'
	test_in_background
	job_arrives
	gate_says ''
	wait_until test -s rc
	assert_contains "$(<out)" 'void: a job arrived'
	not inside pgrep -f '^sleep 77'
}

@test "a reason says that tests are due, if its own fault does not call for them" {
	checks 'cpu { threads = 9999 }'
	touch soft
	after_a_run gate_says 'command soft: exit code 2 (+tests due) (+1 more)'
	checks 'cpu {}'
	after_a_run gate_says 'command soft: exit code 2 (+tests due)'
	nv clear tests
	gate_says 'command soft: exit code 2'
}

@test "a test keeps three runs' figures, until the node or the test may have changed" {
	figures_after() {
		echo "ok | speed=$1" >figure
		nv test >/dev/null || true
		inside nodevet fleet profile | grep -o 'name=speed|.=[0-9 ]*' | cut -d= -f3 | xargs
	}
	write_script probe "cat $T/figure" "! test -e $T/broken || exit 2"
	assert_equal "$(for i in 1 2 3 4; do figures_after $i; done | paste -sd,)" '1,2 1,3 2 1,4 3 2'
	nv test --after screen
	wait_until gate_says ''
	assert_equal "$(figures_after 5)" '5 4 4'
	nv hold 'new DIMM'
	nv release
	wait_until gate_says ''
	assert_equal "$(figures_after 6)" '6 5'
	touch broken
	assert_equal "$(figures_after 1)" '1 6 5'
	rm broken
	assert_equal "$(figures_after 7)" 7
	config "command \"probe\" { run = \"$T/probe larger\" when = test }"
	assert_equal "$(figures_after 8)" 8
}

@test "a node that is never quiet shows its failure in the end, and returns only if each try passes" {
	# The quickest way to a void run is to lose its supervisor.
	write_script probe "kill -KILL \$(pgrep -f '^nodevet test' | sed -n 2p)" 'sleep 600'
	nv run
	job_arrives
	nv hold repair
	nv release
	wait_until not inside pgrep -f '^nodevet '
	inside pkill -x slurmstepd
	wait_until not inside pgrep -f '^slurmstepd'
	for _ in {1..10}; do
		run -3 nv test
	done
	gate_says 'tests: *void as long as other processes run'
	# It passes once, and then fails.
	probe_is_never_alone "! test -e $T/once || { rm $T/once; exit; }"
	touch broken once
	run -3 nv test
	gate_says 'command probe: fails beside other processes: too slow'
	run inside nodevet status
	assert_output_has 'other processes ran; they used'
	rm broken
	run -1 nv test
	assert_output_has 'passed, but never had the node to itself'
	gate_says ''
}

@test "a test's latched failure counts though a job stops the test, and ends with a pass" {
	fake_dir /sys/devices/system/edac/mc
	local mc=$T/fake/sys/devices/system/edac/mc/mc0
	write_file "$mc/ce_count" 0
	write_file "$mc/ue_count" 1
	write_file "$mc/ue_noinfo_count" 1
	write_file "$mc/ce_noinfo_count" 0
	config 'edac { when = test }'
	nv run
	# The test stands still at the next controller, with mc0's fault already found.
	write_file "${mc%0}1/ce_count" 0
	spawn_inside sh -c "ASAN_OPTIONS=detect_leaks=0 \
		strace -f -o $T/trace -P /sys/devices/system/edac/mc/mc1/ce_count \
		-e inject=openat:signal=STOP nodevet test >$T/out 2>&1; echo \$? >$T/rc"
	wait_until grep -qs SIGSTOP trace
	job_arrives
	wait_until test -s rc
	assert_equal "$(<rc)" 2
	inside pkill -x slurmstepd
	rm -r "${mc%0}1"
	gate_says 'edac: *uncorrected memory error'
	write_file "$mc/ue_count" 0
	write_file "$mc/ue_noinfo_count" 0
	wait_until nv test
	gate_says ''
}

@test "a test that leaves the config keeps no node out, and is forgotten" {
	touch broken
	run -2 nv test
	job_arrives
	nv hold repair
	nv release
	config 'cpu {}'
	after_a_run gate_says ''
	reboot
	checks
	after_a_run gate_says ''
}
