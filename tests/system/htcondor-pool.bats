#!/usr/bin/env bats
# A real HTCondor with the shipped config, and real jobs. Debian 12 has no HTCondor.
# bats file_tags=slow, needs:htcondor

load lib/common
load lib/htcondor
load lib/own-head

setup() {
	common_setup
	install_htcondor
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 8 "$T"/fake/var/log/condor/{Start,Sched}Log || true
	common_teardown
}

# As `finds`, for wait_until.
now_finds() {
	doctor && assert_check "$@"
}

@test "a sick node starts no job, its running job finishes, and it returns" {
	start_htcondor
	submit first
	wait_until test -e jobs/first.began

	rm alive
	on_n1 run
	wait_until slot_has "NodeHealthy == false && NodeHealthReason == \"file $T/alive: missing\""
	submit second
	wait_until is_turned_away second

	# The schedd would use the first job's claim again, with no new match.
	touch jobs/first.go
	wait_until grep -q 'Normal termination' jobs/first.log
	not grep -i evicted jobs/first.log
	wait_until slot_has 'NumDynamicSlots == 0'
	wait_until is_turned_away second

	touch alive
	on_n1 run
	wait_until test -e jobs/second.began
}

@test "a gate that stops answering closes the node, though its last answer stays" {
	condor_set 'NODEVET_MAX_AGE = 5'
	start_htcondor
	wait_until slot_has Start
	mv "fake$BIN/nodevet-gate" gate
	write_script "fake$BIN/nodevet-gate" 'exec sleep 1000'
	wait_until slot_has 'NodeHealthy && !Start'
	submit job
	wait_until is_turned_away job

	mv gate "fake$BIN/nodevet-gate"
	wait_until test -e jobs/job.began
}

@test "with cron dead, the checks of the user condor keep a healthy node open, and close a sick one" {
	config 'max_age = 3s' "file \"$T/alive\" {}" 'command roots { run = "test -w /etc" }'
	on_n1 run
	start_htcondor
	wait_until inside test -e "/dev/shm/nodevet-$(id -u condor).result"
	submit job
	wait_until test -e jobs/job.began
	slot_has NodeHealthy

	rm alive
	wait_until slot_has 'NodeHealthy == false && regexp("is cron running", NodeHealthReason)'
}

@test "the collector's old copy neither closes a healthy node nor opens a sick one" {
	condor_set 'NODEVET_MAX_AGE = 5'
	start_htcondor
	wait_until slot_has Start
	condor_set 'UPDATE_INTERVAL = 600'
	inside condor_reconfig -daemon startd
	wait_until slot_has 'Start && time() - NodeHealthTime > 6'

	run -3 on_n1 hold fan # the sandbox has no disk
	wait_until now_finds htcondor:answer skip "held: fan"
	slot_has NodeHealthy
	submit job
	wait_until grep -q 'Negotiation ended: 1 jobs matched' fake/var/log/condor/SchedLog
	wait_until is_turned_away job
}

@test "a node with no result is closed, a hold's words stay text, and the site's START still counts" {
	# shellcheck disable=SC2016 # HTCondor's macro
	echo 'START = $(SITE_IS_OPEN:true)' >>"fake$CONDOR_D/00-pool.conf"
	inside rm /dev/shm/nodevet.result /run/nodevet/result
	start_htcondor
	wait_until slot_has 'NodeHealthy == false && !Start && regexp("^no verdict", NodeHealthReason)'

	on_n1 run
	run -3 on_n1 hold $'fan" || true\nNodeHealthy = true \\'
	wait_until slot_has 'NodeHealthy == false && !Start && regexp("^held", NodeHealthReason)'
	assert_equal "$(inside condor_status -af NodeHealthReason)" "held: fan' || true/nNodeHealthy = true /"

	on_n1 release
	wait_until slot_has Start
	condor_set 'SITE_IS_OPEN = false'
	inside condor_reconfig -daemon startd
	wait_until slot_has 'NodeHealthy && !Start'
}

@test "a job is seen: it stops a test, its processes are not stray, and idle checks wait" {
	write_script load "touch $T/testing" 'exec sleep 1000'
	config "command load { run = \"$T/load\"  when = test }" "file \"$T/alive\" { when = idle }" \
		'stray { min_age = 0  outside_jobs = true }'
	on_n1 run
	start_htcondor
	spawn_inside sh -c "$BIN/nodevet test >$T/said; echo \$? >$T/status"
	wait_until test -e testing
	submit job
	wait_until test -e jobs/job.began
	wait_until test -s status
	assert_equal "$(<status)" 3
	assert_contains "$(<said)" job

	rm alive
	on_n1 run
	run on_n1 status --format json
	assert_check stray ok
	assert_equal "$(json .verdict)" ok

	touch jobs/job.go
	wait_until not inside pgrep -x condor_starter
	on_n1 run
	wait_until slot_has 'NodeHealthy == false'
}

