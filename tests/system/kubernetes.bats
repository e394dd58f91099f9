#!/usr/bin/env bats
# The gate as a plugin of node-problem-detector, and doctor. The daemon is a stand-in with the
# command line of 1.35.0.
# bats file_tags=needs:nss

load lib/common
load lib/expect
load lib/daemons
load lib/doctor

# plugin_says STATUS TEXT [WRAPPER...]
plugin_says() {
	run --separate-stderr "${@:3}" nodevet-gate --node-problem-detector
	assert_equal "$status $output" "$1 $2"
}

@test "it exits 0 when healthy or only warning, 1 when sick or held, and 2 with no verdict" {
	config 'recover_after = 1' "file \"$T/alive\" {}" "file \"$T/spare\" { severity = warn }"
	plugin_says 2 "no verdict: no result; is cron running nodevet?"
	nodevet run
	plugin_says 1 "file $T/alive: missing"
	touch alive
	nodevet run
	plugin_says 0 healthy
	nodevet hold fan
	plugin_says 1 "held: fan"
	nodevet release
	plugin_says 2 "no verdict: the result is stale; is cron running nodevet?" later 3600
}

@test "the second plugin exits 1 only between a release and the next hold or reboot" {
	unset NODEVET_RESULT NODEVET_STATE_DIR
	config 'file "/etc" {}'
	sandbox
	cp "$NODEVET_BUILD/nodevet-gate" gate
	inside nodevet run
	run -0 inside ./gate --hold-ended
	inside nodevet release
	run -1 inside ./gate --hold-ended
	run -1 inside as-user ./gate --hold-ended
	inside nodevet hold fan
	run -0 inside ./gate --hold-ended
	run -0 inside as-user ./gate --hold-ended
}

@test "a reboot does not hide a fault that takes several runs to fail" {
	config "file \"$T/alive\" { fail_after = 3 }"
	nodevet run
	plugin_says 1 "file $T/alive: missing"
}

@test "with no verdict it starts no checks, which would judge the pod" {
	ASAN_OPTIONS=detect_leaks=0 run strace -f -o calls -e trace=%process nodevet-gate --node-problem-detector
	assert_status 2
	grep -q execve calls
	not grep -E 'fork|clone' calls
}

@test "a pod's process is not stray, and is no job either" {
	sandbox
	people alice
	start exporter alice
	expect fail 'stray { min_age = 0 }'
	local cgroup
	cgroup=/proc/$(inside pgrep -x exporter)/cgroup
	fake_file "$cgroup" 0::/user.slice/user-2001.slice/user@2001.service/kubepods.slice/run-1.scope
	expect fail 'stray { min_age = 0 }'
	fake_file "$cgroup" 0::/kubepods.slice/kubepods-burstable.slice/cri-containerd-1f.scope
	expect ok 'stray { min_age = 0 }'

	start_under node-problem-detector daemon
	expect_run fail "file \"$T/gone\" { when = idle }"
}

# start_detector SHARED_FOLDERS [ARGUMENT...]: its pod has the node's programs in /run/host, and a
# /dev/shm and a /run/nodevet of its own, apart from the shared ones.
start_detector() {
	install -D /bin/bash "$T/sbin/node-problem-detector"
	inside mkdir -p /run/nodevet "/run/host$BIN"
	[[ -p $T/idle ]] || mkfifo "$T/idle"
	write_script pod "mount -n --bind $BIN /run/host$BIN" \
		"for folder in /dev/shm /run/nodevet; do" \
		"case '$1' in *\$folder*) ;; *) mount -n -t tmpfs own \$folder ;; esac; done" \
		"exec $T/sbin/node-problem-detector -c 'read <$T/idle' --logtostderr \"\$@\""
	spawn_inside unshare --mount "$T/pod" "${@:2}"
	wait_until inside pgrep -x node-problem-de
}

# monitor [JQ_FILTER]: the shipped config, with that change.
monitor() {
	shipped node-problem-detector.json | sed 's|"/host/|"/run/host/|' | jq "${1:-.}" >"$T/nodevet.json"
	shipped node-problem-detector-hold.json | sed 's|"/host/|"/run/host/|' >"$T/hold.json"
}

@test "doctor passes the shipped config, and finds each fault in it" {
	wired_node
	monitor
	start_detector '/dev/shm /run/nodevet' "--config.custom-plugin-monitor=$T/other.json,$T/hold.json,$T/nodevet.json"
	finds kubernetes:plugin ok NodevetProblem
	assert_check kubernetes:result ok
	assert_check kubernetes:hold ok
	assert_no_alarm

	sed -i 's|/run/host||; s|/nodevet-gate|/gone/nodevet-gate|' hold.json
	finds kubernetes:hold fail "has no program" "$T/hold.json"
	rm hold.json
	finds kubernetes:hold fail "stays out after nodevet release" node-problem-detector-hold.json

	monitor 'del(.rules[0].args)'
	finds kubernetes:plugin fail "a sick node shows as Unknown" "$T/nodevet.json"
	monitor '.rules[0].type = "temporary"'
	finds kubernetes:plugin fail "sets no condition"
	monitor '.rules[0].path = "/opt/nodevet-gate"'
	finds kubernetes:plugin fail "has no program /opt/nodevet-gate"
	monitor 'del(.pluginConfig)'
	finds kubernetes:max_output_length warn "cut after 80 bytes"
	assert_check kubernetes:enable_message_change_based_condition_update warn "first reason"
	assert_check kubernetes:skip_initial_status warn "restart"
}

@test "doctor finds a pod that cannot read the result" {
	wired_node
	monitor
	start_detector '' --config.custom-plugin-monitor "$T/nodevet.json"
	finds kubernetes:result fail "never has a verdict" "mount the node's /dev/shm"
	stop_daemon node-problem-de
	start_detector /dev/shm "--custom-plugin-monitors=$T/nodevet.json,$T/hold.json"
	finds kubernetes:result warn "the copy in /run/nodevet"
	assert_check kubernetes:hold fail "cannot read /run/nodevet"
}

@test "doctor examines a detector that does not call the gate only if the config says kubernetes" {
	wired_node
	echo '{"rules": [1, {"path": 2}' >nodevet.json
	start_detector '' "--config.custom-plugin-monitor=$T/nodevet.json"
	finds scheduler warn "no scheduler's daemon"

	# Slurm's daemon runs in a pod there.
	idle_daemon slurmd
	config 'scheduler { type = kubernetes }' 'file "/etc" {}'
	finds kubernetes:plugin fail "no rule"
	refute_output_has slurm
}
