#!/usr/bin/env bats
# The raid and nvme checks, in states that hardware_guest.bats cannot bring about.

load lib/common
load lib/expect
load lib/diskless
load lib/inventory
load lib/pci

# files FOLDER FILE=VALUE...
files() {
	local setting
	for setting in "${@:2}"; do write_file "$T/fake$1/${setting%%=*}" "${setting#*=}"; done
}

mirror() {
	files "/sys/block/$1/md" array_state=clean metadata_version=1.2 sync_action=idle degraded=0 \
		dev-sd{a,b}/state=in_sync "${@:2}"
}

# drive NUMBER [FILE=VALUE...]: with the SMART log that tests/rigs/smart.c finds in its device.
drive() {
	files "/sys/class/nvme/nvme$1" transport=pcie "address=0000:0$1:00.0" state=live \
		"serial=S$1      " 'model=Fast 2TB   ' "${@:2}"
}

# smart NUMBER SPARE USED MEDIA_ERRORS [CRITICAL_WARNING]: the spare's threshold is 10%.
smart() {
	python3 -c 'import struct, sys
spare, used, errors, warning = map(int, sys.argv[1:])
sys.stdout.buffer.write(struct.pack("<BHBBB154xQ344x", warning, 310, spare, 10, used, errors))' "${@:2:3}" "${5:-0}" |
		fake_file "/dev/nvme$1"
}

with_drives() {
	fake_dir /sys/class/nvme
	drive 1
	smart 1 100 3 70
	on_node() {
		inside later "${after:-0}" env LD_PRELOAD="$NODEVET_BUILD/tests/rigs/smart.so" \
			ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0" "$@"
	}
}

@test "raid: a resync, a firmware container and an empty array are no fault" {
	fake_dir /sys/block
	expect fail 'raid {}' 'no such array'
	mirror md126 metadata_version=external:/md127/0 sync_action=resync array_state=read-auto
	files /sys/block md127/md/{array_state=inactive,metadata_version=external:imsm} \
		md0/md/array_state=clear sda/size=1
	expect ok 'raid {}' '1 array'
	assert_equal "$(suggested raid)" 'raid { count = 1 }'
	expect fail 'raid { count = 2 }' 'found 1, wanted 2'
	fake_dir /dev/md
	fake_file /dev/md126 ''
	ln -s /dev/md126 "$T/fake/dev/md/scratch"
	expect ok 'raid "/dev/md/scratch" {}'
	expect fail 'raid "/dev/md/other" {}' 'no such array'
}

@test "raid: inactive, broken, a spare that took over, and a recovery with nothing to recover to" {
	fake_dir /sys/block
	mirror md0
	mirror md1 array_state=inactive
	expect warn 'raid {}' 'md1 is inactive'
	expect fail 'raid md1 {}' 'md1 is inactive'
	mirror md1 array_state=broken
	expect fail 'raid {}' 'md1 is broken'
	mirror md1 dev-sdc/state=faulty,write_error
	expect warn 'raid {}' 'sdc failed, and a spare has taken over'
	mirror md1 degraded=1 sync_action=recover
	expect fail 'raid {}' 'md1 is degraded: sdc failed'
}

@test "raid: one failed read drains nothing" {
	fake_dir /sys/block
	mirror md0
	expect_run ok 'raid {}'
	mirror md0 degraded=
	expect_run unknown 'raid {}' 'cannot read the state of md0'
	inside nodevet-gate
}

@test "nvme: spare and wear" {
	with_drives
	smart 1 19 3 0
	expect warn 'nvme {}' 'nvme1 (serial S1): few spare blocks' '19% left'
	smart 1 9 3 0
	expect fail 'nvme {}' 'spare blocks are running out'
	smart 1 100 120 0
	expect warn 'nvme {}' worn '120% of its rated life'
	expect fail 'nvme { max_wear = 100% }' worn
}

@test "nvme: media errors count from the first run, and not against a new drive" {
	with_drives
	expect_run ok 'nvme {}'
	smart 1 100 3 71
	expect_run warn 'nvme {}' 'media errors' '1 in a day'
	smart 1 100 3 80
	expect_run fail 'nvme {}' '10 in a day, limit 9'
	drive 1 serial=NEW
	smart 1 100 0 500
	expect_run ok 'nvme {}'
}

@test "nvme: a reset drains nothing, a dead drive does, and a fabric's is left alone" {
	with_drives
	drive 2 transport=tcp state=connecting
	expect_run ok 'nvme {}' '1 drive'
	assert_equal "$(suggested nvme)" 'nvme { count = 1 }'
	drive 1 state=resetting
	expect_run unknown 'nvme {}' 'the controller is resetting'
	inside nodevet-gate
	drive 1 state=dead
	expect_run fail 'nvme {}' 'the controller is dead'
	expect fail 'nvme "Slow*" {}' 'no such drive'
	expect_refused 'nvme "/dev/nvme1n1" {}' 'name the controller'
}

