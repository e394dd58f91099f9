#!/usr/bin/env bats
# The slingshot check, on files as HewlettPackard/shs-cxi-driver prints them in cass_sysfs.c and
# cass_sbl.c. The names of the speeds are those of sbl_link_mode_str() in the base link driver.
# bats file_tags=needs:promtool

load lib/common
load lib/expect
load lib/diskless

setup() {
	common_setup
	export after=600
	fake_dir /sys/class/cxi
	CXI=$T/fake/sys/class/cxi
	healthy cxi0
	healthy cxi1
}

# nic NAME FILE=TEXT...
nic() {
	local pair
	for pair in "${@:2}"; do write_file "$CXI/$1/device/${pair%%=*}" "${pair#*=}"; done
}

healthy() {
	nic "$1" device=0x0501 port/link=up port/speed=BS_200G link_restarts/time_{0..9}=0 \
		properties/pcie_{corr,uncorr}_err=0 properties/current_esm_link_speed=Disabled
}

# flaps NAME SECONDS_AGO...
flaps() {
	local age slot=0
	for age in "${@:2}"; do nic "$1" "link_restarts/time_$((slot++))=$((EPOCHSECONDS - age))"; done
}

@test "healthy NICs pass, virtual functions do not count, and init pins the number" {
	nic cxi2 properties/link=0 physfn/device=0x0501
	expect ok 'slingshot {}' '2 links up'
	expect fail 'slingshot { count = 4 }' 'found 2 NICs, wanted 4'
	assert_equal "$(suggested slingshot)" 'slingshot { count = 2 }'
	expect_metrics 'slingshot {}' 'nodevet_slingshot_corrected_errors_total{'
	expect_refused 'slingshot hsn0 {}' cxi0
}

# create_sysfs_properties() gives a virtual function only `properties`, whose link is always 0.
# cxi_eth.c sets the carrier.
@test "a virtual machine's functions are judged by their carrier" {
	local name
	rm -r "$CXI"/cxi[01]
	for name in cxi0 cxi1; do
		nic $name device=0x0372 properties/link=0 properties/pcie_{corr,uncorr}_err=0
	done
	nic cxi0 net/hsn0/carrier=1
	expect_run ok 'slingshot {}' '2 virtual functions'
	nic cxi0 net/hsn0/carrier=0
	expect_run fail 'slingshot {}' 'cxi0: link is down'
	rm -r "$CXI/cxi0"
	expect_run fail 'slingshot {}' 'found 1 NIC, had 2'
}

@test "a link that is not up fails with one reason, once the node has booted" {
	nic cxi1 port/link=starting port/speed=NA
	expect fail 'slingshot {}' 'its state is starting'
	assert_summary 'cxi1: link is down'
	expect unknown 'slingshot { boot_grace = 1000w }'
	expect ok 'slingshot cxi0 {}'
	rm "$CXI/cxi1/device/port/link"
	expect unknown 'slingshot {}' 'cxi1: cannot read'
}

# sbl_media_type_sysfs_sprint() prints NA until a cable is plugged in.
@test "a NIC with no cable passes, unless it is asked for or no link is up" {
	nic cxi1 port/link=down port/{speed,media}=NA
	expect ok 'slingshot {}' '1 link up' 'cxi1 has no cable'
	assert_equal "$(suggested slingshot)" 'slingshot {}'
	expect fail 'slingshot { count = 2 }' 'cxi1: link is down'
	expect fail 'slingshot "cxi[01]" {}' 'cxi1: link is down'
	nic cxi0 port/link=down port/media=NA
	expect fail 'slingshot {}' 'cxi0: link is down'
}

@test "a link with a cable fails in the first run, and Slingshot 400's only warns" {
	nic cxi1 port/link=down port/speed=NA port/media=optical
	expect fail 'slingshot {}' 'cxi1: link is down'
	nic cxi1 net/hsn1/flags=0x1002
	expect ok 'slingshot {}' 'cxi1 is left down'
	nic cxi1 net/hsn1/flags=0x1003 port/{link,speed,media}='NOT IMPLEMENTED!!' properties/link=0
	expect warn 'slingshot {}' 'cxi1: link has never come up'
}

@test "a link that was once up fails after a reboot too, even if the NICs swap names" {
	healthy cxi2
	nic cxi0 port/link=down port/media=NA
	expect_run ok 'slingshot {}' '2 links up'
	nic cxi2 port/link=down port/media=NA
	rm "$NODEVET_RESULT"
	expect_run fail 'slingshot {}'
	assert_summary 'cxi2: link is down'
	nic cxi0 port/link=up
	expect_run ok 'slingshot {}' '2 links up'
	nic cxi1 port/link=down
	expect_run fail 'slingshot {}' 'cxi1: link is down'
}

