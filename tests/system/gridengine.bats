#!/usr/bin/env bats
# The gate as a load sensor and a prolog: its protocol, and a real Grid Engine of one host set up as the docs say.
# bats file_tags=slow, needs:gridengine

load lib/common
load lib/own-head

setup() {
	common_setup
	config "recover_after = 1" "file \"$T/alive\" {}"
	cp "$NODEVET_BUILD"/nodevet{,-gate,-sync} . # sge_execd is not root, and may not reach the build
	ln -s nodevet-gate nodevet-load-sensor
}

@test "each line asks for a report, until quit" {
	run env HOST=n1.cluster ./nodevet-load-sensor <<<$'\nquit\n'
	assert_status 0
	assert_output "begin
n1.cluster:nodevet_unhealthy:1
n1.cluster:nodevet_reason:no verdict: no result; is cron running nodevet?
end"
	wait_until sh -c 'nodevet-gate | grep missing' # it had the checks run
	touch alive
	wait_until sh -c 'nodevet run && nodevet-gate'
	run env -u HOST nodevet-gate --load-sensor <<<$'\n'
	assert_equal "$(grep -cx "$(uname -n):nodevet_unhealthy:0" <<<"$output")" 2
}

@test "with cron dead a healthy host reports 0 while its checks run, but not if they never end" {
	touch alive
	nodevet run
	rm nodevet
	write_script nodevet "touch $T/started"
	for seconds in 3600 3700; do
		run later $seconds ./nodevet-load-sensor <<<''
		assert_output_has nodevet_unhealthy:0
	done
	wait_until test -e started
	run later 3800 ./nodevet-load-sensor <<<''
	assert_output_has nodevet_unhealthy:1 "no verdict"
}

@test "the prolog refuses a job on a failed or held host, silently, and leaves no verdict to the sensor" {
	run nodevet-gate --sge-prolog
	assert_equal "$status:$output" 0:
	nodevet run
	run nodevet-gate --sge-prolog
	assert_equal "$status:$output" 99:
	touch alive
	nodevet run
	nodevet-gate --sge-prolog
	nodevet hold fan
	run nodevet-gate --sge-prolog
	assert_equal "$status:$output" 99:
}

@test "the prolog goes by root's result, and not by a later one of the job's owner" {
	# The user's own files must stay in the sandbox.
	fake_dir /var/tmp
	inside sh -ec "mount -n --mkdir --bind $T /run/test; mount -n -t tmpfs tmp /tmp
		mount -n --mkdir --bind /run/test $T"
	local plain=(inside env -u NODEVET_RESULT -u NODEVET_STATE_DIR)
	"${plain[@]}" nodevet run
	touch alive
	"${plain[@]}" setpriv --reuid=4242 ./nodevet run
	"${plain[@]}" setpriv --reuid=4242 ./nodevet-gate
	run "${plain[@]}" setpriv --reuid=4242 ./nodevet-gate --sge-prolog
	assert_status 99
}

start_grid_engine() {
	export SGE_ROOT=/var/lib/gridengine SGE_CELL=default
	sandbox --net
	inside bash -e <<-'END'
		hostname n1
		ip link set lo up
		ip address add 127.0.0.2/8 dev lo
		echo '127.0.0.1 n1 localhost' >"$T/hosts"
		mount --bind "$T/hosts" /etc/hosts
		spool=/var/spool/gridengine common=$SGE_ROOT/default/common
		mount -t tmpfs -o mode=755 spool $spool
		mkdir -p $spool/{qmaster/job_scripts,spooldb,execd} /run/gridengine "$common"
		cp /usr/share/gridengine/default-bootstrap "$common/bootstrap"
		echo n1 >"$common/act_qmaster"
		chown -R sgeadmin: $spool /run/gridengine "$common"
		setpriv --reuid sgeadmin --regid sgeadmin --clear-groups \
			/usr/share/gridengine/scripts/init_cluster "$SGE_ROOT" default $spool/spooldb sgeadmin
	END
	spawn_inside sge_qmaster
	wait_until inside qconf -sh
	inside bash -e <<-'END'
		qconf -sconf | sed -E 's/^(load_report_time).*/\1 0:0:1/; s/^(min_.id).*/\1 0/
			s|^(mailer).*|\1 /bin/true|' >global
		qconf -Mconf global
		qconf -ssconf | sed -E 's/^(schedule_interval).*/\1 0:0:1/' >scheduler
		qconf -Msconf scheduler
		qconf -as n1
		qconf -sq | sed -E 's/^(qname).*/\1 all.q/; s/^(hostlist).*/\1 n1/
			s/^(pe_list|load_thresholds).*/\1 NONE/' >queue
		qconf -Aq queue
	END
	spawn_inside setpriv --regid sgeadmin --keep-groups sge_execd
}

# The commands of the page's section on setting up.
# shellcheck disable=SC2016 # Markdown's fences
follow_the_docs() {
	sed -n '/^## Set up/,/^## /p' "$TOP/docs/gridengine.md" | sed -n '/^```sh/,/^```$/p' |
		grep -v '^```' | sed "s|/usr/bin/nodevet-|$T/nodevet-|" >steps
	inside bash -e steps
}

queue_state_is() {
	assert_equal "$(inside qstat -f | awk '$1 == "all.q@n1" { print "[" $6 "]" }')" "[$1]"
}

