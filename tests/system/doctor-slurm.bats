#!/usr/bin/env bats
# nodevet doctor on a real Slurm node, starting from the files in conf/.
# bats file_tags=slow, needs:slurm

load lib/common
load lib/slurm
load lib/doctor

setup() {
	common_setup
	cluster_prepare 1 "$(shipped slurm.conf)"
	cp "$T/slurm.conf" "$T/sound.conf"
	scheduler
	cron_start n1
	slurmd_spawn n1
	wait_until slurmd_registered n1
}

# scheduler [SETTING...]: with settings, the config has that section.
scheduler() {
	node_config n1 'file "/etc" {}' "${1:+scheduler { $* \}}"
	on n1 nodevet run
}

doctor() {
	run on n1 "$@" nodevet doctor --format json
}

# slurm_has NAME VALUE...: the sound slurm.conf, but for these.  An empty value leaves it unset.
slurm_has() {
	cp sound.conf new.conf
	while (($#)); do
		sed -i "/^$1=/d" new.conf
		[[ -z $2 ]] || echo "$1=$2" >>new.conf
		shift 2
	done
	cp new.conf slurm.conf
	wait_until on head scontrol reconfigure
	wait_until on n1 scontrol show config
	wait_until on n1 pgrep -x "$ANY_SLURMD"
}

# restart_with LINE...: for what a reconfigure cannot change.  slurmd is left stopped.
restart_with() {
	slurmd_stop n1
	on head pkill -x 'slurmctld(-wlm)?'
	wait_until not on head pgrep -x 'slurmctld(-wlm)?'
	printf '%s\n' "$@" >>slurm.conf
	daemon head slurmctld -D -c
	wait_until on head sinfo
}

# finds_from RELEASE NAME VALUE ID PART...: a warning, in the releases that have that setting.
finds_from() {
	slurm_is_at_least "$1" || return 0
	slurm_has "$2" "$3"
	finds "$4" warn "${@:5}"
}

@test "the documented set-ups raise no alarm" {
	doctor
	assert_no_alarm
	assert_check slurm:Prolog ok
	assert_check slurm:Epilog ok
	not grep -i 'error.*HealthCheck' {head,n1}/daemons.log
	assert_check slurm:HealthCheckNodeState ok
	scheduler type = slurm
	doctor
	assert_no_alarm

	write_script "$T/callout" "exec $GATE"
	slurm_has HealthCheckProgram "$T/callout"
	doctor
	assert_no_alarm
}

@test "each setting that keeps slurmd from calling the gate" {
	local program=slurm:HealthCheckProgram states=slurm:HealthCheckNodeState
	slurm_has HealthCheckProgram "\"$GATE --report\""
	finds $program fail "has arguments"
	write_script "$T/other" "# not yet: $GATE"
	slurm_has HealthCheckProgram "$T/other"
	finds $program fail "is not the gate"
	write_script "$T/other" "$GATE --report"
	finds $program fail "never drains"
	rm "$T/other"
	finds $program fail "is not a program on this node"
	slurm_has HealthCheckInterval 0
	finds slurm:HealthCheckInterval fail "never calls" HealthCheckInterval=90
	slurm_has HealthCheckInterval 3600
	finds slurm:HealthCheckInterval warn "may stay drained"
	slurm_has HealthCheckNodeState ALLOC,MIXED
	finds $states fail "never releases" ANY,CYCLE
	slurm_has HealthCheckNodeState IDLE
	finds $states warn "run jobs"

	slurm_has HealthCheckProgram ''
	finds $program fail unset "HealthCheckProgram=$GATE, HealthCheckInterval=90"
	scheduler type = slurm
	finds $program warn unset
}

@test "the health check's settings of later releases" {
	slurm_has HealthCheckInterval 60
	if slurm_is_at_least 26.05; then
		finds slurm:HealthCheckTimeout warn "logs an error" "set HealthCheckInterval=90 in"
		assert_check slurm:health_check_report skip SlurmctldParameters
		echo 'healthchecktimeout=30 # any case' >included.conf
		echo "Include $T/included.conf" >>sound.conf
		slurm_has HealthCheckInterval 60 SlurmctldParameters health_check_report
	fi
	doctor
	assert_no_alarm
	refute_output_has health_check_report
	sed -i /^Include/d sound.conf
	finds_from 26.05 HealthCheckTimeout 1 slurm:HealthCheckTimeout "as slurmd starts"
	finds_from 25.05 EpilogTimeout 1 slurm:EpilogTimeout "set EpilogTimeout="

	scheduler type = slurm
	finds_from 23.02 HealthCheckNodeState NONDRAINED_IDLE slurm:HealthCheckNodeState "never releases"
	sed -i /^HealthCheckInterval/d sound.conf
	finds_from 25.11 HealthCheckNodeState START_ONLY slurm:HealthCheckNodeState "only when slurmd starts"
	finds_from 26.05 HealthCheckNodeState REBOOT_ONLY slurm:HealthCheckNodeState "only after a reboot" Interval=90
	refute_output_has "never calls"
}

@test "a Prolog and an Epilog are recommended, in a way that keeps the site's own" {
	slurm_has Prolog '' Epilog ''
	finds slurm:Prolog warn "add the line Prolog=$GATE in"
	assert_check slurm:Epilog warn "takes more jobs" "add the line Epilog=$GATE in"
	slurm_has Prolog /opt/gone/nodevet-gate
	finds slurm:Prolog fail "is not on this node"

	write_script "$T/prolog.d/10-health" "$GATE || exit"
	slurm_has Prolog "$T/prolog.d/*" Epilog /bin/true
	finds slurm:Prolog ok
	refute_output_has slurm:Prolog:status
	write_script "$T/prolog.d/10-health" "$GATE" true
	finds slurm:Prolog:status skip "may succeed when the gate fails" "$GATE || exit"
	assert_check slurm:SlurmdLogFile warn "Epilog that fails" "set SlurmdLogFile"
	if slurm_is_at_least 24.05; then
		assert_check slurm:Epilog warn "add the line Epilog=$GATE after your own"
		slurm_has Epilog $'/bin/true\n'"Epilog=$GATE" SlurmdLogFile /run/slurmd.log
	else
		assert_check slurm:Epilog warn "end your Epilog with the line exec $GATE"
		write_script epilog "exec $GATE"
		slurm_has Epilog "$T/epilog" SlurmdLogFile /run/slurmd.log
	fi
	doctor
	assert_no_alarm
	slurm_has Epilog /bin/true LogTimeFormat short,format_stderr SlurmdDebug quiet
	finds slurm:LogTimeFormat warn iso8601_ms
	assert_check slurm:SlurmdDebug warn "set SlurmdDebug=info"
}

@test "the gate must be able to drain, and must be the last Epilog" {
	write_script prolog "$GATE --report || exit"
	write_script epilog.d/10-clean true
	ln -s "$GATE" epilog.d/99-health
	slurm_has Prolog "$T/prolog" Epilog "$T/epilog.d/*"
	finds slurm:Prolog warn "does not call the gate"
	assert_check slurm:Epilog warn "10-clean runs after the gate" "from z to a"
	mv epilog.d/{99,00}-health
	finds slurm:Epilog ok
	finds_from 24.05 Epilog "$GATE"$'\nEpilog=/bin/true' slurm:Epilog "/bin/true runs after the gate"
	slurm_has PrologFlags ''
	finds slurm:PrologFlags skip "add Alloc"
}

@test "each setting that holds or loses a job that the gate refuses" {
	slurm_has SchedulerParameters '' PrologEpilogTimeout 2 JobRequeue 0
	finds slurm:Prolog warn "is held" nohold_on_prolog_fail
	assert_check slurm:PrologTimeout warn "set PrologEpilogTimeout="
	if slurm_is_at_least 23.02; then
		assert_check slurm:JobRequeue warn "is cancelled" ForceRequeueOnFail
		slurm_has JobRequeue 0 PrologFlags Alloc,ForceRequeueOnFail MaxBatchRequeue 2
		doctor
		assert_no_alarm
	else
		assert_check slurm:JobRequeue warn "is cancelled" JobRequeue=1
	fi
	finds_from 23.02 MaxBatchRequeue 1 slurm:MaxBatchRequeue "held the first time"
}

@test "power saving that strands a drain, wipes it, or gives up on a booting node" {
	local good=(ResumeTimeout 600)
	printf '%s\n' SuspendProgram=/bin/true ResumeProgram=/bin/true >>sound.conf
	slurm_has SuspendTime INFINITE
	doctor
	assert_no_alarm

	slurm_has SuspendTime 3600 SlurmctldParameters idle_on_node_suspend JobRequeue 0
	finds slurm:idle_on_node_suspend warn "even a hold's"
	assert_check slurm:ResumeTimeout warn "60 sec, but slurmd may wait 2m" "such as 420"
	if slurm_is_at_least 25.11; then
		assert_check slurm:requeue_on_resume_failure warn "powers up sick"
	else
		refute_output_has requeue_on_resume_failure
	fi

	slurm_has PartitionName 'all Nodes=ALL Default=YES SuspendTime=3600 ResumeTimeout=600'
	finds slurm:ResumeTimeout ok
	if slurm_is_at_least 23.02; then
		assert_check slurm:SuspendExcStates warn "add DRAIN to SuspendExcStates"
		good+=(SuspendExcStates 'DOWN,drained' SlurmctldParameters idle_on_node_suspend)
	else
		assert_check slurm:SuspendExcStates skip "from Slurm 23.02"
	fi
	slurm_has SuspendTime 3600 "${good[@]}"
	doctor
	assert_no_alarm
	slurm_has SuspendTime 3600 SuspendExcNodes n1
	doctor
	assert_no_alarm
	slurm_has SuspendTime 3600 SuspendExcParts all
	doctor
	assert_no_alarm
	slurm_has SuspendTime 3600 SuspendExcNodes n1:1
	finds slurm:ResumeTimeout warn "the cluster's"
}

@test "a partition's ResumeTimeout hides neither another node's, nor that of a reboot" {
	printf '%s\n' SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=3600 \
		'NodeName=c1 NodeAddr=127.0.0.9 State=CLOUD' | tee -a sound.conf >>slurm.conf
	restart_with 'PartitionName=slow Nodes=n1 ResumeTimeout=600' 'PartitionName=cloud Nodes=c1 ResumeTimeout=30'
	head_doctor
	assert_check slurm:ResumeTimeout warn "30 sec" "the partition's"

	slurmd_spawn n1
	wait_until slurmd_registered n1
	finds slurm:ResumeTimeout ok
	on n1 install -D /dev/null /etc/systemd/system/multi-user.target.wants/nodevet-boot.service
	if slurm_is_at_least 26.05; then
		finds slurm:ResumeTimeout ok
	else
		finds slurm:ResumeTimeout warn "60 sec" "the cluster's"
	fi
}

@test "published versions and node_features/helpers" {
	echo 'Feature=a Helper=/bin/true' | tee helpers.conf | on head sh -c 'cat >/etc/slurm/helpers.conf'
	restart_with NodeFeaturesPlugins=node_features/helpers
	scheduler type = slurm
	doctor
	refute_output_has NodeFeaturesPlugins
	node_config n1 'version "kernel" { publish = true }' 'scheduler { type = slurm }'
	finds slurm:NodeFeaturesPlugins warn "remove publish"
}

@test "a reboot that Slurm gives up on, and ReturnToService" {
	slurm_has ReturnToService 2
	doctor
	assert_no_alarm
	on n1 install -D /dev/null /etc/systemd/system/multi-user.target.wants/nodevet-boot.service
	scheduler type = slurm resume_down = never
	finds slurm:ResumeTimeout warn "sets it DOWN"
	slurm_is_at_least 26.05 || assert_check slurm:ResumeTimeout warn "without its drain"
	assert_check slurm:ReturnToService warn "resume_down = never"
}

@test "configless: slurmd must run first, and a Prolog may be a bare name" {
	write_script prolog.sh "$GATE || exit"
	on head cp "$T/prolog.sh" /etc/slurm/
	sed -i '/^Prolog=/d; /^SchedulerParameters=/d' slurm.conf
	if slurm_is_at_least 23.11; then echo Prolog=prolog.sh; else echo "Prolog=$T/prolog.sh"; fi >>slurm.conf
	restart_with SlurmctldParameters=enable_configless
	on n1 sh -c "rm -r /etc/slurm; mkdir -p /run/munge; ln -s $T/head/munge.sock /run/munge/munge.socket.2"
	scheduler type = slurm
	finds scheduler:conf fail "start slurmd if the cluster is configless"

	slurmd_spawn n1 --conf-server 127.0.0.1
	wait_until slurmd_registered n1
	doctor env --chdir=/
	assert_check slurm:Prolog warn "is held"
}

@test "a dynamic node under another name is found by slurmd's -N" {
	sed -i /^NodeName/d slurm.conf
	restart_with MaxNodeCount=5
	slurmd_spawn n1 -Z -N dyn7
	wait_until slurmd_registered dyn7
	scheduler type = slurm node = n1
	doctor
	assert_no_alarm
	assert_check scheduler:node ok
}

# head_doctor [CONFIG_LINE...]: on slurmctld's host.
head_doctor() {
	(($# == 0)) || printf '%s\n' "$@" | on head sh -c 'mkdir -p /etc/nodevet; cat >/etc/nodevet/nodevet.conf'
	run on head nodevet doctor --format json
	assert_equal "$(json '.checks[].id | select(test("^(cron|result|gate|scheduler:node)$"))')" ''
}

@test "the controller's host gets a head node's advice" {
	local slurm='scheduler { type = slurm }' fleet="fleet { launcher = \"$T/launch %n\" }"
	head_doctor
	assert_no_alarm
	assert_check slurm:Epilog ok
	head_doctor "$slurm" 'cpu {}'
	assert_no_alarm

	head_doctor "$slurm" "$fleet"
	assert_check fleet:launcher fail "$T/launch is not found"
	write_script launch 'echo "n1: Permission denied (publickey)." >&2; exit 1'
	head_doctor
	assert_check fleet:launcher fail "no reply from n1: Permission denied" "without a password"
	on n1 nodevet fleet reply >answer
	write_script launch "sed 's/^/n1: /' $T/answer"
	head_doctor
	assert_no_alarm
	assert_check fleet:launcher ok "reaches n1"
	assert_check scheduler:operators ok
	run on head setpriv --reuid=nobody --regid=nogroup --clear-groups nodevet doctor --format json
	assert_check scheduler:operators warn "neither root nor SlurmUser"

	slurm_has RebootProgram '' HealthCheckProgram /opt/nodes-only
	head_doctor "$slurm" "$fleet" 'rollout up { action = reboot }'
	assert_check slurm:RebootProgram fail "cannot reboot"
	assert_check slurm:HealthCheckProgram skip "not on this host"
	head_doctor 'scheduler { type = pbs }'
	assert_check scheduler fail "set type = slurm"
}

@test "a compute node whose slurmd is down is no head node, though the config has a fleet section" {
	slurmd_stop n1
	node_config n1 'file "/etc" {}' 'scheduler { type = slurm }' 'fleet { }'
	finds scheduler warn "no scheduler's daemon"
	assert_check cron ok
}

@test "a wrong name or type, and what the gate will not find with no environment" {
	scheduler type = slurm node = n9
	finds scheduler:node fail "no node called n9" "set node ="
	scheduler type = pbs
	finds scheduler fail "set type = slurm"
	scheduler type = none conf = /etc/gone.conf
	finds scheduler:conf fail "/etc/gone.conf: No such file"

	scheduler
	on n1 rm /etc/slurm/slurm.conf
	finds scheduler:conf fail "no usable slurm.conf"
	doctor SLURM_CONF="$T/slurm.conf"
	assert_check scheduler:conf fail "set conf = \"$T/slurm.conf\""

	install -D -t "$T/opt" "$(command -v scontrol)" "$(command -v sinfo)"
	on n1 mount -n --bind /dev/null "$(command -v scontrol)"
	scheduler type = none conf = "$T/slurm.conf"
	doctor PATH="$T/opt:$BIN"
	assert_check scheduler:bin_dir fail "will not find scontrol" "set bin_dir = \"$T/opt\""
	assert_check slurm:HealthCheckProgram ok

	scheduler type = none conf = "$T/slurm.conf" bin_dir = "$T/opt"
	doctor
	assert_no_alarm
}

@test "a hung munged or controller is a finding" {
	on head pkill -STOP -x 'munged|slurmctld'
	doctor timeout 100
	assert_check slurm:controller unknown "scontrol gave no answer" "munged"
	assert_status 3
}

@test "with auth/slurm, a silent controller is not blamed on munged" {
	# shellcheck disable=SC2016 # the stand-in's own variable
	write_script bin/scontrol '[ "$2" = aliases ]'
	write_script bin/sinfo false
	echo AuthType=auth/slurm >other.conf
	scheduler type = none conf = "$T/other.conf" bin_dir = "$T/bin"
	finds slurm:controller unknown "slurmd, which auth/slurm needs"
	refute_output_has munged
}
