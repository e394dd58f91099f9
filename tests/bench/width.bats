#!/usr/bin/env bats
# Every kind of check and every subcommand, on a usual input and on ten times that.
# shellcheck disable=SC2154 # width.bash sets sizes

load bench
load width
load ../system/lib/cvmfs
load ../system/lib/doctor
load ../system/lib/expect
load ../system/lib/hwmon
load ../system/lib/pci

setup_file() {
	make -s -C "$NODEVET_BUILD" tests/rigs/smart.so tests/rigs/nvml/libnvidia-ml.so.1 >/dev/null
	heading 'Kind or subcommand' 'Usual input' 'CPU, ms' "At ${FACTOR}x, ms" Ratio \
		"Peak at ${FACTOR}x, MB"
}

setup() {
	common_setup
	private_network
}

@test "cpu" {
	sizes 64 threads
	fake_dir /sys/devices/system/cpu
	fake_dir /sys/devices/system/node
	for n in "${sizes[@]}"; do
		"$RIGS/cpu-tree.py" fake/sys/devices/system 2 $((n / 4)) 2
		checked "$n threads" <<<"cpu { sockets = 2  threads = $n }"
		prepare="rm -rf $NODEVET_STATE_DIR $NODEVET_RESULT" BATS_TEST_DESCRIPTION='cpu, first run of a boot' \
			checked "$n threads" <<<"cpu { sockets = 2  threads = $n }"
	done
}

@test "memory" {
	sizes 2 sections
	for n in "${sizes[@]}"; do each "$n" 'memory m& { min_available = 1M }' | checked .; done
}

@test "mount" {
	sizes 50 'mounts, each checked'
	for n in "${sizes[@]}"; do
		mounts_up_to "$n"
		each "$n" "mount $T/many/& { type = tmpfs  min_free = 3% }" | checked tmpfs
	done
}

@test "version" {
	sizes 10 sections
	echo 24.05.3 >version
	for n in "${sizes[@]}"; do
		each "$n" "version v& { file = $T/version  require = \">= 24\" }" | checked 24.05.3
	done
}

@test "file" {
	sizes 10000 'lines searched'
	for n in "${sizes[@]}"; do
		each "$n" 'line &' >text
		checked '' <<<"file $T/text { contents = {\"/ $n\$/\", \"!*error*\"} }"
	done
}

@test "command" {
	sizes 5 commands
	for n in "${sizes[@]}"; do each "$n" 'command c& { run = "echo fine" }' | checked fine; done
}

@test "infiniband" {
	sizes 8 ports
	fake_dir /sys/class/infiniband
	for n in "${sizes[@]}"; do
		each "$n" 'fake/sys/class/infiniband/mlx5_&/ports/1' >ports
		fill state='4: ACTIVE' phys_state='5: LinkUp' rate='200 Gb/sec (4X HDR)' \
			link_layer=InfiniBand lid=0x1a sm_lid=0x1 <ports
		sed 's|$|/counters|' ports | fill {link_downed,symbol_error,port_rcv_errors}=0 \
			{link_error_recovery,local_link_integrity_errors,excessive_buffer_overrun_errors}=0
		each "$n" 'infiniband mlx5_&:1 { rate = 200 }' | checked 'active, 200'
	done
}

@test "gpu" {
	sizes 4 'GPUs (stand-in)'
	pci_start
	fake_file /dev/kmsg '6,1,0,-;Linux version'
	export LD_LIBRARY_PATH=$NODEVET_BUILD/tests/rigs/nvml NVML_READINGS=$T/readings
	for n in "${sizes[@]}"; do
		cards "$n" 10de:2330 0302
		sed "s/^0 /* /; \$a* Count 0 $n" "$RIGS/nvml/h100.txt" >readings
		seq 0 $((n - 1)) | awk '{ print $1, "PciInfo 0", int($1 / 16), $1 % 16 + 1, 0 }' >>readings
		checked "$n x NVIDIA" <<<"gpu { count = $n }"
		BATS_TEST_DESCRIPTION='gpu, when it asks NVML' \
			checked "$n x NVIDIA" <<<"gpu { count = $n  nvml_every = 0 }"
	done
}