job_is_turned_away() {
	inside qstat -j "$1" | grep 'nodevet_unhealthy=1'
}

@test "Grid Engine keeps jobs off a sick host until it is well, and an admin's disabling survives" {
	start_grid_engine
	follow_the_docs
	wait_until queue_state_is a
	touch alive
	wait_until sh -c 'nodevet run && nodevet-gate'
	wait_until queue_state_is ""

	rm alive
	nodevet run
	wait_until queue_state_is a
	run inside qstat -f -qs a -F nodevet_reason
	assert_output_has "nodevet_reason=file $T/alive: missing"
	id=$(inside qsub -terse -b y -o /dev/null -e /dev/null touch "$T/ran")
	wait_until job_is_turned_away "$id"
	not test -e ran

	inside qmod -d all.q@n1
	touch alive
	nodevet run
	wait_until queue_state_is d
	not test -e ran
	inside qmod -e all.q@n1
	wait_until test -e ran
}

was_sent_back() {
	inside qacct -j "$1" | grep -E '^failed +25 '
}

@test "a job that reaches a sick host before its load report is requeued, and runs once it is well" {
	touch alive
	nodevet run
	start_grid_engine
	follow_the_docs

	# The sensor's report stays at 0, as it does until the next one is due.
	inside qconf -mattr queue load_thresholds nodevet_unhealthy=2 all.q
	wait_until queue_state_is ""
	rm alive
	nodevet run
	install -d -m 777 out
	id=$(inside setpriv --reuid=nobody --regid=nogroup --clear-groups \
		qsub -terse -r n -b y -wd "$T/out" -shell no /bin/touch ran)
	wait_until was_sent_back "$id"
	not test -e out/ran
	queue_state_is ""

	touch alive
	nodevet run
	wait_until test -e out/ran
	assert_equal "$(cat out/touch.*)" ""
}

@test "on a healthy host, a job with a terminal passes the prolog and leaves the queue in service" {
	touch alive
	nodevet run
	start_grid_engine
	follow_the_docs
	write_script job "sleep 1; touch $T/ran"
	inside qsub -pty y -b y -o /dev/null -e /dev/null "$T/job"
	wait_until test -e ran
	queue_state_is ""
}

quota_turns_away() {
	inside qstat -j "$1" | grep 'nodevet_holds'
}

@test "the qmaster keeps out a held host that has lost its hold, and a sync puts the hold back" {
	touch alive
	nodevet run
	start_grid_engine
	follow_the_docs
	own_head gridengine
	wait_until queue_state_is ""
	write_script first "touch $T/began" "until [ -e $T/go ]; do sleep 0.2; done" "touch $T/ended"
	inside qsub -b y -o /dev/null -e /dev/null "$T/first"
	wait_until test -e began
	run -0 on_head fleet sync
	assert_output ''
	run -0 on_head fleet hold bad fan --nodes n1
	assert_output $'drained n1: nodevet-hold: bad fan\nheld n1'
	touch go
	wait_until test -e ended

	rm -r state result
	nodevet run
	wait_until queue_state_is ""
	id=$(inside qsub -terse -b y -o /dev/null -e /dev/null touch "$T/ran")
	wait_until quota_turns_away "$id"
	run -0 on_head fleet sync
	assert_output_has 'delivered to n1' 'bad fan'
	wait_until queue_state_is a

	# The release is typed on the host, and the admin's disabling outlasts it.
	inside qmod -d all.q@n1
	nodevet release
	run -0 on_head fleet sync
	assert_output 'released n1: its hold has ended'
	not inside qconf -srqsl
	wait_until queue_state_is d
	not test -e ran
	inside qmod -e all.q@n1
	wait_until test -e ran
}

@test "an admin's quota set stays as it is while holds come and go" {
	touch alive
	nodevet run
	start_grid_engine
	follow_the_docs
	own_head gridengine
	write_file site '{' 'name site' 'enabled TRUE' 'limit hosts n1 to slots=3' '}'
	inside qconf -Arqs "$T/site"
	before=$(inside qconf -srqs)
	on_head fleet hold fan --nodes n1
	on_head fleet hold 'fan, and cable' --nodes n1
	assert_equal "$(inside qconf -srqsl | sort | xargs)" 'nodevet_holds site'
	on_head fleet release --nodes n1
	on_head fleet sync
	assert_equal "$(inside qconf -srqs)" "$before"
}

@test "a host that Grid Engine no longer has leaves the quota set" {
	touch alive
	nodevet run
	start_grid_engine
	follow_the_docs
	own_head gridengine
	write_file set '{' 'name nodevet_holds' 'enabled TRUE' 'limit hosts retired to slots=0' '}'
	inside qconf -Arqs "$T/set"
	run -0 on_head fleet sync
	assert_output 'released retired: the scheduler no longer has it'
	not inside qconf -srqsl
}

sensor_reports() {
	inside qhost -F nodevet_reason | grep "$1"
}

@test "a sync takes the report of a host that it cannot reach from the qmaster" {
	config "file \"$T/a<&>'b\" {}"
	nodevet run
	start_grid_engine
	follow_the_docs
	own_head gridengine
	wait_until sensor_reports missing
	touch head/no-route
	run -3 on_head fleet sync
	run -0 on_head fleet history
	assert_output_has drained "file $T/a<&>'b: missing"
}
