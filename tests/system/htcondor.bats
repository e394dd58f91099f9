#!/usr/bin/env bats
# The gate's answer to HTCondor, and how its jobs are found. htcondor-pool.bats runs the real one.
# bats file_tags=needs:nss

load lib/common
load lib/expect
load lib/daemons

setup() {
	common_setup
	config "recover_after = 1" "file \"$T/alive\" {}"
	cp "$NODEVET_BUILD"/nodevet{,-*} .
}

# answers true|false [REASON]: what the last `run` printed.
answers() {
	assert_equal "$status ${lines[0]}" "0 NodeHealthy = $1" &&
		assert_contains "${lines[1]}" "NodeHealthReason = \"${2:-\"}" &&
		assert_equal "${#lines[@]}" 3
}

ask() {
	run nodevet-gate --htcondor
	answers "$@"
}

# Root's files are in their usual places, and the user's own stay in the sandbox.
installed() {
	fake_dir /var/tmp
	inside sh -ec "mount -n --mkdir --bind $T /run/test; mount -n -t tmpfs tmp /tmp
		mount -n --mkdir --bind /run/test $T"
	unset NODEVET_RESULT NODEVET_STATE_DIR
	AS_CONDOR=(setpriv --reuid=4242)
}

# ask_as_condor SECONDS true|false [REASON]: that much later.
ask_as_condor() {
	run inside later "$1" "${AS_CONDOR[@]}" ./nodevet-gate --htcondor
	answers "${@:2}"
}

@test "it always answers, with the time of day" {
	nodevet run
	local before=$EPOCHSECONDS
	ask false "file $T/alive: missing\""
	((before <= ${lines[2]#NodeHealthTime = } && ${lines[2]#NodeHealthTime = } <= EPOCHSECONDS))
	touch alive
	nodevet run
	ask true
	nodevet hold $'a "fan"\n-\nNodeHealthy = true \\'
	ask false "held: a 'fan'/n-/nNodeHealthy = true /\""
}

@test "a node that has booted or was sick returns only when every check has passed" {
	config "recover_after = 1" "file \"$T/alive\" { fail_after = 9 }"
	nodevet run
	nodevet-gate
	ask false "file $T/alive: missing"
	nodevet run
	ask false "file $T/alive: missing"
	touch alive
	nodevet run
	ask true

	# One bad run does not close it, but does keep it closed after a hold.
	rm alive
	nodevet run
	ask true
	nodevet hold fan
	nodevet release
	ask false "file $T/alive: missing"
	nodevet silence file --for 1h
	ask true
}

@test "with cron dead, the user's own checks keep a healthy node open, and close a sick one" {
	installed
	touch alive
	inside nodevet run
	ask_as_condor 0 true
	ask_as_condor 310 true
	wait_until inside test -e /dev/shm/nodevet-4242.result
	ask_as_condor 500 true
	rm alive
	wait_until ask_as_condor 900 false "no verdict: the result is stale"
}

# rescue_as_condor SECONDS: the gate has the checks run that much later, and they end.
rescue_as_condor() {
	inside rm -f /dev/shm/nodevet-4242.result
	inside later "$1" "${AS_CONDOR[@]}" ./nodevet-gate --htcondor
	wait_until inside test -e /dev/shm/nodevet-4242.result
	wait_until not inside pgrep nodevet
}

@test "with cron dead, checks that need root do not close a healthy node" {
	installed
	install -m 600 /dev/null secret
	touch alive
	config 'kernel_log {}' "command roots { run = \"cat $T/secret\" }" \
		"command anyones { run = \"cat $T/alive\" }" 'process solver {}'
	start solver root
	inside mount -n -o remount,hidepid=2 /proc
	inside nodevet run
	local seconds
	for seconds in 310 620 930 1240 1550; do
		rescue_as_condor $seconds
		ask_as_condor $((seconds + 200)) true
	done

	rm alive
	rescue_as_condor 1860
	ask_as_condor 1870 false "no verdict"
}

@test "with cron dead, root's silences and fail_after count, and so does a fault in the user's first run" {
	installed
	touch alive flaky
	config "file \"$T/gone\" {}" "file \"$T/flaky\" { fail_after = 9 }" "file \"$T/alive\" {}"
	inside nodevet run
	inside nodevet silence "file:$T/gone" --for 1d
	rm flaky
	rescue_as_condor 310
	ask_as_condor 500 true

	inside rm -r /tmp/nodevet-4242
	rm alive
	rescue_as_condor 310
	ask_as_condor 320 false "no verdict"
}

@test "the user's own checks never open a node that root holds, or has not checked in this boot" {
	installed
	touch alive
	inside "${AS_CONDOR[@]}" ./nodevet run
	ask_as_condor 0 false "no verdict: no result"
	inside nodevet run
	inside nodevet hold fan
	inside "${AS_CONDOR[@]}" ./nodevet run
	ask_as_condor 0 false "held: fan"
	inside later 400 "${AS_CONDOR[@]}" ./nodevet run
	ask_as_condor 400 false "no verdict: the result is stale"
	run inside later 400 "${AS_CONDOR[@]}" ./nodevet-gate --load-sensor <<<''
	assert_output_has nodevet_unhealthy:1
}

@test "a starter's job is not stray, even in Docker, where its processes have another parent" {
	sandbox
	people alice bob
	start_under condor_starter alice
	expect ok 'stray { min_age = 0  outside_jobs = true }'
	start solver bob
	expect fail 'stray { min_age = 0 }' "users: bob"
	start_under condor_starter daemon docker
	expect skip 'stray { min_age = 0 }' "cannot tell whose job"
}

@test "what a schedd runs for a user is neither stray nor a job" {
	sandbox
	people alice
	start_under condor_schedd alice condor_shadow
	expect ok 'stray { min_age = 0  outside_jobs = true }'
	expect_run fail "file \"$T/gone\" { when = idle }"
}

@test "a job's daemon is known by its cgroup" {
	sandbox
	people alice
	start_under condor_starter alice
	start helper alice
	expect fail 'stray { min_age = 0  outside_jobs = true }' "helper["
	fake_file "/proc/$(inside pgrep -x helper)/cgroup" \
		0::/system.slice/htcondor/condor_var_lib_condor_execute_slot1_1@n1
	expect ok 'stray { min_age = 0  outside_jobs = true }'
}

refused() {
	run "${@:2}"
	assert_status 3
	assert_output_has "$1"
}

@test "what needs a drain is an error that names HTCondor" {
	config 'scheduler { type = htcondor }' 'file "/etc" {}' 'rollout "screen" { action = test }'
	nodevet run
	ask true
	refused "--sync cannot work with HTCondor" nodevet-gate --sync
	refused "a rollout cannot work with HTCondor" nodevet rollout step screen
}