@test "dcgm" {
	sizes 8 'GPUs (stand-in)'
	stand_in dcgmi "exec cat $T/diagnosis"
	config 'dcgm {}'
	for n in "${sizes[@]}"; do
		jq -n --argjson gpus "$n" '{"DCGM Diagnostic": {test_categories: [{category: "Hardware",
			tests: [range(10) | {name: "test \(.)", test_summary: {status: "Pass"},
			results: [range($gpus) | {entity_group: "GPU", entity_id: ., status: "Pass"}]}]}]}}' >diagnosis
		timed dcgm 0 passed check dcgm
	done
}

@test "slingshot" {
	sizes 4 NICs
	fake_dir /sys/class/cxi
	for n in "${sizes[@]}"; do
		each "$n" 'fake/sys/class/cxi/cxi&/device' >nics
		fill device=0x0501 <nics
		sed 's|$|/port|' nics | fill link=up speed=BS_200G
		sed 's|$|/link_restarts|' nics | fill time_{0..9}=0
		sed 's|$|/properties|' nics | fill pcie_{corr,uncorr}_err=0 current_esm_link_speed=Disabled
		checked "$n links up" <<<'slingshot {}'
	done
}

@test "pci" {
	sizes 40 devices
	pci_start
	for n in "${sizes[@]}"; do
		cards $((n / 2)) 15b3:1021 0207
		checked "$n devices" <<<'pci {}'
	done
}

@test "edac" {
	sizes 16 DIMMs
	fake_dir /sys/devices/system/edac/mc
	for n in "${sizes[@]}"; do
		each $((n / 2)) 'fake/sys/devices/system/edac/mc/mc&' >controllers
		fill {ce,ue}{,_noinfo}_count=0 <controllers
		sed 's|.*|&/dimm0\n&/dimm1|' controllers | fill dimm_{ce,ue}_count=0 dimm_label=DIMM
		checked "$((n / 2)) memory controllers" <<<'edac {}'
	done
}

@test "nvme" {
	sizes 4 'drives (stand-in)'
	fake_dir /sys/class/nvme
	inside sh -c 'mount -t tmpfs dev /dev && mknod -m 666 /dev/null c 1 3'
	export LD_PRELOAD=$NODEVET_BUILD/tests/rigs/smart.so
	for n in "${sizes[@]}"; do
		for ((i = 1; i <= n; i++)); do
			fill transport=pcie "address=$i:01:00.0" state=live "serial=S$i" model=Fast \
				<<<"fake/sys/class/nvme/nvme$i"
		done
		{ printf '\0\66\1\144\12' && head -c 507 /dev/zero; } >smart # 310 K, all spares left
		each "$n" '/dev/nvme&' | inside xargs -n 1 cp smart
		checked "$n drives" <<<'nvme {}'
	done
}

@test "smart" {
	sizes 4 'disks (stand-in)'
	fake_dir /sys/block
	echo '{"serial_number": "Z1", "smart_status": {"passed": true}}' >report
	stand_in smartctl "[ \"\$1\" = --scan ] && echo {} || exec cat $T/report"
	for n in "${sizes[@]}"; do
		each "$n" '&' | tr 0-9 a-j | sed 's|.*|fake/sys/block/sd&/device|' | fill vendor=SEAGATE
		checked "$n disks" <<<'smart { timeout = 30s }'
	done
}

@test "raid" {
	sizes 2 arrays
	fake_dir /sys/block
	for n in "${sizes[@]}"; do
		each "$n" 'fake/sys/block/md&/md' |
			fill array_state=clean metadata_version=1.2 sync_action=idle degraded=0
		each "$n" 'fake/sys/block/md&/md/dev-sda' | fill state=in_sync
		checked "$n arrays" <<<'raid {}'
	done
}

@test "lustre" {
	sizes 100 targets
	fake_dir /sys/fs/lustre
	fake_dir /sys/kernel/debug/lustre
	echo healthy >fake/sys/fs/lustre/health_check
	for n in "${sizes[@]}"; do
		seq -f fake/sys/fs/lustre/osc/fs-OST%04.0f-osc-ffff "$n" | fill
		seq -f fake/sys/kernel/debug/lustre/osc/fs-OST%04.0f-osc-ffff "$n" | fill ost_server_uuid=$'UUID\tFULL'
		checked "$n targets" <<<'lustre {}'
	done
}

