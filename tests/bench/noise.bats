#!/usr/bin/env bats
# What a job on every core loses to a checker that runs once a second.
# shellcheck disable=SC2154 # bench.bash sets ms and nhc

load bench

SECONDS_EACH=30
starter=()

# beside LABEL COMMAND: the checker is started by a shell that does little else.
beside() {
	local cpu last=$(($(nproc) - 1)) loops=()
	mkfifo never
	for ((cpu = 0; cpu <= last; cpu++)); do
		"$NODEVET_BUILD/tests/bench/noise" "$cpu" "$SECONDS_EACH" >"cpu$cpu" &
		loops+=($!)
	done
	# shellcheck disable=SC2016 # for the inner shell
	inside "${starter[@]}" bash -c 'for ((end = SECONDS + $1; SECONDS < end;)); do
		start=$EPOCHREALTIME; $2; echo "$start $EPOCHREALTIME"; read -rt 1 <>never; done' \
		bash "$SECONDS_EACH" "$2" >runs || true
	wait "${loops[@]}"
	rm never
	row "$1" "$(awk -v n="$(wc -l <runs)" '{ all += $1 } END { printf "%.1f ms", all / n }' cpu*)" \
		"$(awk -v n="$(wc -l <runs)" '{ printf "%.1f ms", $1 / n }' "cpu$last")" \
		"$(sort -gk 2 cpu* | awk 'END { printf "%.1f ms", $2 }')" \
		"$(awk '$2 - $1 > most { most = $2 - $1 } END { printf "%.0f ms", most * 1000 }' runs)"
}

@test "noise" {
	local best
	heading 'Beside a job on every CPU' 'Taken in each period' 'Of that, from the last CPU' \
		'Longest stall' 'Slowest run'
	everyday_node
	measure cpu 3 "${nhc[@]}"
	for i in "${!ms[@]}"; do
		[[ ${ms[i]} != "$(least "${ms[@]}")" ]] || best=${nhc[i]}
	done
	beside Nothing :
	beside NHC "$best"
	beside nodevet 'nodevet run'
	inside sh -c 'echo "cpus = 0" >>/etc/nodevet/nodevet.conf'
	beside 'nodevet, with cpus = 0' 'nodevet run'
	starter=(taskset -c 0)
	beside 'nodevet, started on CPU 0 too' 'nodevet run'
	inside nodevet status
}