reconfigured_finds() {
	condor_set "$1"
	inside condor_reconfig -daemon startd
	wait_until now_finds "${@:2}"
}

@test "doctor passes the shipped config, and finds what the running startd lacks" {
	start_htcondor
	wait_until slot_has Start
	finds htcondor:cron ok "NODEVET calls the gate every 1s"
	assert_check htcondor:answer ok
	assert_check htcondor:start ok
	assert_no_alarm

	reconfigured_finds 'START = NodeHealthy =?= true' htcondor:start fail "stops answering"
	reconfigured_finds 'START = true' htcondor:start fail "jobs start on a sick node"
	reconfigured_finds 'STARTD_CRON_NODEVET_PERIOD = 5m' htcondor:cron warn "up to 5m"
	reconfigured_finds 'STARTD_CRON_NODEVET_PERIOD = 0' htcondor:cron fail "no period"
	reconfigured_finds 'STARTD_CRON_NODEVET_ARGS =' htcondor:cron fail "without --htcondor"
	reconfigured_finds 'STARTD_CRON_JOBLIST =' htcondor:cron fail "no job" "htcondor.conf"
}

@test "a gate that the user condor cannot run admits no job, whatever the job says, and doctor finds it" {
	chmod 700 "fake$BIN/nodevet-gate"
	start_htcondor
	finds htcondor:answer fail "has not answered"
	slot_has 'Start =!= true'
	submit job '+NodeHealthy = true' '+NodeHealthTime = time()'
	wait_until is_turned_away job
}

# forget_all: n1 loses what a diskless reboot wipes, and runs its checks.
forget_all() {
	inside rm -r /var/lib/nodevet /run/nodevet /dev/shm/nodevet.result
	on_n1 run
}

negotiator_knows() {
	inside condor_config_val -negotiator NEGOTIATOR_SLOT_CONSTRAINT | grep "$1"
}

cycles_reach() {
	(($(grep -c 'Finished Negotiation Cycle' fake/var/log/condor/NegotiatorLog) >= $1))
}

await_cycles() {
	wait_until cycles_reach $(($(grep -c 'Finished Negotiation Cycle' fake/var/log/condor/NegotiatorLog) + $1))
}

@test "the negotiator passes over a held node that has lost its hold, and a sync puts the hold back" {
	own_head htcondor
	echo 'NEGOTIATOR_SLOT_CONSTRAINT = TotalCpus > 0' >>"fake$CONDOR_D/00-pool.conf"
	shipped htcondor-manager.conf | sed "s|/var/lib/nodevet|$T/head/state|" \
		>"fake$CONDOR_D/99-nodevet-manager.conf"
	start_htcondor
	wait_until slot_has Start
	assert_contains "$(inside condor_config_val NEGOTIATOR_SLOT_CONSTRAINT)" '(TotalCpus > 0) &&'
	on_head fleet sync
	run -0 on_head fleet hold bad fan --nodes n1
	assert_output $'drained n1: nodevet-hold: bad fan\nheld n1'
	wait_until slot_has 'NodeHealthReason == "held: bad fan"'
	wait_until negotiator_knows n1

	forget_all
	wait_until slot_has Start
	submit job
	await_cycles 5
	not test -e jobs/job.began
	run -0 on_head fleet sync
	assert_output_has 'delivered to n1' 'bad fan'
	wait_until slot_has 'NodeHealthReason == "held: bad fan"'

	run -0 on_head fleet release --nodes n1
	assert_output $'ended the hold of n1\nreleased n1: its hold has ended'
	wait_until test -e jobs/job.began
}

@test "doctor on a head node looks for the manager's config" {
	own_head htcondor
	run on_head doctor --format json
	assert_check htcondor:holds warn
	shipped htcondor-manager.conf >"fake$CONDOR_D/99-nodevet-manager.conf"
	run on_head doctor --format json
	assert_check htcondor:holds ok
}

@test "a sync takes the answer of a node that it cannot reach from the collector" {
	own_head htcondor
	rm alive
	on_n1 run
	start_htcondor
	wait_until slot_has 'NodeHealthy == false'
	touch head/no-route
	run -3 on_head fleet sync
	run -0 on_head fleet history
	assert_output_has drained "file $T/alive: missing"
}

@test "a diskless node starts no job after its boot until its tests have passed" {
	config "command burn { run = \"touch $T/tested; test -e $T/mended\"  when = test }" 'file "/etc" {}'
	forget_all
	start_htcondor
	wait_until slot_has 'regexp("^tests: must pass", NodeHealthReason)'
	submit job
	on_n1 run
	wait_until slot_has 'regexp("^command burn", NodeHealthReason)'
	wait_until is_turned_away job
	touch mended
	on_n1 test
	wait_until test -e jobs/job.began
}