@test "gpfs" {
	sizes 100 'waiters (stand-in)'
	fake_dir /usr/lpp/mmfs/bin
	for name in mmgetstate mmhealth mmfsadm mmdiag; do
		write_script "fake/usr/lpp/mmfs/bin/$name" "exec cat $T/$name"
	done
	write_file mmgetstate mmgetstate::HEADER:version:reserved:reserved:nodeName:state: mmgetstate::0:1:::n1:active:
	write_file mmhealth mmhealth:State:HEADER:version:reserved:reserved:node:component:entityname:entitytype:status: \
		mmhealth:State:0:1:::n1:GPFS:n1:NODE:HEALTHY:
	write_file mmfsadm 'VERBS RDMA status: started'
	for n in "${sizes[@]}"; do
		echo mmdiag:waiters:HEADER:version:reserved:reserved:threadId:threadName:waitTime:isMonitored: >mmdiag
		each "$n" 'mmdiag:waiters:0:1:::&:WritebehindWorkerThread:0.38:monitored:' >>mmdiag
		checked active <<<'gpfs {}'
	done
}

@test "beegfs" {
	local client=fake/proc/fs/beegfs/c1A2B-6789ABCD-n1
	sizes 100 targets
	fake_dir /proc/fs/beegfs
	write_file $client/config 'sysMgmtdHost = mgmt1'
	write_file $client/meta_target_state '[Target ID: 1] @ meta1 [meta:1]: Online / Good '
	for n in "${sizes[@]}"; do
		each $((n - 1)) '[Target ID: &] @ stor1 [storage:1]: Online / Good ' >$client/storage_target_state
		checked "$n targets" <<<'beegfs {}'
	done
}

@test "weka" {
	sizes 4 frontends
	fake_dir /proc/wekafs
	for n in "${sizes[@]}"; do
		echo 'GW driver_state: DRIVER_ACCEPTING' >fake/proc/wekafs/interface
		each "$n" 'Container=client FE &: Connected frontend pid 4100' >>fake/proc/wekafs/interface
		checked "$n frontends" <<<'weka {}'
	done
}

@test "cvmfs" {
	sizes 5 repositories
	cvmfs_start
	for n in "${sizes[@]}"; do
		for ((i = 1; i <= n; i++)); do attributes "/cvmfs/r$i.example.org"; done
		checked "$n mounted" <<<'cvmfs {}'
	done
}

@test "sensors" {
	sizes 20 sensors
	hwmon_start
	for n in "${sizes[@]}"; do
		for ((i = 0; i < n / 10; i++)); do
			chip "chip$i" platform "chip.$i" temp{1..10}_{input=55000,max=80000,crit=100000}
		done
		checked "$n sensors" <<<'sensors {}'
	done
}

@test "ipmi" {
	sizes 100 'sensors (stand-in)'
	stand_in ipmi-sensors "exec cat $T/sensors"
	stand_in ipmi-sel true
	for n in "${sizes[@]}"; do
		each "$n" "&,Temp &,Temperature,Nominal,41.00,C,'OK'" >sensors
		checked "$n sensors" <<<'ipmi {}'
	done
}

@test "process" {
	sizes 150 processes
	people alice
	for n in "${sizes[@]}"; do
		processes_up_to "$n"
		checked '' <<<"process s { command_line = \"sleep *\"  user = \"*\"  min_count = $n  max_memory = 1G }"
	done
}

@test "service" {
	sizes 100 'units (stand-in)'
	stand_in systemctl "exec cat $T/units"
	for n in "${sizes[@]}"; do
		each "$n" 'Id=u&.service\nLoadState=loaded\nActiveState=active\nNRestarts=0\n' >units
		checked active <<<'service "u*" { max_restarts = 3 }'
	done
}

@test "stray" {
	sizes 150 processes
	people alice
	for n in "${sizes[@]}"; do
		processes_up_to "$n"
		checked '' <<<'stray { outside_jobs = true }'
	done
}

@test "load" {
	sizes 150 processes
	people alice
	fake_file /proc/loadavg '0.10 0.20 0.30 1/200 4242'
	for n in "${sizes[@]}"; do
		processes_up_to "$n"
		checked '0.10' <<<'load { max_zombies = 50 }'
	done
}

@test "interface" {
	sizes 4 interfaces
	inside mount -t sysfs sysfs /sys
	for n in "${sizes[@]}"; do
		each "$n" "link add a$n-& up type veth peer name b$n-&\nlink set b$n-& up" | inside ip -batch -
		wait_until not inside grep -x lowerlayerdown -r /sys/devices/virtual/net --include=operstate
		each "$n" "interface a$n-& {}" | checked up
	done
}

