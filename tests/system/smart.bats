#!/usr/bin/env bats
# The smart check. For a SATA disk, the real smartctl replays the disk's answers. For the others, the
# JSON has the keys and messages of smartmontools' scsiprint.cpp and os_linux.cpp.
# smart_cvmfs_guest.bats runs smartctl on a real kernel's disks.
# bats file_tags=needs:promtool, needs:smart

load lib/common
load lib/expect
load lib/diskless

SMART='smart { every = 0  timeout = 30s }'

setup() {
	local real
	common_setup
	real=$(command -v smartctl)
	fake_dir /sys/block
	fake_dir /usr/local/sbin
	fake_file /sys/class/dmi/id/product_name 'PowerEdge C6525'
	BLOCK=$T/fake/sys/block
	write_file scan '{"json_format_version": [1, 0]}'
	write_script "$T/fake/usr/local/sbin/smartctl" <<-END
		echo "\$*" >>$T/calls
		[ "\$1" != --scan ] || exec cat $T/scan
		for last; do :; done
		disk=$T/\${last##*/}
		[ ! -e "\$disk.json" ] || exec cat "\$disk.json"
		exec $real \$(echo "\$*" | sed 's/ -d sat//; s/ [^ ]*\$//') - <"\$disk"
	END
	sata sda passed S1
}

# sata NAME ARGUMENT...: the arguments are those of ata-dump. Flags of 3 mean "pre-failure".
sata() {
	write_file "$BLOCK/$1/device/vendor" 'ATA     '
	ata-dump "${@:2}" >"$1"
}

# scsi NAME JSON_MEMBERS
scsi() {
	write_file "$BLOCK/$1/device/vendor" SEAGATE
	write_file "$1.json" "{\"serial_number\": \"Z1\", $2}"
}

exception() {
	scsi sdb "\"smart_status\": {\"passed\": false, \"scsi\": {\"asc\": $(($1)), \"ascq\": $(($2)), \"ie_string\": \"$3\"}}"
}

@test "a disk that is merely old passes, and init suggests the check" {
	sata sda passed S1 5:3:98:10:24 9:2:1:0:90000 194:2:60:0:40 197:2:100:0:0
	expect ok 'smart {}' '1 disk'
	expect_metrics 'smart {}' 'nodevet_smart_replaced_sectors_total{check="smart",item="sda"} 24'
	assert_equal "$(suggested smart)" 'smart {}'
	expect fail 'smart sdb {}' 'no such disk'
	expect_refused 'smart "/dev/sda" {}' 'without /dev/'
	expect_as_user warn 'smart {}' 'needs root'
}

@test "a predicted failure fails, but wear, heat and unreadable sectors only warn" {
	sata sda failing S1 5:3:9:10:3000
	expect fail 'smart {}' Reallocated_Sector_Ct
	assert_summary 'sda (serial S1): SMART predicts a failure'
	sata sda failing S1
	expect fail 'smart {}'
	sata sda failing S1 177:3:1:5:9000
	expect warn 'smart {}' 'past its rated life'
	sata sda failing S1 177:3:1:5:9000 5:3:9:10:3000
	expect fail 'smart {}'
	sata sda passed S1 190:2:40:45:60 197:2:100:0:8
	expect warn 'smart {}' 'too hot' 'unreadable sectors' '8 pending'
}

@test "a SAS disk fails on a predicted failure, and not on a warning or its endurance limit" {
	scsi sdb '"smart_status": {"passed": true}, "scsi_grown_defect_list": 12'
	expect ok 'smart {}' '2 disks'
	exception 0x5d 0x10 'Hardware impending failure general hard drive failure'
	expect fail 'smart {}' 'sdb (serial Z1): SMART predicts' 'general hard drive failure'
	exception 0x5d 0x73 'Media impending failure endurance limit met'
	expect warn 'smart {}' 'past its rated life'
	exception 0x0b 0x01 'Warning - specified temperature exceeded'
	expect warn 'smart {}' 'too hot'
}

@test "many new bad sectors fail for a day, and a replacement's old ones do not" {
	sata sda passed S1 5:3:98:10:24
	expect_run ok "$SMART"
	sata sda passed S1 5:3:97:10:200
	expect_run fail "$SMART" 'new bad sectors' '176 in a day'
	sata sda passed S2 5:3:90:10:900
	expect_run ok "$SMART"
}

@test "a sleeping disk is not woken, and keeps its last answer" {
	sata sda asleep S1
	expect_run ok "$SMART" '1 disk'
	assert_contains "$(tail -n 1 calls)" '-n standby -i -H -A -d sat /dev/sda'
	sata sda failing S1
	expect_run fail "$SMART"
	sata sda asleep S1
	expect_run fail "$SMART" 'sda (serial S1): SMART predicts'
	rm calls
	write_file "$BLOCK/sda/device/power/runtime_status" suspended
	expect_run fail "$SMART"
	not grep sda calls
}

@test "smartctl does not run in every run" {
	config 'smart {}'
	inside nodevet run
	wait_until eval 'inside nodevet run && inside nodevet status'
	rm calls
	for _ in 1 2 3 4; do inside nodevet run; done
	# One hour may have ended meanwhile, but not two.
	touch calls
	(($(grep -c scan calls) <= 1))
	wait_until not inside pgrep -x nodevet
}

@test "a disk that goes silent, offline or away does not pass" {
	sata sdb passed S2
	expect_run ok "$SMART" '2 disks'
	: >sdb
	expect_run unknown "$SMART" 'sdb (serial S2): smartctl gets no health status'
	write_file "$BLOCK/sdb/device/state" offline
	expect_run fail "$SMART" 'taken it offline'
	rm -r "$BLOCK/sdb" "$NODEVET_RESULT"
	expect_run fail "$SMART" 'found 1 disk with SMART, had 2'
	inside nodevet clear smart
	expect_run ok "$SMART"
}

@test "virtual, USB and remote disks are left out, and the disks behind a MegaRAID are asked" {
	scsi sda '"smartctl": {"messages": [{"string": "Smartctl open device: /dev/sda failed: DELL or MegaRaid controller, please try adding '\''-d megaraid,N'\''"}]}'
	scsi sdb '"smart_support": {"available": false}, "smart_status": {"passed": true}'
	sata sdc failing U1
	write_file "$BLOCK/sdc/removable" 1
	sata sdd failing R1
	mkdir "$BLOCK/session1" && mv "$BLOCK/sdd" "$BLOCK/session1" && ln -s session1/sdd "$BLOCK/sdd"
	expect warn 'smart {}'
	assert_summary 'no disk has SMART'
	assert_equal "$(suggested smart)" ''

	write_file scan '{"devices": [{"name": "/dev/sda", "type": "scsi"}, {"name": "/dev/nvme0", "type": "nvme"},
		{"name": "/dev/bus/0", "type": "megaraid,4"}]}'
	write_file 0.json '{"serial_number": "M4", "smart_status": {"passed": false}}'
	expect fail 'smart {}' 'bus/0 megaraid,4 (serial M4): SMART predicts'
	grep -e '-d megaraid,4 /dev/bus/0$' calls
	not grep -e nvme -e '-d scsi' calls
}

