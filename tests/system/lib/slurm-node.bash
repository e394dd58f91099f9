# The usual story of the gate's tests: one node, n1, whose only check is that /run/data is mounted.
# The test stands in for cron, so that it decides when the result changes.

# shellcheck source=slurm.bash
source "$TOP/tests/system/lib/slurm.bash"

# At debug2, slurmd logs each callout that has returned.
CALLOUTS=("HealthCheckProgram=$GATE" HealthCheckInterval=1 SlurmdDebug=debug2)
JOB_SCRIPTS=("Prolog=$GATE" "Epilog=$GATE" SchedulerParameters=nohold_on_prolog_fail)
FAULT='nodevet: mount /run/data: not mounted'

# No periodic callout, so that whatever happens is the start-up run's doing.
ONLY_AT_START=("HealthCheckProgram=$GATE" HealthCheckInterval=60000 SlurmdDebug=debug2)
MOUNT_DATA=(mount -n --mkdir -t tmpfs data /run/data)

# healthy_node [SLURM_CONF_LINE...]
healthy_node() {
	cluster_prepare 1 "$@"
	checks 'mount "/run/data" {}'
	heal
	slurmd_spawn n1
	wait_until node_is n1 idle none
}

# checks LINE...: n1's config.
checks() {
	node_config n1 'recover_after = 1' "$@"
}

mount_data() {
	on n1 mount -n --mkdir -t tmpfs data /run/data
}

heal() {
	mount_data
	on n1 nodevet run
}

sicken() {
	on n1 umount -n /run/data
	on n1 nodevet run
}

drained_node() {
	healthy_node "$@"
	sicken
	wait_until node_is n1 idle+drain "$FAULT"
}

callout_count() {
	grep -cE 'health_check (success|failed)' "$T/n1/daemons.log" || true
}

# gate_has_ended NODE: no child of the gate is still at work there.
gate_has_ended() {
	not on "$1" pgrep -x 'nodevet-gate|nodevet-sync'
}

callouts_reached() {
	(($(callout_count) >= $1))
}

# callouts_pass COUNT: wait until slurmd has called the gate so many more times.
callouts_pass() {
	wait_until 180 callouts_reached $(($(callout_count) + $1))
}

# gate_has_looked: a callout has begun since now, and what it started has ended.
gate_has_looked() {
	callouts_pass 2
	wait_until gate_has_ended n1
}

admin() {
	on head scontrol update nodename=n1 "$@"
}

# logged TEXT: in n1's syslog.
logged() {
	wait_until grep -F -- "$1" "$T/n1/syslog"
}

job_is() {
	assert_equal "$(job_state "$1")" "$2"
}

# sync_now [--dry-run]
sync_now() {
	on n1 env SLURMD_NODENAME=n1 nodevet-gate --sync "$@"
}

released_by_sync() {
	sync_now && node_is n1 'idle?(+not_responding)' none
}
