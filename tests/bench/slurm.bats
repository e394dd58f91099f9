#!/usr/bin/env bats
# Against a real Slurm.
# shellcheck disable=SC2154 # bench.bash sets nhc

load bench
load ../system/lib/slurm

# rpcs_of PROGRAM...: how many calls twenty runs of it make to the controller.
rpcs_of() {
	on head sdiag --reset >/dev/null
	for _ in {1..20}; do on n1 "$@"; done
	on head sdiag | sed -nE 's/.*REQUEST_(NODE_INFO|PARTITION_INFO|UPDATE_NODE).* count:([0-9]+).*/\2/p' |
		awk '{ all += $1 } END { print all + 0 }'
}

@test "Slurm" {
	heading 'With Slurm' nodevet NHC Target
	cluster_start 1
	node_config n1 'scheduler { type = slurm }' 'file /run/flag {}'
	on n1 touch /run/flag
	on n1 nodevet run
	echo '* || check_file_test -e /run/flag' >nhc.conf
	install "$(head -n 1 <<<"$NHC_CHECKOUTS")/helpers/node-mark-online" .
	nhc_commands "$T/nhc.conf" ONLINE_NODE="$T/node-mark-online" MARK_OFFLINE=1 NHC_RM=slurm HOSTNAME=n1 RUNDIR=/run
	read -ra words <<<"${nhc[0]}"
	row 'Calls to the controller in 20 healthy runs' \
		"$(rpcs_of sh -c 'nodevet run && SLURMD_NODENAME=n1 nodevet-gate')" "$(rpcs_of "${words[@]}")" 0

	# A run returns once Slurm has accepted the drain.
	for _ in {1..9}; do
		on n1 rm /run/flag
		# shellcheck disable=SC2016 # for the inner shell
		on n1 bash -c 'start=$EPOCHREALTIME; nodevet run; echo "$start $EPOCHREALTIME"' >>runs
		node_is n1 '*drain*' 'nodevet: file*'
		on n1 touch /run/flag
		on n1 nodevet clear >/dev/null
		wait_until node_is n1 idle
	done
	row 'From the start of a run to the drain, median of 9' \
		"$(awk '{ printf "%.0f ms\n", ($2 - $1) * 1000 }' runs | sort -n | sed -n 5p)" '' '100 ms'
}
