#!/usr/bin/env bats
# The edac check, on sysfs trees. hardware_guest.bats has poisoned pages under a real kernel.
# bats file_tags=needs:promtool

load lib/common
load lib/expect
load lib/diskless
load lib/inventory

setup() {
	common_setup
	fake_dir /sys/devices/system/edac/mc
	fake_file /proc/meminfo 'MemTotal: 1048576 kB' 'MemAvailable: 900000 kB' 'HardwareCorrupted:     0 kB'
	MC=$T/fake/sys/devices/system/edac/mc
	local file
	for file in mc{0,1}/{{ce,ue}{,_noinfo}_count,dimm{0,1}/dimm_{ce,ue}_count}; do
		write_file "$MC/$file" 0
	done
	for file in mc{0,1}/dimm{0,1}; do
		write_file "$MC/$file/dimm_label" "CPU_SrcID#${file:2:1}_MC#0_Chan#${file: -1}_DIMM#0"
	done
	mkdir "$MC/power"
}

# errors CONTROLLER DIMM|none ce|ue COUNT: count that many more, as the kernel would.
errors() {
	local file own=$2/dimm_$3_count
	[[ $2 != none ]] || own=$3_noinfo_count
	for file in "$MC/$1/$3_count" "$MC/$1/$own"; do
		write_file "$file" $(($(<"$file") + $4))
	done
}

@test "corrected errors are a rate for each DIMM, without mcelog" {
	errors mc0 dimm0 ce 50000
	expect_run ok 'edac {}' '2 memory controllers'
	errors mc0 dimm0 ce 100
	errors mc0 dimm1 ce 100
	expect_run ok 'edac {}'
	errors mc1 dimm1 ce 101
	expect_run warn 'edac {}' 'CPU_SrcID#1_MC#0_Chan#1_DIMM#0: corrected memory errors'
	errors mc1 dimm1 ce 900
	expect_run fail 'edac {}' 'Chan#1_DIMM#0: corrected' '1001 in 1d, limit 1000'
	after=80000 expect_run fail 'edac {}'
	after=90000 expect_run ok 'edac {}'
	errors mc0 none ce 2000
	after=90000 expect_run fail 'edac {}' 'mc0, DIMM unknown: corrected'
	after=90000 run on_node nodevet clear edac
	after=90000 expect_run ok 'edac {}'
}

@test "an uncorrected error since boot names its DIMM, and latches until it is cleared" {
	errors mc1 dimm0 ue 1
	expect fail 'edac {}' 'CPU_SrcID#1_MC#0_Chan#0_DIMM#0: uncorrected memory error'
	expect_run fail 'edac {}' uncorrected
	after=200000 expect_run fail 'edac {}' 'Chan#0_DIMM#0: uncorrected'
	after=200000 run on_node nodevet clear edac
	after=200000 expect_run warn 'edac {}' 'earlier in this boot'
	errors mc0 none ue 1
	after=200000 expect_run fail 'edac {}' 'mc0, DIMM unknown: uncorrected'
}

@test "one failed read drains nothing, and makes no old error new" {
	errors mc0 dimm0 ce 50000
	expect_run ok 'edac {}'
	write_file "$MC/mc0/dimm0/dimm_ce_count" ''
	expect_run unknown 'edac {}' 'cannot read the error counts of mc0'
	inside nodevet-gate
	write_file "$MC/mc0/dimm0/dimm_ce_count" 50000
	expect_run ok 'edac {}'
}

@test "init suggests it only where there is a controller, and promtool passes its metrics" {
	assert_equal "$(suggested edac)" 'edac {}'
	config 'edac {}'
	run -0 inside nodevet check --format prometheus
	assert_output_has 'nodevet_edac_corrected_errors_total{check="edac",item="mc1"} 0' nodevet_edac_poisoned_bytes
	promtool check metrics <<<"$output"
	rm -r "$MC"/mc?
	assert_equal "$(suggested edac)" ''
	expect warn 'edac {}' 'no EDAC driver'
}

@test "unloading the driver ends no fault" {
	expect_run ok 'edac {}'
	errors mc1 dimm1 ce 5000
	expect_run fail 'edac {}' corrected
	rm -r "$MC"/mc?
	expect_run fail 'edac {}' 'mc1 had failed, and can no longer be read'
	inside nodevet clear edac
	expect_run warn 'edac {}' 'no EDAC driver'
}

@test "a reset of the kernel's counters is no recovery" {
	expect_run ok 'edac {}'
	errors mc0 dimm0 ce 2000
	expect_run fail 'edac {}'
	errors mc0 dimm0 ce -2000
	after=60 expect_run fail 'edac {}' '2000 in 1d'
	after=120 expect_run fail 'edac {}' '2000 in 1d'
	after=90000 expect_run ok 'edac {}'
}

@test "a diskless node stays out for a failed controller that is gone" {
	diskless_start
	expect_run ok 'edac {}'
	errors mc1 dimm1 ce 5000
	expect_run fail 'edac {}'
	rm -r "$MC/mc1"
	stays_out_over_reboot 'edac {}' 'memory controllers: found 1, had 2'
}