@test "nvme: a drive that has another driver does not fail, and clear forgets one that was taken out" {
	with_drives
	fake_dir /sys/bus/pci/devices/0000:02:00.0
	drive 2
	smart 2 100 3 0
	expect_run ok 'nvme {}' '2 drives'
	rm -r "$T/fake/sys/class/nvme/nvme2"
	ln -s ../../drivers/vfio-pci "$T/fake/sys/bus/pci/devices/0000:02:00.0/driver"
	expect_run ok 'nvme { count = 2 }' '1 drive'
	rm "$T/fake/sys/bus/pci/devices/0000:02:00.0/driver"
	expect_run fail 'nvme {}' 'the drive at 0000:02:00.0 is gone'
	run on_node nodevet clear nvme
	expect_run ok 'nvme {}'
}

@test "nvme: a drive that is gone after a reboot fails, and one that has moved or has another driver does not" {
	with_drives
	pci_start
	drive 2
	smart 2 100 3 0
	expect_run ok 'nvme {}' '2 drives'
	drive 2 address=0000:07:00.0
	reboot_node
	expect_run ok 'nvme {}'
	rm -r "$T/fake/sys/class/nvme/nvme2"
	pci_card 07 144d:a808 0108 && pci_driver 0000:07:00.0 vfio-pci
	reboot_node
	expect_run ok 'nvme {}'
	drive 2 && rm "$PCI/0000:07:00.0"
	expect_run ok 'nvme {}' '2 drives'
	rm -r "$T/fake/sys/class/nvme/nvme2"
	reboot_node
	expect_run fail 'nvme {}' 'found 1, had 2'
	expect_run fail 'nvme {}' 'found 1, had 2'
	on_node nodevet clear nvme
	expect_run ok 'nvme {}'
}

@test "nvme: fewer drives of another model are a replacement, and not a loss" {
	with_drives
	drive 2
	smart 2 100 3 0
	expect_run ok 'nvme {}' '2 drives'
	rm -r "$T/fake/sys/class/nvme/nvme2"
	drive 1 'model=Fast 8TB'
	reboot_node
	expect_run ok 'nvme {}' '1 drive'
}

@test "nvme: a cloud's network volume may be detached" {
	with_drives
	drive 2 serial=vol0123456789abcdef0 'model=Amazon Elastic Block Store'
	smart 2 100 0 0
	expect_run ok 'nvme {}' '2 drives'
	assert_equal "$(suggested nvme)" 'nvme {}'
	rm -r "$T/fake/sys/class/nvme/nvme2"
	expect_run ok 'nvme {}' '1 drive'
	reboot_node
	expect_run ok 'nvme {}'
	expect_run fail 'nvme { count = 2 }'
}

@test "raid: a degraded array that vanishes, or one that does not start again, is not recovered" {
	fake_dir /sys/block
	mirror md0 && mirror md1 && mirror md2
	expect_run ok 'raid {}'
	rm -r fake/sys/block/md2
	expect_run ok 'raid {}' '2 arrays'
	mirror md1 array_state=inactive
	reboot_node
	expect_run fail 'raid {}' 'md1 is inactive'
	mirror md1 degraded=1
	expect_run fail 'raid {}' 'md1 is degraded'
	rm -r fake/sys/block/md1
	reboot_node
	expect_run fail 'raid {}' 'md1 had failed, and can no longer be read'
	mirror md127
	expect_run ok 'raid {}'
}

# members ARRAY DISK:WWID...: these and no others.
members() {
	local md=fake/sys/block/$1/md member
	rm -r "$md"/dev-*
	for member in "${@:2}"; do
		write_file "$md/dev-${member%:*}/state" in_sync
		write_file "$md/dev-${member%:*}/block/device/wwid" "${member#*:}"
	done
}

@test "raid: an array is known by its disks, whatever it and they are called after a reboot" {
	fake_dir /sys/block
	mirror md0 && members md0 sda:naa.1 sdb:naa.2
	mirror md1 && members md1 sdc:naa.3 sdd:naa.4
	expect_run ok 'raid {}'
	mv fake/sys/block/md{1,126}
	reboot_node
	expect_run ok 'raid {}'
	mv fake/sys/block/md{0,127}
	mirror md127 array_state=inactive uuid=00000000-0000-0000-0000-000000000000
	members md127 sdc:naa.2 && members md126 sda:naa.3 sdb:naa.4
	reboot_node
	expect_run fail 'raid {}' 'md127 is inactive'
	mirror md5 && members md5 sdx:naa.8 sdy:naa.9
	reboot_node
	expect_run fail 'raid {}' 'md127 is inactive'
	mirror md127 && members md127 sdc:naa.2 sdd:naa.5
	expect_run ok 'raid {}' '3 arrays'
}