@test "socket" {
	sizes 20 'ports, each checked'
	for n in "${sizes[@]}"; do
		spawn_inside python3 -c 'import signal, socket, sys
held = [socket.create_server(("127.0.0.1", int(port))) for port in sys.argv[1:]]
signal.pause()' $(seq $((10000 + n + 1)) $((10000 + 2 * n)))
		wait_until inside sh -c "ss -Hltn sport = $((10000 + 2 * n)) | grep ."
		seq -f 'socket %.0f {}' $((10000 + n + 1)) $((10000 + 2 * n)) | checked listening
	done
}

@test "reach" {
	sizes 4 hosts
	for n in "${sizes[@]}"; do each "$n" 'reach r& { host = 127.0.0.1 }' | checked answers; done
}

@test "dmi" {
	sizes 16 DIMMs
	fake_dir /sys/firmware/dmi/tables
	for n in "${sizes[@]}"; do
		each "$n" 32768,3200 | xargs smbios-tables fake/sys/firmware/dmi/tables
		checked "$n x 32GiB" <<<"dmi { dimms = $n }"
	done
}

@test "module" {
	sizes 10 modules
	fake_dir /sys/module
	for n in "${sizes[@]}"; do
		each "$n" 'fake/sys/module/m&' | fill initstate=live
		each "$n" 'module m& {}' | checked loaded
	done
}

@test "sysctl" {
	sizes 20 settings
	fake_dir /proc/sys/vm
	for n in "${sizes[@]}"; do
		each "$n" 'fake/proc/sys/vm/s&' | fill value=7
		each "$n" 'sysctl vm.s&.value {}' | checked 'is 7'
	done
}

@test "clock" {
	sizes 1 'section, and there can be no more'
	echo 0 >offset
	spawn_inside time-server 123 "$T/offset"
	wait_until inside sh -c 'ss -Hlun sport = 123 | grep .'
	for n in "${sizes[@]}"; do
		checked offset <<<'clock { require_sync = false  server = 127.0.0.1 }'
	done
}

@test "user" {
	sizes 1000 'accounts in a file'
	fake_file /etc/nsswitch.conf 'passwd: files' 'group: files'
	for n in "${sizes[@]}"; do
		each "$n" 'u&:x:&:100::/:/bin/sh' | fake_file /etc/passwd
		checked "uid $n" <<<"user u$n {}"
	done
}

@test "kernel_log" {
	sizes 4 sections
	fake_file /dev/kmsg '6,1,0,-;Linux version'
	for n in "${sizes[@]}"; do
		each "$n" 'kernel_log k& { match = "trouble &"  require = Linux }' | checked ''
	done
}

@test "subcommands on a node" {
	sizes 100 checks
	for n in "${sizes[@]}"; do
		each "$n" "file /f/& { subject = /etc  type = directory }" | config
		timed run 0 '' run
		timed check 0 " $n ok" check
		mapfile -t ids < <(each $((n / 10)) 'file:/f/&')
		timed 'check ID...' 0 " $((n / 10)) ok" check "${ids[@]}"
		timed status 0 " $n ok" status
		timed 'status --format json' 0 "f/$n\"" status --format json
		timed 'status --format prometheus' 0 "f/$n\"" status --format prometheus
		timed 'status --format nagios' 0 OK status --format nagios
		timed validate 0 "f/$n" validate
		timed describe 0 kernel_log describe
		timed 'fleet reply' 0 verdict=ok fleet reply
		timed 'fleet profile' 0 verdict=ok fleet profile
		timed evidence 0 . evidence
		each "$n" 'memory m& {}' >candidate.conf
		sent_word try candidate.conf
		timed 'fleet check' 0 verdict=ok fleet check "$word"
		sent_word silence "file:/f/$n" --for 1h
		timed 'fleet order' 0 verdict= fleet order "$word"
		sent_part_counts
		timed 'fleet parts' 0 verdict= fleet parts "$word"
		timed clear 0 . clear
		timed silence 0 . silence "file:/f/$n" --for 1h
		timed hold 0 . hold new DIMM
		prepare='nodevet hold again' timed release 0 . release
		each "$n" 'file /f/& {}' | config
		prepare="rm -rf $NODEVET_STATE_DIR $NODEVET_RESULT" timed 'run, as all fail' 0 '' run
		run -2 inside nodevet status
		assert_output_has "$n failed"
		timed 'fleet faults' 0 count= fleet faults
		rm -r "$NODEVET_STATE_DIR" "$NODEVET_RESULT"
	done
}

