#!/usr/bin/env bats
# The stray check, against real processes and stand-ins for the schedulers' daemons.
# shellcheck disable=SC2016 # other shells expand these

load lib/common
load lib/expect

setup() {
	common_setup
	people alice bob
}

# start_under DAEMON USER: a process named "task", as the child of one of root's with that name.
start_under() {
	program "$1" bash
	program task
	spawn_inside "bin/$1" -c "setpriv --reuid=$2 bin/task 1000; exit"
	wait_until has_count task 1
}

@test "root's, daemons' and nobody's processes are never stray" {
	start rpcbind daemon
	start dnsmasq 65534
	expect ok 'stray {}'
}

@test "a person's process is stray when no job is here" {
	start miner bob
	start editor alice
	expect fail 'stray {}' "processes of users with no job here: alice bob" "miner["
}

@test "a job's owner may run anything, unless outside_jobs is set" {
	start_job alice
	expect ok 'stray { outside_jobs = true }'
	start top alice
	expect ok 'stray {}'
	expect fail 'stray { outside_jobs = true }' "outside any job: alice" "top["
	start miner bob
	expect fail 'stray {}' "no job here: bob"
	refute_output_has alice
}

@test "nothing is killed, and a repair is given the pids and the users (NHC report 37)" {
	start miner bob
	expect_run fail 'stray {}'
	has_count miner 1
	expect_run fail "stray { repair = 'echo \$NODEVET_USERS \$NODEVET_PIDS >$T/given' }"
	wait_until test -s given
	assert_equal "$(<given)" "bob $(inside pgrep miner)"
}

@test "a repair is not given the pids of an earlier run while the check is skipped" {
	local section="stray { repair = 'echo \$NODEVET_PIDS >>$T/given' }"
	start top alice
	expect_run fail "$section"
	wait_until test -s given

	# alice now holds the node with salloc.
	program slurmstepd bash
	spawn_inside bash -c 'exec -a "slurmstepd: [7.extern]" bin/slurmstepd <<<"sleep 1000; exit"'
	wait_until has_count slurmstepd 1
	after=200 expect_run fail "$section"
	wait_until not inside pgrep -x nodevet
	assert_equal "$(wc -l <given)" 1
}

@test "an interactive PBS job has no script, and its owner is still known (NHC report 37)" {
	fake_dir /var/spool/torque
	write_file fake/var/spool/torque/mom_priv/jobs/12.head.JB ''
	start_under pbs_mom alice
	start top alice
	expect ok 'stray {}'
	start miner bob
	expect fail 'stray {}' "no job here: bob"
}

@test "a PBS job's script shows its owner, and with neither script nor task nobody is accused" {
	fake_file /etc/pbs.conf "PBS_HOME=$T/pbs"
	write_file pbs/mom_priv/jobs/12.head.JB ''
	start rank alice
	expect skip 'stray {}' "cannot tell whose job"
	install -o 2001 /dev/null pbs/mom_priv/jobs/12.head.SC
	expect ok 'stray {}'
	chown 2002 pbs/mom_priv/jobs/12.head.SC
	expect fail 'stray {}' alice
}

@test "a Slurm job with only its extern step accuses nobody" {
	program slurmstepd bash
	spawn_inside bash -c 'exec -a "slurmstepd: [7.extern]" bin/slurmstepd <<<"sleep 1000; exit"'
	wait_until has_count slurmstepd 1
	start top bob
	expect skip 'stray {}'
	expect fail 'stray { outside_jobs = true }'
	start_job alice 'slurmstepd: [7.0]'
	expect fail 'stray {}' bob
}

@test "a process that has left its parent is known by its job's cgroup" {
	start_job alice
	start orphan alice
	local cgroup
	cgroup=/proc/$(inside pgrep orphan)/cgroup
	fake_file "$cgroup" 0::/system.slice/slurmstepd.scope/job_7/step_extern/user/task_special
	expect ok 'stray { outside_jobs = true }'
	fake_file "$cgroup" 3:cpu:/ 2:freezer:/slurm/uid_2001/job_7/step_0
	expect ok 'stray { outside_jobs = true }'
	fake_file "$cgroup" 0::/user.slice/user-2001.slice/user@2001.service/job_7
	expect fail 'stray { outside_jobs = true }'
}

@test "a person cannot hide behind a daemon's name" {
	start slurmstepd bob
	expect fail 'stray {}' bob
	expect fail 'stray { launchers = slurmstepd }' bob
}

@test "Grid Engine's jobs are known, and launchers adds other schedulers'" {
	start_under sge_shepherd alice
	expect ok 'stray {}'
	stop task
	start_under res alice
	expect fail 'stray {}'
	expect ok 'stray { launchers = {sbatchd, res} }'
}

@test "ignore_users, ignore, min_uid and min_age excuse processes" {
	start systemd bob
	start tmux alice
	expect fail 'stray {}' "here: alice ("
	expect ok 'stray { ignore_users = alice }'
	expect ok 'stray { ignore_users = {2001} }'
	expect fail 'stray { ignore = "tm*" }' "here: bob ("
	expect ok 'stray { min_uid = 3000 }'
	expect ok 'stray { min_age = 1h }'
	expect fail 'stray { min_age = 1ms }'
}

@test "a user whom the directory does not know is named by number" {
	start miner 4242
	expect fail 'stray {}' "here: 4242"
}
