# What the benchmarks share. They are bats files for the sake of its sandboxes and rigs, and print
# Markdown tables.

# shellcheck source=../system/lib/common.bash
source "$BATS_TEST_DIRNAME/../system/lib/common.bash"

BENCH=$TOP/tests/bench

# row CELL...
row() {
	printf '| %s ' "$@" >&3
	echo '|' >&3
}

# heading CELL...
heading() {
	row "$@"
	printf '|---%.0s' "$@" >&3
	echo '|' >&3
}

# calc FORMAT EXPRESSION
calc() {
	awk "BEGIN { printf \"$1\", $2 }"
}

# least NUMBER...
least() {
	printf '%s\n' "$@" | sort -g | head -n 1
}

# measure wall|cpu RUNS COMMAND...: in the sandbox; leaves the milliseconds in the array `ms`.
measure() {
	local figures
	figures=$(inside "$BENCH/measure.py" "$@")
	# shellcheck disable=SC2034 # for the caller
	read -ra ms <<<"$figures"
}

# nhc_commands CONFIG [SETTING...]: a command line for each checkout, in the array `nhc`.
nhc_commands() {
	local checkout
	nhc=()
	while read -r checkout; do
		nhc+=("$checkout/nhc -c $1 INCDIR=$checkout/scripts HELPERDIR=$checkout/helpers \
			LOGFILE=>/dev/null RUNDIR=/run/nhc MARK_OFFLINE=0 NHC_RM=none ${*:2}")
	done <<<"$NHC_CHECKOUTS"
}

# A sandbox, on nodevet's real paths, in which both checkers pass $T/nhc.conf and its import.
everyday_node() {
	local name
	unset NODEVET_CONFIG NODEVET_RESULT NODEVET_STATE_DIR
	sandbox
	for name in home scratch apps; do
		inside mount -n --mkdir -t tmpfs "$name" "/run/$name"
	done
	inside mkdir /run/nhc /etc/nodevet
	cp "$(command -v sleep)" sshd
	spawn_inside "$T/sshd" infinity
	sed -e "s/@SOCKETS@/$(hwloc-calc -N package all)/; s/@CORES@/$(hwloc-calc -N core all)/" \
		-e "s/@THREADS@/$(hwloc-calc -N pu all)/" "$BENCH/everyday.nhc" >nhc.conf
	import_and_run
}

import_and_run() {
	inside sh -c 'nodevet import-nhc nhc.conf >/etc/nodevet/nodevet.conf 2>import.log'
	inside nodevet run
	inside nodevet status
	nhc_commands "$T/nhc.conf"
}

# add_processes COUNT
add_processes() {
	inside bash -c "for ((i = 0; i < $1; i++)); do sleep infinity & done" </dev/null &>/dev/null 3>&-
}

# peak_kib PROGRAM...: the largest resident size of it or any child.
peak_kib() {
	{ inside time -f %M "$@" >/dev/null; } 2>&1
}

# idle_slurm HOSTLIST: an sinfo that shows these nodes idle, and an scontrol that changes nothing.
# Each call, except a listing of all the nodes, adds a line to ./calls.
idle_slurm() {
	local rest='|idle|24.05.3|none\037Unknown|(null)\037(null)\036'
	awk -v list="$1" -v rest="$rest" -f "$BENCH/expand.awk" >listing
	write_script bin/sinfo "[ \"\$4\" = -n ] || exec cat $T/listing" "echo >>$T/calls" \
		"exec awk -v list=\"\$5\" -v rest='$rest' -f $BENCH/expand.awk"
	write_file settings 'HealthCheckInterval = 90 sec' 'HealthCheckNodeState = ANY' 'HealthCheckProgram = gate' \
		{Prolog,Epilog}' = /usr/bin/nodevet-gate'
	awk -v list="$1" -v rest=" $(printf 'Field=%09d ' {1..32})BootTime=1" -f "$BENCH/expand.awk" |
		sed 's/^/NodeName=/' >boots
	write_script bin/scontrol "echo >>$T/calls" "[ \"\$2\" != config ] || exec cat $T/settings" \
		"[ \"\$4\" != nodes ] || exec cat $T/boots"
}