@test "history" {
	sizes 200 events
	for n in "${sizes[@]}"; do
		{ echo 'nodevet-history 1' && each "$n" '1700000000 file:/f/& failed: missing'; } |
			write_file "$NODEVET_STATE_DIR/history"
		timed history 0 "/f/$n " history
		timed 'fleet events' 0 "/f/$n" fleet events
	done
}

@test "test" {
	sizes 2 'tests, each a command'
	for n in "${sizes[@]}"; do
		each "$n" 'command t& { run = "echo fine"  when = test }' | config
		timed test 0 "t$n" test
	done
}

@test "init" {
	sizes 50 mounts
	for n in "${sizes[@]}"; do
		mounts_up_to "$n"
		timed init 0 "many/$n\"" init
	done
}

@test "import-nhc" {
	sizes 150 lines
	for n in "${sizes[@]}"; do
		each $((n / 3)) '* \|\| check_fs_mount_rw -f /fs&\n* \|\| check_fs_free /fs& 3%\nn& \|\| check_hw_physmem &G &G' >nhc.conf
		timed import-nhc 0 "/fs$((n / 3))\"" import-nhc nhc.conf
	done
}

@test "doctor" {
	sizes 100 checks
	wired_node
	for n in "${sizes[@]}"; do
		each "$n" 'file f& { subject = /etc }' | config
		inside nodevet run
		timed doctor 1 "$n checks" doctor
	done
}

@test "subcommands on a head node" {
	sizes 1000 'nodes (stand-ins)'
	local afresh="rm -rf $NODEVET_STATE_DIR"
	for n in "${sizes[@]}"; do
		cluster "$n"
		timed 'fleet status' 2 "^$n nodes: $((n / 47 - n / 47 / 211)) unhealthy" fleet status
		timed 'fleet status --format json' 2 "$(printf '"n%06d"' "$n")" fleet status --format json
		timed 'fleet cable' 0 "$(printf n%06d "$n")" fleet cable
		prepare=$afresh timed 'fleet sync' 0 drain fleet sync
		timed 'fleet history' 0 unreachable fleet history
		timed 'fleet report' 0 "^$n nodes" fleet report
		timed 'fleet evidence' 0 . fleet evidence
		echo 'memory {}' >candidate.conf
		timed 'fleet try' 2 "^$n nodes" fleet try candidate.conf
		all=$(printf 'n[000001-%06d]' "$n")
		timed 'fleet silence' 0 ' n.000001-000210,' fleet silence cpu --for 1h --nodes "$all"
		timed 'fleet clear' 0 ' n.000001-000210,' fleet clear --nodes "$all"
		prepare=$afresh timed 'fleet hold' 0 ' n.000001-000210,' fleet hold new DIMM --nodes "$all"
		timed 'fleet release' 0 ' n.000001-000210,' fleet release --nodes "$all"
		$afresh
		timed 'rollout plan' 0 "of $n nodes" rollout plan up
		timed 'rollout reserve' 0 booked rollout reserve up --start +1h --duration 30m
		prepare=$afresh timed 'rollout step' 0 'took out n.000013,' rollout step up
		timed 'rollout status' 0 "of $n nodes" rollout status up
		prepare='nodevet rollout resume up' timed 'rollout abort' 0 . rollout abort up
		prepare='nodevet rollout abort up' timed 'rollout resume' 0 . rollout resume up
		"$RIGS/replies.py" --profiles "$n" >replies
		timed 'fleet compare' 1 " $((n / 13)) differing, $((n / 97)) lagging" fleet compare
	done
}

@test "every kind and every subcommand has a row" {
	nodevet --help | sed -n '/^Commands:/,/^$/p' >wanted
	nodevet describe | sed '/^$/q' >>wanted
	# The tests have no input to grow, and active.bats times them.
	printf '%s_test\n' cpu memory disk rdma >>"$BATS_FILE_TMPDIR/rows"
	run -1 grep -vxFf "$BATS_FILE_TMPDIR/rows" < <(sed -nE 's/^  (\S+( \S+)?)  .*/\1/p' wanted)
}