@test "SMART that is off warns, and a smartctl without JSON is no pass" {
	sata sda off S1
	expect warn 'smart {}' 'sda: SMART is turned off'
	write_file scan '=======> UNRECOGNIZED OPTION: j'
	cp scan sda.json
	expect unknown 'smart {}' 'release 7.0 or later'
	rm sda.json
	sata sda failing S1
	expect fail 'smart {}' 'SMART predicts'
}

@test "a lifetime count of errors is not taken for wear" {
	scsi sdb '"smart_status": {"passed": false}, "ata_smart_attributes": {"table":
		[{"id": 187, "name": "Lifetime_UECC_Ct", "when_failed": "now", "flags": {"prefailure": true}}]}'
	expect fail 'smart {}' Lifetime_UECC_Ct
}

@test "a virtual disk that was asleep is not missed once it wakes" {
	scsi sdb '"smart_support": {"available": false}'
	write_file "$BLOCK/sdb/device/power/runtime_status" suspended
	expect_run ok "$SMART"
	write_file "$BLOCK/sdb/device/power/runtime_status" active
	expect_run ok "$SMART" '1 disk'
	rm "$NODEVET_RESULT"
	sata sda asleep S1
	expect_run ok "$SMART" '1 disk'
}

@test "a diskless node stays out for a lost disk" {
	diskless_start
	sata sdb passed S2
	expect_run ok "$SMART"
	rm -r "$BLOCK/sdb"
	expect_run fail "$SMART"
	stays_out_over_reboot "$SMART" 'disks with SMART: found 1, had 2'
}

@test "a diskless node does not miss a virtual disk that slept in its last boot" {
	diskless_start
	scsi sdb '"smart_support": {"available": false}'
	write_file "$BLOCK/sdb/device/power/runtime_status" suspended
	sata sda failing S1
	expect_run fail "$SMART"
	write_file "$BLOCK/sdb/device/power/runtime_status" active
	sata sda passed S2
	diskless_reboot
	assert_vnode n1 free
}

@test "a diskless node does not miss a disk that sleeps after its reboot" {
	diskless_start
	sata sdb failing S2
	expect_run fail "$SMART"
	sata sdb asleep S3
	diskless_reboot
	assert_vnode n1 free
}
