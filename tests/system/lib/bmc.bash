# OpenIPMI's BMC simulator, for the guest: `load lib/bmc`. Unlike QEMU's own, it evaluates limits
# and has discrete states. It speaks only TCP, so it lives in a network of its own, behind a relay.
#
#     bmc_start && guest_start "${BMC_DEVICES[@]}" && bmc_connect
#
# Sensors: 1 and 2 are CPU temperatures with a critical limit of 90, 3 and 4 are power supplies of
# which only the first is fitted, 5 is the chassis switch, and 6 is a DIMM.

# bmc_record TYPE NAME BYTE...: a record of the sensor repository, which ends with the name.
bmc_record() {
	echo "main_sdr_add 0x20 0 0 0x51 $1 $(($# - 1 + ${#2})) ${*:3} $((0xc0 + ${#2}))" \
		"$(printf %s "$2" | od -An -v -tu1 | xargs)"
}

# bmc_temperature NUMBER NAME
bmc_temperature() {
	local events=000101010000000
	echo "sensor_add 0x20 0 $1 1 1"
	bmc_record 1 "$2" 0x20 0 "$1" 3 "$1" 0x7f 0x68 1 1 0x80 0x0a 0x80 0x7a 0x38 0x38 0 1 0 0 1 \
		0 0 0 0 0 0 0 0 0 0xff 0 100 90 80 0 0 0 0 0 0 0 0
	echo "sensor_set_threshold 0x20 0 $1 settable 111000 100 90 80 0 0 0"
	echo "sensor_set_event_support 0x20 0 $1 enable scanning per-state $events $events $events $events"
	echo "sensor_set_value 0x20 0 $1 45 0"
}

# bmc_discrete NUMBER NAME SENSOR_TYPE
bmc_discrete() {
	local events=000000000001111
	echo "sensor_add 0x20 0 $1 $3 0x6f"
	bmc_record 2 "$2" 0x20 0 "$1" 10 "$1" 0x7f 0x40 "$3" 0x6f 15 0 15 0 15 0 0xc0 0 0 1 0 0 0 0 0 0 0
	echo "sensor_set_event_support 0x20 0 $1 enable scanning per-state $events $events $events $events"
}

bmc_start() {
	BMC=$(make_folder)
	export BMC
	write_file "$BMC/lan.conf" 'name "bmc"' 'set_working_mc 0x20' 'console 127.0.0.1 9003' \
		'serial 15 127.0.0.1 9002 codec VM'
	{
		echo 'mc_setbmc 0x20'
		echo 'mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02'
		echo 'sel_enable 0x20 1000 0x0a'
		bmc_temperature 1 'CPU1 Temp'
		bmc_temperature 2 'CPU2, Temp'
		bmc_discrete 3 PSU1 8
		bmc_discrete 4 PSU2 8
		bmc_discrete 5 Intrusion 5
		bmc_discrete 6 'DIMM A1' 12
		echo 'sensor_set_bit 0x20 0 3 0 1 0'
		echo 'mc_enable 0x20'
	} >"$BMC/bmc.emu"
	box_start "$BMC/box" --net
	box_run "$BMC/box" ip link set lo up
	box_spawn "$BMC/box" "$BMC/log" ipmi_sim -n -c "$BMC/lan.conf" -f "$BMC/bmc.emu" -s "$BMC"
	wait_until bmc_listens
	# shellcheck disable=SC2034,SC2054 # for the caller to give to QEMU
	BMC_DEVICES=(-chardev "socket,id=bmc,path=$BMC/line,server=on,wait=off"
		-device ipmi-bmc-extern,id=bmc0,chardev=bmc -device isa-ipmi-kcs,bmc=bmc0,irq=0)
}

# Only once QEMU is up: it crashes on a line that is open from the start.
bmc_connect() {
	box_spawn "$BMC/box" "$BMC/log" python3 -c 'import select, socket, sys
bmc, qemu = socket.create_connection(("127.0.0.1", 9002)), socket.socket(socket.AF_UNIX)
qemu.connect(sys.argv[1])
print("connected", flush=True)
while True:
    for end in select.select([bmc, qemu], [], [])[0]:
        (qemu if end is bmc else bmc).sendall(end.recv(4096) or sys.exit())' "$BMC/line"
	wait_until grep -x connected "$BMC/log"
}

bmc_listens() {
	[[ $(box_run "$BMC/box" ss -Hltn | wc -l) == 2 ]]
}

bmc_stop() {
	[[ -n ${BMC:-} ]] || return 0
	box_stop "$BMC/box"
	rm -rf "$BMC"
}

# bmc WORD...: a command of the simulator's console. The prompt after it tells that it is done.
bmc() {
	# shellcheck disable=SC2016 # for that shell
	box_run "$BMC/box" bash -ec 'exec 3<>/dev/tcp/127.0.0.1/9003
		read -r -t 60 -d ">" <&3; printf "%s\r\n" "$0" >&3; read -r -t 60 -d ">" <&3' "$*"
}
