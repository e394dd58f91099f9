#!/usr/bin/env bats
# The ipmi check with stand-ins for FreeIPMI's tools, for what the simulated BMC of
# hardware_guest.bats does not do.

load lib/common
load lib/expect
load lib/diskless
load lib/inventory

IPMI='ipmi { every = 0  timeout = 30s }'
CRITICAL_LOW="'At or Below (<=) Lower Critical Threshold'"
ECC='Jan-02-2027,08:00:00,DIMM A1,Memory,Critical,Assertion Event,Uncorrectable memory error ; OEM = 2h'

setup() {
	common_setup
	fake_dir /usr/local/sbin
	write_script "$T/fake/usr/local/sbin/ipmi-sensors" "echo >>$T/asked; exec cat $T/sensors"
	write_script "$T/fake/usr/local/sbin/ipmi-sel" "exec cat $T/log"
	sensors
	: >log
}

sensors() {
	write_file sensors "1,Temp,Temperature,Nominal,41.00,C,'OK'" "2,Temp,Temperature,Nominal,43.00,C,'OK'" "$@"
}

@test "parts that were never fitted are no fault, and warn once they have been seen" {
	local absent=("3,PS Redundancy,Power Supply,Critical,N/A,N/A,'Redundancy Lost'"
		"4,Drive 3,Drive Slot,Critical,N/A,N/A,'Device Removed/Device Absent'" '5,FAN6,Fan,N/A,N/A,RPM,N/A')
	sensors "${absent[@]}"
	expect_run ok "$IPMI" '5 sensors'
	assert_equal "$(json -c '.checks[0].measurements | map([.item, .value])')" '[["Temp",41],["Temp #2",43]]'
	sensors "3,PS Redundancy,Power Supply,Nominal,N/A,N/A,'Fully Redundant'"
	expect_run ok "$IPMI"
	sensors "${absent[@]}"
	expect_run warn "$IPMI" 'PS Redundancy: Redundancy Lost'
	run inside nodevet clear ipmi
	expect_run ok "$IPMI"
}

@test "a fan at 0 fails if it has turned in this boot, unless its supply lost its feed" {
	sensors "3,FAN1,Fan,Critical,0.00,RPM,$CRITICAL_LOW"
	expect_run warn "$IPMI" FAN1
	sensors "3,FAN1,Fan,Nominal,5000.00,RPM,'OK'"
	expect_run ok "$IPMI"
	sensors "3,FAN1,Fan,Critical,0.00,RPM,$CRITICAL_LOW"
	expect_run fail "$IPMI" 'FAN1: At or Below' '0 RPM'
	expect ok 'ipmi { ignore = Fan }'
	sensors "3,FAN1,Fan,Critical,0.00,RPM,$CRITICAL_LOW" \
		"4,PS2,Power Supply,Critical,N/A,N/A,'Presence detected' 'Power Supply input lost (AC/DC)'"
	expect_run warn "$IPMI" 'PS2: Power Supply input lost (AC/DC)'
}

@test "a BMC that falls silent releases nothing, and misses no event" {
	sensors "3,12V,Voltage,Critical,9.10,V,$CRITICAL_LOW"
	expect_run fail "$IPMI" 12V
	rm sensors
	expect_run fail "$IPMI" 12V
	sensors "3,12V,Voltage,Nominal,12.00,V,'OK'"
	expect_run ok "$IPMI"
	rm sensors
	echo "1,$ECC" >log
	expect_run warn "$IPMI" 'the BMC does not answer' 'ipmi-sensors exited with 1'
	sensors
	expect_run fail "$IPMI" 'record 1: Uncorrectable'
	assert_equal "$(json '.checks[0].summary')" 'logged DIMM A1: Uncorrectable memory error'
}

@test "old events stay old when the log is briefly empty or loses its last record" {
	write_file log "1,$ECC" "2,$ECC"
	expect_run ok "$IPMI"
	: >log
	expect_run ok "$IPMI"
	write_file log "1,$ECC"
	expect_run ok "$IPMI"
	write_file log "1,$ECC" "2,${ECC/08:00/09:00}"
	expect ok 'ipmi { events = false }'
	expect_run fail "$IPMI" 'record 2'
}

@test "a hung BMC warns, and output that makes no sense is no pass" {
	echo 'ID | Name | Type' >sensors
	expect unknown 'ipmi {}' 'cannot understand what ipmi-sensors prints'
	write_script "$T/fake/usr/local/sbin/ipmi-sensors" 'exec sleep 600'
	expect warn 'ipmi { timeout = 10s }' 'does not answer' 'gave no answer'
}

@test "by default it is asked once in 15 minutes, and no run waits for it" {
	mkfifo answer
	write_script "$T/fake/usr/local/sbin/ipmi-sel" "exec cat $T/answer"
	config 'ipmi {}' 'memory {}'
	inside nodevet run
	: >answer
	is_ok() {
		inside nodevet run && run inside nodevet status --format json && assert_check ipmi ok
	}
	wait_until is_ok
	write_script "$T/fake/usr/local/sbin/ipmi-sel" true
	local seconds
	for seconds in 10 20 30 40; do inside later $seconds nodevet run; done
	(($(wc -l <asked) <= 2)) # a period may have ended meanwhile
}

