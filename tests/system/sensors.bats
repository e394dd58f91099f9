#!/usr/bin/env bats
# The sensors check, on sysfs trees. hardware_guest.bats has an alarm under a real kernel.

load lib/common
load lib/expect
load lib/diskless
load lib/inventory
load lib/hwmon

EVERY_RUN='sensors { every = 0  fail_after = 1 }'

setup() {
	common_setup
	hwmon_start
}

super_io() {
	chip nct6779 platform nct6775.656 "$@"
}

# package CPU SIBLINGS ID FILE VALUE
package() {
	local cpu=$T/fake/sys/devices/system/cpu/cpu$1
	write_file "$cpu/topology/core_siblings_list" "$2"
	write_file "$cpu/topology/physical_package_id" "$3"
	write_file "$cpu/thermal_throttle/package_throttle_$4" "$5"
}

@test "a CPU may pass its high limit, and fails at its critical one" {
	expect warn 'sensors {}' 'no sensor gives a reading'
	assert_equal "$(suggested sensors)" ''
	coretemp temp1_input=92000
	expect ok 'sensors {}' '1 sensor'
	assert_equal "$(json -c '.checks[0].measurements | map([.name, .item, .value])')" \
		'[["temperature_celsius","coretemp-isa-0000/Package id 0",92]]'
	assert_equal "$(suggested sensors)" 'sensors {}'
	expect fail 'sensors coretemp { max_temperature = 90 }' 'is too hot' '92 C, limit 90'
	coretemp temp1_input=100000
	expect fail 'sensors {}' 'coretemp-isa-0000/Package id 0 is critically hot'
	expect warn 'sensors { ignore = coretemp }' 'no sensor'
	coretemp temp1_crit_alarm=1
	expect warn 'sensors {}' 'overheated earlier in this boot'
	expect fail 'sensors k10temp {}' 'no such sensor'
	expect ok 'sensors "*/Core 0" {}' '1 sensor'
}

@test "by default one hot reading drains nothing, and the second does" {
	coretemp
	expect_run ok 'sensors {}'
	coretemp temp1_input=101000
	after=300 expect_run warn 'sensors {}' 'critically hot'
	after=600 expect_run fail 'sensors {}' 'critically hot'
	coretemp
	after=900 expect_run ok 'sensors {}'
}

@test "open inputs, unset limits and an open chassis raise no alarm" {
	coretemp
	chip k10temp pci 0000:00:18.3 temp1_input=85000 temp1_max=70000
	chip nvme pci 0000:01:00.0 temp1_input=40000 temp1_max=65261850 temp1_crit=-273150 temp1_alarm=1
	super_io temp1_{input=127000,max=80000,alarm=1} temp2_{input=110000,max=80000,crit=100000,alarm=1} \
		temp3_{input=35000,max=0,alarm=1} temp4_input=-128000 temp5_{input=30000,fault=1} \
		in1_{input=1024,min=0,max=0,alarm=1} in2_{input=200,min=2976,max=3632,alarm=1} \
		fan1_{input=0,min=0,alarm=0} fan2_{input=0,min=300,alarm=1} intrusion0_alarm=1
	expect_run ok "$EVERY_RUN"
	expect_run ok "$EVERY_RUN"
	assert_equal "$(json '[.checks[0].measurements[].value] | max, min' | xargs)" '110 35'
}

@test "a board's fan that stops warns, and fails if a title names it" {
	super_io fan2_{input=1500,min=300} in2_{input=3300,min=2976,max=3632,alarm=0}
	expect_run ok "$EVERY_RUN"
	super_io fan2_input=0 in2_{input=2000,alarm=1}
	expect_run warn "$EVERY_RUN" 'nct6779-isa-0290/fan2 is too slow' '0 RPM, limit 300' 'raises an alarm'
	run inside nodevet clear sensors
	expect_run warn "$EVERY_RUN" 'no sensor gives a reading'
	expect fail 'sensors "nct6779-*/fan2" {}' 'too slow'
}

@test "one failed read drains nothing" {
	local named='sensors "*/Package*" { every = 0  fail_after = 1 }'
	coretemp
	expect_run ok "$named"
	coretemp temp1_input=
	expect_run unknown "$named" 'gives no reading'
	inside nodevet-gate
	coretemp
	expect_run ok "$named"
}

