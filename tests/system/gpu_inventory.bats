#!/usr/bin/env bats
# The gpu check, when a GPU or a reading goes missing. NVML is the stand-in of gpu.bats.

load lib/common
load lib/expect
load lib/diskless
load lib/inventory
load lib/pci

GPU='gpu { xids = false  boot_grace = 0 }'

setup() {
	common_setup
	pci_start
	export LD_LIBRARY_PATH=$NODEVET_BUILD/tests/rigs/nvml NVML_READINGS=$T/readings
	sed 's/^0 /* /' "$RIGS/nvml/h100.txt" >readings
	answers '* Count 0 2' '0 PciInfo 0 0 0x10 0' '1 PciInfo 0 0 0x11 0' '* NvLinkState.* 0 1'
	pci_card 10 10de:2330 0302
	pci_card 11 10de:2330 0302
}

answers() {
	printf '%s\n' "$@" >>readings
}

@test "a GPU that is gone after a reboot fails until clear, and one that is passed through does not" {
	expect_run ok "$GPU"
	answers '* Count 0 1' '0 NvLinkState.* 0 0'
	pci_driver 0000:11:00.0 vfio-pci
	reboot_node
	expect_run ok "$GPU"
	rm "$PCI/0000:11:00.0"
	reboot_node
	expect_run fail "$GPU" 'found 1, had 2' 'nodevet clear gpu'
	inside nodevet clear gpu
	expect_run ok "$GPU"
}

@test "fewer GPUs of another model are a replacement, and not a loss" {
	expect_run ok "$GPU"
	answers '* Count 0 1'
	rm "$PCI/0000:11:00.0"
	echo 0x2901 >"$PCI/0000:10:00.0/device"
	reboot_node
	expect_run ok "$GPU"
}

@test "an NVLink that is down after a reboot is missed, unless its far end is under MIG" {
	expect_run ok "$GPU"
	answers '0 NvLinkState.3 0 0'
	reboot_node
	expect_run unknown 'gpu { xids = false  boot_grace = 1000w }' 'still training'
	expect_run fail "$GPU" '17 of 18 NVLinks' 'other GPUs of its model have 18'
	answers '1 NvLinkState.7 0 0'
	reboot_node
	expect_run fail "$GPU" '17 of 18 NVLinks' 'nodevet clear gpu'
	answers '1 MigMode 0 1 1'
	expect_run ok "$GPU"
}

@test "a GPU of another model is not held to the NVLinks of the one that it replaced" {
	expect_run ok "$GPU"
	answers '0 NvLinkState.3 0 0'
	echo 0x2331 >"$PCI/0000:10:00.0/device"
	reboot_node
	expect_run ok "$GPU"
}

lose_a_gpu() {
	answers '* Count 0 1'
	rm "$PCI/0000:11:00.0"
	reboot_node
}

@test "a clone with the same name and model does not miss the original's GPUs" {
	fake_file /sys/class/dmi/id/product_uuid 4c4c4544-0001
	expect_run ok "$GPU"
	lose_a_gpu
	expect_run fail "$GPU" 'found 1, had 2'
	fake_file /sys/class/dmi/id/product_uuid 4c4c4544-0002
	reboot_node
	expect_run ok "$GPU"
}

@test "a cloud's machine may be resized, but a server that has lost CPUs still misses its GPUs" {
	local model=/sys/class/dmi/id/product_name cpus=/sys/devices/system/cpu/present
	fake_file $cpus 0-95
	fake_file $model 'Virtual Machine'
	expect_run ok "$GPU"
	fake_file $model 'PowerEdge XE9680'
	reboot_node
	expect_run ok "$GPU"
	fake_file $cpus 0-47
	lose_a_gpu
	expect_run fail "$GPU" 'found 1, had 2'
	fake_file $model 'Virtual Machine'
	reboot_node
	expect_run ok "$GPU"
}

@test "a read-only /var/lib drains nothing, and is not tried in every run" {
	unset NODEVET_STATE_DIR
	inside mount -t tmpfs -o ro none /var/lib
	expect_run ok "$GPU"
	traced nodevet run
	not grep inventory- trace
	answers '* Count 0 1'
	rm "$PCI/0000:11:00.0"
	expect_run fail "$GPU" 'found 1, had 2'
}

@test "an AMD GPU's uncorrected error does not end when its file goes" {
	local ras=$PCI/0000:12:00.0/ras
	pci_card 12 1002:74a1 1200 && pci_driver 0000:12:00.0 amdgpu
	write_file "$ras/umc_err_count" 'ue: 1' 'ce: 0'
	write_file "$ras/gfx_err_count" 'ue: 0' 'ce: 0'
	expect_run fail "$GPU" 'uncorrected ECC error'
	rm "$ras/umc_err_count"
	expect_run fail "$GPU" 'uncorrected ECC error'
	write_file "$ras/umc_err_count" 'ue: 0' 'ce: 0'
	expect_run ok "$GPU"
}

@test "the name of a process that is left on a GPU is for root" {
	start SECRET
	answers "0 Processes 0 $(inside pgrep -x SECRET)"
	expect_run warn "$GPU" 'in use, though no job runs'
	assert_kept_from_users SECRET
}

@test "a diskless node stays out for a lost GPU, and for a link that both ends have lost" {
	diskless_start
	expect_run ok "$GPU"
	answers '0 NvLinkState.3 0 0' '1 NvLinkState.7 0 0'
	run_all=1 expect_run fail "$GPU"
	stays_out_over_reboot "$GPU" 'GPU links: found 34, had 36'
	answers '* Count 0 1'
	rm "$PCI/0000:11:00.0"
	stays_out_over_reboot "$GPU" 'GPUs: found 1, had 2'
}