@test "a fan that is dead after a reboot still fails, whatever its record is called now" {
	sensors "3,FAN1,Fan,Nominal,5000.00,RPM,'OK'"
	expect_run ok "$IPMI"
	sensors "3,FAN2,Fan,Critical,0.00,RPM,$CRITICAL_LOW"
	reboot_node
	expect_run warn "$IPMI" FAN2
	sensors "4,FAN1,Fan,Critical,0.00,RPM,$CRITICAL_LOW"
	reboot_node
	expect_run fail "$IPMI" FAN1
}

@test "a failing sensor that loses its reading, its record or its BMC has not recovered" {
	sensors "3,12V,Voltage,Critical,9.10,V,$CRITICAL_LOW"
	expect_run fail "$IPMI" 12V
	sensors '3,12V,Voltage,N/A,N/A,V,N/A'
	expect_run fail "$IPMI" '12V had failed, and can no longer be read'
	expect ok 'ipmi { ignore = 12V }'
	sensors
	expect_run fail "$IPMI" '12V had failed'
	rm sensors
	reboot_node
	expect_run fail "$IPMI" 'does not answer'
	sensors "3,12V,Voltage,Nominal,12.00,V,'OK'"
	expect_run ok "$IPMI"
}

@test "the sensors that were listed before ipmi-sensors gave up are judged" {
	write_script "$T/fake/usr/local/sbin/ipmi-sensors" "cat $T/sensors; exit 1"
	expect warn 'ipmi {}' 'exited with 1'
	sensors "3,12V,Voltage,Critical,9.10,V,$CRITICAL_LOW"
	expect fail 'ipmi {}' 12V
}

@test "a ! in ignore makes an exception, and ignoring every sensor is no pass" {
	sensors "3,12V,Voltage,Critical,9.10,V,$CRITICAL_LOW"
	expect fail 'ipmi { ignore = {"!12V", "!Temp"} }' 12V
	expect fail 'ipmi { ignore = "!Voltage" }' 12V
	expect warn 'ipmi { ignore = "*" }' 'every sensor is ignored'
}

@test "FreeIPMI's complaints and a record's further data are for root" {
	expect_run ok "$IPMI"
	write_script "$T/fake/usr/local/sbin/ipmi-sel" 'echo "freeipmi.conf: password SECRET" >&2; exit 1'
	expect_run warn "$IPMI" 'ipmi-sel exited with 1'
	assert_kept_from_users SECRET
	write_script "$T/fake/usr/local/sbin/ipmi-sel" "echo '1,$ECC SECRET'"
	expect_run fail "$IPMI" 'logged DIMM A1'
	assert_kept_from_users SECRET
}

# The words and the ratings are those of FreeIPMI's freeipmi_interpret_sensor.conf and its tables.
@test "a processor or DIMM that reads disabled or asserted fails only if it has been sound" {
	local odd=("3,CPU2,Processor,Critical,N/A,N/A,'Processor disabled'"
		"4,CPU Present,Processor,Critical,N/A,N/A,'State Asserted'"
		"5,DIMM B1,Memory,Critical,N/A,N/A,'Presence detected' 'Memory Device Disabled'")
	sensors "${odd[@]}"
	expect_run warn "$IPMI" 'CPU2: Processor disabled'
	echo '1,Jan-02-2027,08:00:00,CPU Present,Processor,Critical,Assertion Event,State Asserted' >log
	sensors "5,DIMM B1,Memory,Nominal,N/A,N/A,'Presence detected'"
	expect_run warn "$IPMI" 'logged CPU Present'
	sensors "${odd[@]}"
	reboot_node
	expect_run fail "$IPMI"
	assert_summary 'DIMM B1: Memory Device Disabled'
}

@test "a state that names an error fails from the first run" {
	sensors "3,CPU2,Processor,Critical,N/A,N/A,'IERR' 'Processor disabled'"
	expect fail 'ipmi {}' IERR
	sensors "3,CATERR,Processor,Critical,N/A,N/A,'State Asserted'"
	expect fail 'ipmi {}' CATERR
}

@test "too few fans or supplies fail from boot on, unless a power feed is lost" {
	local too_few="Critical,N/A,N/A,'Non-redundant:Insufficient Resources'"
	sensors "3,Fan Redundancy,Fan,$too_few"
	expect fail 'ipmi {}' 'Fan Redundancy: Non-redundant:Insufficient Resources'
	sensors "3,Fan Redundancy,Fan,Critical,N/A,N/A,'Non-redundant:Sufficient Resources from Insufficient Resources'"
	expect ok 'ipmi {}'
	sensors "3,PS Redundancy,Power Supply,$too_few" \
		"4,PS2,Power Supply,Critical,N/A,N/A,'Power Supply input lost (AC/DC)'"
	expect warn 'ipmi {}'
}

@test "a diskless node stays out for a fan that has stopped" {
	diskless_start
	sensors "3,FAN1,Fan,Nominal,5000.00,RPM,'OK'"
	expect_run ok "$IPMI"
	sensors "3,FAN1,Fan,Critical,0.00,RPM,$CRITICAL_LOW"
	expect_run fail "$IPMI"
	stays_out_over_reboot "$IPMI" 'working fans and modules: found 0, had 1'
}

@test "a diskless node does not miss a stopped fan that is now ignored" {
	diskless_start
	sensors "3,FAN1,Fan,Nominal,5000.00,RPM,'OK'"
	expect_run ok "$IPMI"
	sensors "3,FAN1,Fan,Critical,0.00,RPM,$CRITICAL_LOW"
	expect_run fail "$IPMI"
	config 'ipmi { timeout = 30s  ignore = FAN1 }' 'timeout = 30s'
	diskless_reboot
	assert_vnode n1 free
}