@test "throttling is time within the last hour, for each package" {
	package 0 0,2 0 total_time_ms 9000000
	package 1 1,3-4 1 total_time_ms 0
	package 3 1,3-4 1 total_time_ms 0
	expect_run ok "$EVERY_RUN"
	assert_equal "$(json '.checks[0].measurements | length')" 2
	package 1 1,3-4 1 total_time_ms 90000
	expect_run warn "$EVERY_RUN" 'CPU package 1 is throttled for heat' '1m30s in the last hour'
	package 1 1,3-4 1 total_time_ms 700000
	expect_run fail "$EVERY_RUN" 'CPU package 1 is throttled for heat'
	after=3700 expect_run ok "$EVERY_RUN"
	expect_refused 'sensors coretemp { max_throttled = 1m }' 'no title'
}

@test "a kernel that only counts episodes of throttling can only warn" {
	package 0 0-3 0 count 77
	expect_run ok "$EVERY_RUN"
	package 0 0-3 0 count 100077
	expect_run warn "$EVERY_RUN" '100000 times in the last hour'
}

@test "libsensors is loaded only for this check" {
	local kind
	for kind in memory sensors; do
		config "$kind {}"
		run inside env ASAN_OPTIONS=detect_leaks=0 strace -f -e trace=openat -o "$kind.trace" nodevet check
	done
	not grep -q libsensors memory.trace
	grep -q libsensors sensors.trace
}

@test "a failing input that gives no reading, or whose driver is gone, has not recovered" {
	chip k10temp pci 0000:00:18.3 temp1_input=50000
	coretemp temp1_input=101000
	expect_run fail "$EVERY_RUN" 'critically hot'
	coretemp temp1_input=127000
	expect_run fail "$EVERY_RUN" 'Package id 0 had failed, and can no longer be read'
	expect ok 'sensors { ignore = coretemp }'
	rm -r "$T/fake/sys/class/hwmon/hwmon-coretemp"
	expect_run fail "$EVERY_RUN" 'had failed'
	inside nodevet clear sensors
	expect_run ok "$EVERY_RUN"
}

@test "a ! in ignore makes an exception, and does not ignore every input" {
	coretemp temp1_input=101000
	expect fail 'sensors { ignore = {"!coretemp", "!nvme"} }' 'critically hot'
}

@test "a failing sensor that is healthy at another address after a reboot has recovered" {
	coretemp temp1_input=101000
	expect_run fail "$EVERY_RUN"
	rm -r "$T/fake/sys/class/hwmon/hwmon-coretemp"
	reboot_node
	expect_run fail "$EVERY_RUN" 'had failed'
	chip coretemp platform coretemp.1 'temp1_label=Package id 0' temp1_{input=55000,crit=100000}
	reboot_node
	expect_run ok "$EVERY_RUN"
}

@test "a CPU that is critically hot in every other run fails, until that has stopped for a while" {
	local time
	for time in 0 600; do
		coretemp temp1_input=101000
		after=$time expect_run warn 'sensors { every = 0 }'
		coretemp
		after=$((time + 300)) expect_run ok 'sensors { every = 0 }'
	done
	coretemp temp1_input=101000
	after=1200 expect_run warn 'sensors { every = 0 }'
	coretemp
	after=1500 expect_run fail 'sensors { every = 0 }' 'on and off in the last hour'
	assert_summary 'coretemp-isa-0000/Package id 0 is critically hot'
	after=4000 expect_run ok 'sensors { every = 0 }'
}

@test "a diskless node stays out for a failed sensor that is gone" {
	diskless_start
	chip k10temp pci 0000:00:18.3 temp1_input=50000
	coretemp temp1_input=101000
	expect_run fail "$EVERY_RUN"
	rm -r "$T/fake/sys/class/hwmon/hwmon-coretemp"
	stays_out_over_reboot "$EVERY_RUN" 'sensors: found 1'
}

@test "a diskless node does not miss a sensor that is now ignored" {
	diskless_start
	chip k10temp pci 0000:00:18.3 temp1_input=50000
	coretemp temp1_input=101000
	expect_run fail "$EVERY_RUN"
	config 'sensors { ignore = coretemp }'
	diskless_reboot
	assert_vnode n1 free
}

@test "a diskless node does not miss an input of the board's chip, which could only warn" {
	diskless_start
	super_io fan2_{input=900,min=300}
	coretemp temp1_input=101000
	expect_run fail "$EVERY_RUN"
	super_io fan2_input=0
	coretemp
	diskless_reboot
	assert_vnode n1 free
}
