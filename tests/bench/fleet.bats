#!/usr/bin/env bats
# What `fleet sync` costs the nodes, and the head node. The launcher prints replies that were made
# beforehand. Slurm is a stand-in too, except in the last row.

load bench
source "$TOP/tests/system/lib/slurm.bash"

COMMON='uptime=86400000|boot=1|takes_orders=1|knows_orders=1|check=cpu|.model=AMD EPYC 9654 96-Core Processor'
WELL="verdict=ok|releases=1|$COMMON"
QUIET="tells_scheduler=1|$WELL"
DISKLESS='|diskless=1|machine=0123456789abcdef|parts_had=GPUs=8|parts_open='
SICK="verdict=fail|reason=mount /home: not responding|$COMMON"

# fleet COUNT: so many idle nodes, which no sync has seen.
fleet() {
	count=$1
	idle_slurm "$(printf 'n[00001-%05d]' "$count")"
	write_script bin/launch "[ ! -e $T/replies ] || exec cat $T/replies" "echo \"\$1\" >>$T/asked" \
		"exec awk -v list=\"\$1\" -v rest='$("$RIGS/replies.py" --seal '' "$QUIET")' -f $BENCH/expand.awk"
	config "fleet { launcher = \"$T/bin/launch %n\" }" "scheduler { type = slurm  bin_dir = $T/bin }"
	rm -rf "$NODEVET_STATE_DIR" replies
}

# replies EVERY: no node tells the scheduler itself, and one in so many is sick. 0 is none.
replies() {
	seq -f n%05g "$count" | awk -v every="$1" -v well="$("$RIGS/replies.py" --seal '' "$WELL")" \
		-v sick="$("$RIGS/replies.py" --seal '' "$SICK")" '{ print $0 (every && NR % every == 0 ? sick : well) }' >replies
}

# cpu_ms DRAINS: the median of a sync's CPU time, children included. Each starts from the same state.
cpu_ms() {
	rm -rf before && cp -a "$NODEVET_STATE_DIR" before
	for _ in 1 2 3 4 5; do
		rm -rf "$NODEVET_STATE_DIR" && cp -a before "$NODEVET_STATE_DIR" && : >calls
		hyperfine --shell=none --style=none --runs=1 --output "$T/output" --export-json time.json \
			"${AHEAD:+later $AHEAD }nodevet fleet sync" 2>hyperfine.log || fail "$(<hyperfine.log)"
		assert_equal "$(grep -c ^drained output)" "$1"
		jq '.results[0] | (.user + .system) * 1000' time.json
	done >figures
	sort -g figures | sed -n 3p
}

@test "logins" {
	local period second most
	heading 'A sync every' 'Logins to a healthy node in an hour' 'Most nodes in one sync, of 1,000'
	for period in 60 120 600; do
		fleet 1000
		nodevet fleet sync
		most=0
		: >hour
		for ((second = period; second <= 3600; second += period)); do
			: >asked
			later "$second" nodevet fleet sync
			xargs -r -I{} awk -v list={} -f "$BENCH/expand.awk" <asked >names
			most=$(($(wc -l <names) > most ? $(wc -l <names) : most))
			cat names >>hour
		done
		assert_equal "$(sort -u hour | wc -l)" 1000
		row "$((period / 60)) min" "$(calc %.2f "$(wc -l <hour) / 1000")" "$most"
	done
}

@test "width" {
	local count name ms
	echo >&3
	heading 'A sync' '1,000 nodes, CPU ms' '10,000 nodes' Ratio 'Calls to Slurm for 10,000'
	for name in 'Quiet nodes:' 'Quiet diskless nodes:' 'Every node is asked:0' '1 in 50 is drained:50' 'Every node is drained:1'; do
		ms=()
		for count in 1000 10000; do
			if [[ $name == *diskless* ]]; then QUIET=$QUIET$DISKLESS fleet "$count"; else fleet "$count"; fi
			[[ -z ${name#*:} ]] || replies 0
			nodevet fleet sync
			nodevet fleet sync
			case ${name#*:} in
			'') ms+=("$(AHEAD=120 cpu_ms 0)") ;;
			0) ms+=("$(cpu_ms 0)") ;;
			*) replies "${name#*:}" && ms+=("$(cpu_ms $((count / ${name#*:})))") ;;
			esac
		done
		row "${name%:*}" "$(calc %.0f "${ms[0]}")" "$(calc %.0f "${ms[1]}")" \
			"$(calc %.1f "${ms[1]} / ${ms[0]}")" $(($(wc -l <calls) + 1))
	done
}

@test "a real Slurm" {
	local TIMEFORMAT='%R %U %S' real user system every
	fleet 10000
	cluster_prepare 1 'NodeName=n[00001-10000] NodeHostname=localhost Port=[10001-20000] State=IDLE' SlurmdTimeout=0
	config "fleet { launcher = \"$T/bin/launch %n\" }" 'scheduler { type = slurm }'
	echo >&3
	heading "10,000 nodes in $(slurmd -V)" 'Seconds' "CPU seconds, Slurm's commands included"
	for every in 'Nothing changes:0' 'All are drained:1' 'All are released:0'; do
		replies "${every#*:}"
		on head bash -c "TIMEFORMAT='$TIMEFORMAT'; time nodevet fleet sync -c $NODEVET_CONFIG >$T/output" 2>seconds ||
			fail "$(tail -n 5 seconds)"
		[[ $every != All* ]] || assert_equal "$(grep -cE '^(drained|released)' output)" 10000
		read -r real user system <seconds
		row "${every%:*}" "$(calc %.1f "$real")" "$(calc %.1f "$user + $system")"
	done
}
