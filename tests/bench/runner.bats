#!/usr/bin/env bats
# The processor time of one run, children included.
# shellcheck disable=SC2154 # bench.bash sets ms and nhc

load bench

# beside_nhc LABEL RUNS TARGET
beside_nhc() {
	local best
	measure cpu "$2" "$NODEVET_BUILD/nodevet run" "${nhc[@]}"
	inside nodevet status
	best=$(least "${ms[@]:1}")
	row "$1" "$(calc '%.2f ms' "${ms[0]}")" "$(calc '%.0f ms' "$best")" \
		"$(calc 1/%.0f "$best / ${ms[0]}")" "$3"
}

large_node() {
	local i port counter
	fake_dir /sys/devices/system/cpu
	fake_dir /sys/devices/system/node
	fake_dir /sys/class/infiniband
	"$RIGS/cpu-tree.py" fake/sys/devices/system 8 16 2
	echo 'cpu { threads = 256 } memory {}'
	for i in {0..7}; do
		port=fake/sys/class/infiniband/mlx5_$i/ports/1
		write_file "$port/state" '4: ACTIVE'
		write_file "$port/phys_state" '5: LinkUp'
		write_file "$port/rate" '200 Gb/sec (4X HDR)'
		write_file "$port/link_layer" InfiniBand
		write_file "$port/lid" 0x1a
		write_file "$port/sm_lid" 0x1
		for counter in link_downed symbol_error port_rcv_errors link_error_recovery \
			local_link_integrity_errors excessive_buffer_overrun_errors; do
			write_file "$port/counters/$counter" 0
		done
		echo "infiniband mlx5_$i:1 { rate = 200 }"
	done
	seq -f 'tmpfs /run/many/%.0f tmpfs X-mount.mkdir' 2000 >fstab
	inside mount -n --all --fstab fstab
	seq -f 'mount /run/many/%.0f { type = tmpfs  min_free = 3%% }' 10 10 1900
}

@test "everyday checks" {
	heading 'A run, processor time' nodevet NHC Ratio Target
	everyday_node
	beside_nhc '18 everyday checks' 20 1/15
	row 'Its peak memory' "$(peak_kib nodevet run) KiB" '' '' '8 MB'
	add_processes 5000
	beside_nhc 'The same with 5,000 processes' 2 1/100
	echo '* || check_ps_mem -u root 1000000000000' >>nhc.conf
	import_and_run
	beside_nhc 'With a limit on every process' 2 1/12
	sed -i '$s/||.*/|| check_ps_blacklist miner/' nhc.conf
	import_and_run
	beside_nhc 'With a search of every command line instead' 2 1/12
}

@test "a large node" {
	unset NODEVET_RESULT NODEVET_STATE_DIR
	large_node >large.conf
	config <large.conf
	inside nodevet run
	inside nodevet status
	measure cpu 5 "$NODEVET_BUILD/nodevet run"
	row '256 threads, 8 adapters, 2,000 mounts, 200 checks' "$(calc '%.1f ms' "${ms[0]}")" '' '' '25 ms'
	row 'Its peak memory' "$(peak_kib nodevet run) KiB" '' '' '8 MB'
}
