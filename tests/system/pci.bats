#!/usr/bin/env bats
# The pci check, on sysfs trees. devices_guest.bats has AER under a real kernel.

load lib/common
load lib/expect
load lib/diskless
load lib/inventory
load lib/pci

HCA=0000:11:00.0
GPU=0000:12:00.0

setup() {
	common_setup
	pci_start
	pci_card 11 15b3:1021 0207
	pci_card 12 10de:2330 0302
}

# aer ADDRESS CORRECTED NONFATAL FATAL [UNSUPPORTED_REQUESTS]
aer() {
	printf '%s\n' "RxErr 0" "BadTLP $2" "TOTAL_ERR_COR $2" >"$PCI/$1/aer_dev_correctable"
	printf '%s\n' "UnsupReq ${5:-0}" "TOTAL_ERR_NONFATAL $3" >"$PCI/$1/aer_dev_nonfatal"
	printf '%s\n' "SDES $4" "TOTAL_ERR_FATAL $4" >"$PCI/$1/aer_dev_fatal"
}

@test "devices are counted by id, address or pattern, as lspci spells them" {
	pci_card 13 10de:2330 0302
	expect ok 'pci {}' '6 devices'
	expect ok 'pci "10DE:2330" { count = 2 }'
	expect ok 'pci "15b3:*" { count = 1 }'
	expect ok 'pci "11:00.0" {}' '1 device'
	expect ok 'pci "0000:1[12]:00.0" { count = 2 }'
	expect fail 'pci "10de:2330" { count = 8 }' 'found 2, wanted 8' "$GPU"
	expect fail 'pci "10de:2331" {}' 'no such device'
	expect_refused 'pci "0x10de:0x2330" {}' 'neither an id (10de:2330) nor an address'
	expect_refused 'pci "10de:2330|10de:2331" {}' 'by itself'
	expect_refused 'pci { ignore_links = eth0 }' ignore_links
	expect_refused 'pci { count = 8 }' 'need a title'
	rm "$PCI"/*
	expect warn 'pci {}' 'no PCI bus'
}

@test "virtual functions are not counted, and have no link of their own" {
	pci_device 0000:11:00.2 15b3:101e 0207 0000:00:11.0
	ln -s "../$HCA" "$PCI/0000:11:00.2/physfn"
	pci_link 0000:11:00.2 max 16 32
	pci_link 0000:11:00.2 current 0 0
	expect ok 'pci "15b3:*" { count = 1 }'
	expect ok 'pci {}'
}

@test "an adapter's narrow or slow link fails, and missing files do not" {
	pci_link $HCA current 8 32
	expect fail 'pci {}' "$HCA (15b3:1021): link is x8, wanted x16"
	expect ok 'pci { ignore_links = "11:00.0" }'
	expect ok 'pci "15b3:1021" { width = 8 }'
	pci_link $HCA current 16 8
	expect fail 'pci "15b3:1021" {}' 'link is 8 GT/s, wanted 32 GT/s'
	expect fail 'pci "15b3:1021" { speed = 16 }' 'wanted 16 GT/s'
	rm "$PCI/$HCA"/*_link_*
	expect ok 'pci "15b3:1021" {}'
	expect warn 'pci "15b3:1021" { width = 16 }' 'does not show its link'
}

@test "a x16 card in a x8 slot, a slow card in a fast slot and an idle GPU are no faults" {
	pci_link 0000:00:11.0 max 8 16
	pci_link $HCA current 8 16
	pci_link $GPU current 16 2
	pci_card 13 144d:a808 0108
	pci_link 0000:13:00.0 max 4 8
	pci_link 0000:13:00.0 current 4 8
	expect ok 'pci {}'
	expect fail 'pci "15b3:1021" { width = 16 }' 'link is x8, wanted x16'
	pci_link $GPU current 4 2
	expect fail 'pci {}' "$GPU (10de:2330): link is x4, wanted x16"
	write_file "$PCI/$GPU/power/runtime_status" suspended
	expect ok 'pci {}'
}

@test "a switch's uplink is judged, and its empty or half-used ports are not" {
	pci_card 13 10b5:9797 0604
	pci_device 0000:14:04.0 10b5:9797 0604 0000:13:00.0
	pci_device 0000:15:00.0 144d:a808 0108 0000:14:04.0
	pci_link 0000:14:04.0 max 16 32 && pci_link 0000:14:04.0 current 4 16
	pci_link 0000:15:00.0 max 4 16 && pci_link 0000:15:00.0 current 4 16
	expect ok 'pci {}'
	pci_link 0000:15:00.0 current 2 16
	pci_link 0000:13:00.0 current 8 32
	expect fail 'pci {}' '0000:13:00.0 (10b5:9797): link is x8' '0000:15:00.0 (144d:a808): link is x2'
}

@test "a small chip with fewer lanes than it has only warns, unless it is named" {
	pci_card 13 14e4:165f 0200 2
	pci_link 0000:13:00.0 current 1 32
	expect warn 'pci {}' 'link is x1, wanted x2'
	expect fail 'pci "14e4:165f" {}'
}

@test "a device whose registers read as all ones has fallen off the bus, unless it is asleep" {
	pci_link $GPU current 63 0
	expect fail 'pci {}' "$GPU (10de:2330): fallen off the bus"
	write_file "$PCI/$GPU/power/runtime_status" suspended
	expect ok 'pci {}'
}

@test "errors from before the first run are not a rate, and new ones age out" {
	aer $HCA 900000 7 0
	expect_run ok 'pci {}'
	aer $HCA 900601 9 0 2
	expect_run warn 'pci {}' "$HCA (15b3:1021): corrected PCIe errors" '601 in the last hour'
	aer $HCA 906001 9 0 2
	expect_run fail 'pci {}' 'corrected PCIe errors'
	expect ok 'pci { aer = false }'
	after=4000 expect_run ok 'pci {}'
	aer $HCA 906001 10 0 2
	after=4000 expect_run fail 'pci {}' 'uncorrected PCIe errors'
}

@test "a new fatal error latches, also on the port above a named device" {
	aer 0000:00:11.0 0 0 1
	expect_run warn 'pci "15b3:1021" {}' 'earlier in this boot'
	aer 0000:00:11.0 0 0 2
	expect_run fail 'pci "15b3:1021" {}' '0000:00:11.0 (8086:2030): fatal PCIe error'
	after=90000 expect_run fail 'pci "15b3:1021" {}' 'fatal PCIe error'
	run inside nodevet clear pci
	expect_run warn 'pci "15b3:1021" {}'
}

@test "init counts the cards that jobs need, and takes a reduced link as known good" {
	pci_card 13 10de:2330 0302
	pci_card 14 1a03:2000 0300 1
	pci_link $HCA current 8 32
	local sections
	sections=$(suggested pci)
	assert_contains "$sections" "pci { ignore_links = {\"$HCA\"} }"
	assert_contains "$sections" 'pci "10de:2330" { count = 2'
	[[ $sections != *1a03* ]]
	config "$sections"
	run inside nodevet check
	assert_status 0
}

@test "a failing device that stops showing its link, or leaves the bus, has not recovered" {
	pci_link $HCA current 8 32
	expect_run fail 'pci {}' 'link is x8'
	rm "$PCI/$HCA"/current_link_*
	expect_run fail 'pci {}' "$HCA had failed, and can no longer be read"
	mv "$PCI/$HCA" hidden
	reboot_node
	expect_run fail 'pci {}' "$HCA had failed"
	mv hidden "$PCI/$HCA"
	pci_link $HCA current 16 32
	expect_run ok 'pci {}'
	rm "$PCI/$HCA"
	expect_run ok 'pci {}'
}

@test "error counts that cannot be read are no pass" {
	aer $HCA 0 0 0
	: >"$PCI/$HCA/aer_dev_nonfatal"
	expect unknown 'pci {}' 'cannot read its PCIe errors'
}

@test "a ! in ignore_links makes an exception, and does not ignore every link" {
	pci_link $HCA current 8 32
	expect fail 'pci { ignore_links = {"!15b3:*", "!10de:*"} }' 'link is x8'
	expect fail 'pci { ignore_links = "!11:00.0" }' 'link is x8'
	expect ok 'pci { ignore_links = "!10de:*" }'
}

@test "a failing card that is healthy in another slot after a reboot has recovered" {
	pci_link $HCA current 8 32
	expect_run fail 'pci {}' 'link is x8'
	rm "$PCI/$HCA" "$PCI/0000:00:11.0"
	reboot_node
	expect_run fail 'pci {}' "$HCA had failed"
	pci_card 13 15b3:1021 0207
	expect_run fail 'pci {}' "$HCA had failed"
	reboot_node
	expect_run ok 'pci {}'
	expect_run ok 'pci {}'
}

@test "a diskless node stays out for a failed device that is gone, and counts none once it is well" {
	diskless_start
	pci_link $HCA current 8 32
	expect_run fail 'pci {}'
	mv "$PCI/$HCA" hidden
	stays_out_over_reboot 'pci {}' 'PCI devices: found 3, had 4'
	mv hidden "$PCI/$HCA"
	pci_link $HCA current 16 32
	expect_run ok 'pci {}'
	rm "$PCI/$HCA"
	expect_run ok 'pci {}'
}