@test "raid: a disk with an old superblock only warns, even under a stopped array's name" {
	fake_dir /sys/block
	mirror md0 && members md0 sda:naa.1 sdb:naa.2 sdc:naa.3
	mirror md127 && members md127 sdd:naa.4 sde:naa.5
	expect_run ok 'raid {}'
	members md0 sda:naa.1 sdb:naa.2
	mirror md126 array_state=inactive && members md126 sdc:naa.3
	mirror md127 array_state=inactive && members md127 sdd:naa.7
	reboot_node
	expect_run warn 'raid {}' 'md126 is inactive' 'md127 is inactive'
}

@test "raid: a degraded array that vanishes is missed though another takes its name" {
	fake_dir /sys/block
	mirror md126 && members md126 sda:naa.1 sdb:naa.2
	mirror md127 degraded=1 && members md127 sdc:naa.3
	expect_run fail 'raid {}' degraded
	rm -r fake/sys/block/md127
	mv fake/sys/block/md{126,127}
	reboot_node
	expect_run fail 'raid {}' 'md127 had failed'
}

# As reported in smartmontools/smartmontools issue 537.
@test "nvme: a drive that calls itself unreliable only because of its age warns" {
	with_drives
	smart 1 100 100 0 4
	expect warn 'nvme {}' worn
	expect fail 'nvme { max_wear = 99% }' worn
	local log
	for log in '100 99 0' '100 100 3' '15 100 0'; do
		# shellcheck disable=SC2086 # three arguments
		smart 1 $log 4
		expect fail 'nvme {}' 'reliability is degraded'
	done
}

# As state_show() in the kernel's drivers/md/md.c prints it.
@test "raid: a member with a new bad block has not failed" {
	fake_dir /sys/block
	mirror md0 dev-sda/state=faulty,in_sync,blocked
	expect ok 'raid {}'
}

@test "nvme: a diskless node stays out for a lost drive" {
	with_drives
	diskless_start
	drive 2
	smart 2 100 3 0
	expect_run ok 'nvme {}'
	rm -r "$T/fake/sys/class/nvme/nvme2"
	expect_run fail 'nvme {}'
	stays_out_over_reboot 'nvme {}' 'NVMe drives: found 1, had 2'
}

@test "raid: a diskless node stays out for a failed array that does not start again" {
	fake_dir /sys/block
	diskless_start
	mirror md0 && mirror md1 degraded=1
	expect_run fail 'raid {}'
	mirror md1 array_state=inactive
	stays_out_over_reboot 'raid {}' 'running arrays: found 1, had 2'
}

@test "nvme: a drive that appears after the first run is missed after a reboot" {
	with_drives
	expect_run ok 'nvme {}'
	drive 2
	smart 2 100 3 0
	run_all=1 expect_run ok 'nvme {}' '2 drives'
	rm -r "$T/fake/sys/class/nvme/nvme2"
	reboot_node
	expect_run fail 'nvme {}' 'found 1, had 2'
}

@test "nvme: a diskless node returns once its late drive is there" {
	with_drives
	diskless_start
	config 'nvme {}'
	pbs_set n1 offline comment 'nodevet: nvme: found 1; had 2 (+had NVMe drives=2)'
	stays_out_over_reboot 'nvme {}' 'NVMe drives: found 1, had 2'
	drive 2
	smart 2 100 3 0
	run_all=1 expect_run ok 'nvme {}'
	assert_vnode n1 free
}

@test "nvme: a count in the config replaces that of a diskless node's last boot" {
	with_drives
	diskless_start
	config 'nvme {}'
	pbs_set n1 offline comment 'nodevet: nvme: found 1; had 2 (+had NVMe drives=2)'
	diskless_reboot
	expect_run ok 'nvme { count = 1 }'
	assert_vnode n1 free
}

@test "raid: a diskless node may stop a healthy array while another has failed" {
	fake_dir /sys/block
	diskless_start
	mirror md0 && mirror md1 degraded=1
	expect_run fail 'raid {}'
	rm -r "$T/fake/sys/block/md0"
	expect_run fail 'raid {}'
	mirror md1
	expect_run ok 'raid {}'
	assert_vnode n1 free
}