@test "one link of four fails in the first run, unless it is left down or cleared" {
	healthy cxi2
	healthy cxi3
	nic cxi3 port/link=down port/media=NA net/hsn3/flags=0x1002
	expect ok 'slingshot {}' '3 links up'
	nic cxi3 net/hsn3/flags=0x1003
	expect_run fail 'slingshot {}' 'cxi3: link is down' 'other NICs of its model'
	on_node nodevet clear slingshot
	rm "$NODEVET_RESULT"
	expect_run ok 'slingshot {}' '3 links up'
}

@test "a NIC that has gone fails, also after a reboot, until it is cleared" {
	expect_run ok 'slingshot {}'
	rm -r "$CXI/cxi1" "$NODEVET_RESULT"
	expect_run fail 'slingshot {}' 'found 1 NIC, had 2'
	on_node nodevet clear slingshot
	expect_run ok 'slingshot {}'
	rm -r "$CXI/cxi0"
	expect fail 'slingshot {}' 'no NIC'
	run inside nodevet init
	refute_output_has 'slingshot {'
}

@test "a link that is slower than its twin or than before fails, and init does not accept it" {
	nic cxi1 port/speed=BJ_100G
	expect_run fail 'slingshot {}' 'cxi1: link at 100 Gb/s, wanted 200'
	assert_equal "$(suggested slingshot)" ''
	nic cxi0 port/speed=BJ_100G
	expect_run fail 'slingshot {}' 'cxi0: link at 100 Gb/s, wanted 200'
	expect_run ok 'slingshot { rate = 100 }'
	expect warn 'slingshot cxi0 {}' 'only 100 Gb/s'
}

@test "a NIC whose PCIe link has missed Extended Speed Mode fails" {
	nic cxi0 'properties/current_esm_link_speed=25.0 GT/s'
	expect fail 'slingshot {}' 'cxi1: PCIe link below the 25 GT/s'
	nic cxi1 'properties/current_esm_link_speed=25.0 GT/s'
	expect ok 'slingshot {}'
}

@test "Slingshot 400 is read from its own files, and is not compared with an older model" {
	nic cxi2 device=0x0371 properties/link=1 port/0/link/speed=ck400G
	expect ok 'slingshot {}' '3 links up'
	expect fail 'slingshot cxi2 { rate = 800 }' 'at 400 Gb/s'
	nic cxi2 port/{link,speed}='NOT IMPLEMENTED!!'
	expect_run ok 'slingshot {}'
	nic cxi2 properties/link=0
	expect fail 'slingshot {}' 'cxi2: link is down'
}

@test "flaps fail at HPE's limits, and old or cleared ones do not count" {
	flaps cxi1 60 {40000..40008}
	expect ok 'slingshot {}'
	flaps cxi1 60 120 180 240
	expect warn 'slingshot {}' 'cxi1: the link flaps'
	flaps cxi1 {5000..5009}
	expect fail 'slingshot {}' '0 restarts in an hour, 10 in ten hours'
	flaps cxi1 60 120 180 240 300 {40000..40004}
	expect_run fail 'slingshot {}' '5 restarts in an hour'
	on_node nodevet clear slingshot
	expect_run ok 'slingshot {}'
}

@test "new PCIe errors fail for an hour, and those from before the first run only warn" {
	nic cxi0 properties/pcie_uncorr_err=2 properties/pcie_corr_err=90000
	expect_run warn 'slingshot {}' 'cxi0: uncorrected PCIe errors earlier in this boot'
	nic cxi0 properties/pcie_uncorr_err=3
	expect_run fail 'slingshot {}' '1 in the last hour'
	after=3000 expect_run fail 'slingshot {}'
	nic cxi1 properties/pcie_corr_err=7000
	after=5000 expect_run fail 'slingshot {}'
	assert_summary 'cxi1: corrected PCIe errors'
}

@test "a diskless node stays out for a pulled cable or a lost NIC" {
	diskless_start
	expect_run ok 'slingshot {}'
	nic cxi1 port/link=down port/{speed,media}=NA
	expect_run fail 'slingshot {}'
	stays_out_over_reboot 'slingshot {}' 'Slingshot links: found 1, had 2'
	rm -r "$CXI/cxi1"
	stays_out_over_reboot 'slingshot {}' 'Slingshot NICs: found 1, had 2'
}

@test "a diskless node stays out for links that have all slowed" {
	diskless_start
	expect_run ok 'slingshot {}'
	nic cxi0 port/speed=BJ_100G
	nic cxi1 port/speed=BJ_100G
	expect_run fail 'slingshot {}'
	stays_out_over_reboot 'slingshot {}' 'Gb/s of Slingshot: found 200, had 400'
}
