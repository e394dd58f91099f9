#!/usr/bin/env bats
# The gpu check, on the stand-ins of lib/gpu.bash. The other gpu_*.bats files have its links, its
# timers and the vendors' rules. devices_guest.bats has an Xid under a real kernel.
# bats file_tags=needs:promtool

load lib/common
load lib/expect
load lib/diskless
load lib/pci
load lib/gpu

setup() {
	common_setup
	gpu_start
}

@test "the recorded H100 passes as it was found, and so does what init makes of it" {
	cp "$RIGS/nvml/h100.txt" "$NVML_READINGS"
	pci_device 0000:00:06.0 10de:2330 0302
	expect ok 'gpu {}' '1 x NVIDIA H100 80GB HBM3, driver 580.178.04'
	assert_equal "$(json '.checks[0].measurements[] | select(.name == "temperature_celsius").value')" 39
	assert_equal "$(suggested gpu)" 'gpu { count = 1 ecc = true }'
	expect ok "$(suggested gpu)"
}

@test "GPUs are counted, against the config, the bus and earlier runs" {
	nvidia 8
	expect_run ok 'gpu { count = 8 }' '8 x NVIDIA'
	reads '* Count 0 7'
	expect_run fail 'gpu {}' 'GPU 0000:17:00.0: on the bus, but its driver does not have it'
	rm "$PCI/0000:17:00.0"
	expect_run fail 'gpu { count = 8 }' 'found 7, wanted 8'
	expect_run fail 'gpu {}' 'found 7, had 8'
	on_node nodevet clear gpu
	expect_run ok 'gpu {}'
}

@test "run --boot does not wait for a GPU that is not on the bus" {
	nvidia 2
	config 'boot_wait = 1h' 'gpu { count = 3 }'
	on_node timeout 60 nodevet run --boot
	run -2 on_node nodevet-gate
}

@test "run --boot waits for the driver of GPUs that are all on the bus" {
	nvidia 2
	reads '* Init 9'
	config 'boot_wait = 1h' 'gpu { count = 2 }'
	run -124 on_node timeout 1 nodevet run --boot
}

@test "a GPU kept for a virtual machine, and the console's graphics, are not missed" {
	nvidia 1
	pci_card 11 10de:2330 0302 && pci_driver 0000:11:00.0 vfio-pci
	pci_card 12 10de:128b 0300
	pci_card 13 1002:515e 0300
	pci_card 14 10de:22a3 0680
	expect ok 'gpu { count = 1 }'
}

@test "no GPU, no library and no driver are told apart" {
	reads '* Init 9'
	expect fail 'gpu {}' 'no GPU found'
	assert_equal "$(suggested gpu)" ''
	fault fail '* Init 9' 'the NVIDIA driver is not loaded'
	fault fail '* Init 18' 'driver and library are of different versions'
	fault fail '* Init 999' 'does not start: Unknown Error'
	mkdir broken && touch broken/libnvidia-ml.so.1
	LD_LIBRARY_PATH=$T/broken expect fail 'gpu {}' "cannot load NVIDIA's library"
}

@test "each fault that makes nvidia-smi exit with an error fails" {
	fault fail '1 Handle 15' 'GPU 1: fallen off the bus'
	refute_output_has 'its driver does not have it'
	fault fail '1 Handle 8' 'a power cable is not attached'
	fault fail '1 Handle 11' 'interrupts'
	fault fail '1 Handle 999' 'GPU 1: Unknown Error'
	fault fail '1 Temperature.0 15' "$SECOND: fallen off the bus"
	fault fail '0 ValidateInforom 14' "$FIRST: its infoROM is corrupted"
}

@test "a query that a model lacks is no fault, and one that fails is not a pass" {
	nvidia 1
	grep -E ' (Init|Count|Handle|PciInfo) ' "$NVML_READINGS" >few && mv few "$NVML_READINGS"
	expect ok 'gpu {}' '1 x NVIDIA GPU'
	fault unknown '1 RemappedRows 999' "$SECOND: nvmlDeviceGetRemappedRows: Unknown Error"
}

@test "one failed query is no lost NVLink, and does not turn ECC off" {
	nvidia 1
	reads '* NvLinkState.* 0 1'
	expect_run ok 'gpu { ecc = true }'
	reads '* NvLinkState.3 999' '* EccMode 999' '* TotalEccErrors.0 999'
	expect_run unknown 'gpu { ecc = true }' 'Unknown Error'
	nvidia 1
	reads '* NvLinkState.* 0 1' '* NvLinkState.3 0 0'
	expect_run fail 'gpu { ecc = true }' '17 of 18 NVLinks'
}

@test "memory faults say whether to reset or to replace" {
	fault fail '1 TotalEccErrors.1 0 2' "$SECOND: uncorrected ECC error; reset it"
	fault ok '1 RemappedRows 0 3 1 0 0'
	fault fail '1 RemappedRows 0 3 1 1 0' 'waits to be retired; reset it'
	fault fail '1 RemappedRows 0 3 8 0 1' 'could not be retired; replace it'
	fault fail '0 Field.230 0 1 1' "$FIRST: the driver asks for a reset"
	fault fail '0 Field.230 0 1 2' 'asks for a reboot'
	fault warn '0 Field.230 0 1 3'
	fault ok '* EccMode 0 0 0'
	reads '* TotalEccErrors.0 3' '* TotalEccErrors.1 3'
	expect ok 'gpu {}'
	expect fail 'gpu { ecc = true }' 'ECC is off'
}

@test "older models retire pages" {
	nvidia 1
	reads '* RemappedRows 3' '* Field.29 0 3 50' '* Field.30 0 3 10' '* Field.31 0 1 0'
	expect ok 'gpu {}'
	expect fail 'gpu { max_retired_pages = 10 }' 'too many retired pages' '60 pages, limit 10'
	reads '* Field.30 0 3 11'
	expect fail 'gpu {}' 'too many retired pages'
	reads '* Field.30 0 3 1' '* Field.31 0 1 1'
	expect fail 'gpu {}' 'waits to be retired'
}

@test "corrected errors are a rate" {
	nvidia 1
	reads '* TotalEccErrors.0 0 5000000000'
	expect_run ok 'gpu {}'
	reads '* TotalEccErrors.0 0 5001000001'
	expect_run fail 'gpu {}' 'many corrected ECC errors' '1000001 in the last hour'
	after=4300 expect_run ok 'gpu {}'
}

@test "a narrow PCIe link fails, unless the slot is narrow or cannot be seen" {
	nvidia 2
	pci_link 0000:11:00.0 current 8 32
	fault fail '1 CurrPcieLinkWidth 0 8' "$SECOND: PCIe link is x8, wanted x16"
	pci_link 0000:00:11.0 max 8 32
	expect ok 'gpu {}'
	expect fail 'gpu { pcie_width = 16 }'
	rm "$PCI"/0000:00:11.0/max_link_*
	expect warn 'gpu {}' 'PCIe link is x8'
}

@test "an idle GPU may give up half of its lanes, but one that was narrow when busy stays failed" {
	local section
	nvidia 1
	reads '0 CurrPcieLinkWidth 0 8'
	for section in 'gpu {}' 'pci {}'; do
		pci_link 0000:10:00.0 current 8 2.5
		expect_run ok "$section"
		assert_equal "$(suggested pci | cut -d' ' -f1-2)" 'pci {}'
		pci_link 0000:10:00.0 current 8 32
		expect_run fail "$section" 'link is x8, wanted x16'
		pci_link 0000:10:00.0 current 8 2.5
		expect_run fail "$section" 'link is x8, wanted x16'
		pci_link 0000:10:00.0 current 16 32
		expect_run ok "$section"
		pci_link 0000:10:00.0 current 4 2.5
		expect_run fail "$section" 'link is x4, wanted x16'
	done
}

@test "unused NVLinks are no fault, and a lost one is" {
	nvidia 2
	reads '* NvLinkState.* 0 1' '* NvLinkState.16 0 0' '* NvLinkState.17 0 0' '* NvLinkRecoveries.* 0 4'
	expect_run ok 'gpu {}'
	assert_contains "$(suggested gpu)" 'nvlinks = 16'
	expect fail 'gpu { nvlinks = 18 }' '16 of 18 NVLinks active'
	reads '0 NvLinkRecoveries.3 0 5'
	expect_run warn 'gpu {}' "$FIRST: NVLink had to recover"
	reads '1 NvLinkState.3 0 0'
	expect_run fail 'gpu {}' "$SECOND: 15 of 16 NVLinks active"
	reads '1 NvLinkState.3 0 1'
	expect_run warn 'gpu {}'
	refute_output_has "$SECOND"
}

@test "NVLinks that train after boot, or that MIG turns off, drain nothing" {
	nvidia 1
	reads '* NvLinkState.* 0 0' '* GpuFabricInfo 0 2 0'
	expect_run unknown 'gpu { nvlinks = 18  boot_grace = 1000w }' 'still training'
	expect fail 'gpu {}' 'waiting for the NVLink fabric manager'
	reads '* GpuFabricInfo 0 3 10'
	expect fail 'gpu {}' 'could not join the NVLink fabric: Timeout'
	reads '* MigMode 0 1 1' '* Processes 4' '* TotalEccErrors.0 3' '* TotalEccErrors.1 3'
	expect_run ok 'gpu { nvlinks = 18  ecc = true }'
}

@test "a hardware slowdown warns and then fails; a power cap does neither" {
	fault ok '0 ThrottleReasons 0 0x24'
	reads '0 ThrottleReasons 0 0x48'
	expect_run warn 'gpu {}' "$FIRST: hardware slowdown: too hot"
	after=901 expect_run fail 'gpu {}' 'too hot'
	reads '0 ThrottleReasons 0 0'
	after=960 expect_run fail 'gpu {}' 'too hot'
	after=2300 expect_run ok 'gpu {}'
	reads '0 ThrottleReasons 0 0x88'
	after=2330 expect_run warn 'gpu {}' 'power supply'
}

@test "the driver is held to version rules" {
	nvidia 1
	expect ok 'gpu { driver = ">= 580.95" }'
	expect fail 'gpu { driver = {"550.*", "570.*"} }' 'driver is 580.178.04, wanted 550.* or 570.*'
}

@test "a Kubernetes pod's process on a GPU is no leftover" {
	local pid
	nvidia 1
	start python
	pid=$(inside pgrep -x python)
	reads "0 Processes 0 $pid"
	fake_file "/proc/$pid/cgroup" 0::/kubepods/besteffort/pod1f-2e/9a
	expect ok 'gpu { leftovers = fail }'
}

@test "a process on an idle node's GPU warns, or fails when it stays; a job's does not" {
	nvidia 1
	start python
	reads "0 Processes 0 $(inside pgrep -x python)"
	expect_run warn 'gpu { leftovers = fail }' 'in use, though no job runs' 'by python'
	later 60 fail 'gpu { leftovers = fail }'
	expect warn 'gpu {}'
	expect ok 'gpu { leftovers = ignore }'
	expect ok 'gpu { allow_processes = "py*" }'
	start_job nobody
	expect_run ok 'gpu { leftovers = fail }'
}

@test "a hung driver is a time-out" {
	nvidia 2
	expect_run ok 'gpu {}'
	reads '1 RemappedRows hang'
	expect_run warn 'gpu { timeout = 1s }' 'not responding'
	expect_run fail 'gpu { timeout = 1s }' 'not responding'
}

@test "a fatal Xid latches with its own words, even if the driver hangs" {
	nvidia 1
	expect_run ok 'gpu {}'
	reads '* Init hang'
	logs "NVRM: Xid (PCI:0000:10:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus."
	expect_run fail 'gpu {}'
	assert_equal "$(json .reason)" 'gpu: GPU 0000:10:00: Xid 79; fallen off the bus'
	expect_run fail 'gpu { timeout = 1s }' 'Xid 79'
	reads '* Init 0'
	after=90000 expect_run fail 'gpu {}' 'Xid 79'
	on_node nodevet clear gpu
	expect_run ok 'gpu {}'
}

@test "the line of a fatal Xid, which names a job, is kept from other users" {
	nvidia 1
	logs 'NVRM: Xid (PCI:0000:10:00): 48, pid=7, name=SECRET, An uncorrectable double bit error'
	expect_run fail 'gpu {}' 'Xid 48' SECRET
	assert_equal "$(as-user grep -rls SECRET "$NODEVET_RESULT" "$NODEVET_STATE_DIR")" ''
}

@test "lines that were overwritten unread may have held an Xid" {
	nvidia 1
	expect_run ok 'gpu {}'
	sequence=5000
	logs 'a.out[7]: segfault at 0'
	expect_run warn 'gpu {}' 'overwritten unread'
}

@test "old Xids and those of an application hold no node" {
	local xid
	nvidia 1
	after=9000
	logs 'NVRM: Xid (PCI:0000:10:00): 48, An uncorrectable double bit error' 8000
	expect ok 'gpu {}'
	expect fail 'gpu { xid_window = 3h }' 'Xid 48'
	# What the H100 logged when a kernel wrote to a bad address.
	for xid in 13 31 43 45; do
		logs "NVRM: Xid (PCI:0000:00:06): $xid, pid=924, name=k, channel 0x0000000a, intr 00000000. MMU Fault"
		expect_run ok 'gpu {}'
	done
	expect_refused 'gpu { fatal_xids = {79, 31} }' 'any job can cause Xid 31'
}

@test "other Xids warn for a time, and the lists can be changed" {
	nvidia 1
	logs 'NVRM: Xid (PCI:0000:10:00): 94, pid=7, name=a, Contained: SM (0x1). RST: No'
	expect fail 'gpu { fatal_xids = 94 }' 'Xid 94, contained memory error'
	expect ok 'gpu { ignore_xids = 94 }'
	expect ok 'gpu { xids = false }'
	expect_run warn 'gpu {}' 'Xid 94'
	expect_run warn 'gpu {}' 'Xid 94'
	after=8000 expect_run ok 'gpu {}'
}

@test "each form of the driver's lines is read, and a job's name is not taken for one" {
	nvidia 1
	logs 'NVRM: Xid (0000:10:00): 119, Timeout waiting for RPC from GSP0!'
	expect fail 'gpu {}' 'GPU 0000:10:00: Xid 119'
	logs 'NVRM: GPU 0000:10:00.0: GPU has fallen off the bus.'
	expect fail 'gpu {}' 'GPU 0000:10:00: Xid 79'
	logs 'NVRM: The NVIDIA GPU 0000:10:00.0\x0aNVRM: (PCI ID: 10de:2330) installed in this system has\x0aNVRM: fallen off the bus and is not responding to commands.'
	expect fail 'gpu {}' 'fallen off the bus'
	logs 'NVRM: Xid (PCI:0000:10:00): 149, pid=7, name=a, NETIR_LINK_EVT  Fatal   XC0 i0 Link 08'
	expect fail 'gpu {}' 'Xid 149, NVLink error'
	logs 'NVRM: Xid (PCI:0000:10:00): 145, pid=7, name=a Fatal XC0, RLW_REMAP Nonfatal XC0 i0 Link 02'
	expect warn 'gpu {}' 'Xid 145'
	logs 'NVRM: Xid (0): [79]: segfault at 0 ip 0000000000401000'
	expect ok 'gpu {}'
	logs 'NVRM: GPU 0: is new in a driver, and so is the file fallen off the bus'
	expect ok 'gpu {}'
	logs 'NVRM: Xid (PCI:0000:10:00): 13, pid=7, name=): 79, x, Graphics Exception'
	expect ok 'gpu {}'
}

@test "AMD's GPUs are counted, and must have their driver" {
	amd 10 && amd 11
	expect ok 'gpu { count = 2 }' '2 x AMD Instinct MI300X'
	assert_equal "$(suggested gpu)" 'gpu { count = 2 ecc = true }'
	pci_link 0000:10:00.0 current 8 32
	expect fail 'gpu {}' 'GPU 0000:10:00.0: PCIe link is x8, wanted x16'
	rm "$PCI/0000:11:00.0/driver"
	expect fail 'gpu {}' 'GPU 0000:11:00.0: on the bus, but its driver does not have it'
}

@test "AMD's RAS errors and bad pages fail" {
	local ras=$PCI/0000:10:00.0/ras
	amd 10
	write_file "$ras/gfx_err_count" 'ue: 1' 'ce: 0'
	expect fail 'gpu {}' 'uncorrected ECC error'
	rm "$ras/gfx_err_count"
	expect ok 'gpu {}'
	expect fail 'gpu { max_retired_pages = 0 }' 'too many retired pages'
	echo '0x00000002 : 0x00001000 : P' >>"$ras/gpu_vram_bad_pages"
	expect fail 'gpu {}' 'waits to be retired'
	echo '0x00000003 : 0x00001000 : F' >>"$ras/gpu_vram_bad_pages"
	expect fail 'gpu {}' 'could not be retired'
}

@test "an AMD GPU whose driver withholds its error counts is no pass, and old errors stay old" {
	local umc=$PCI/0000:10:00.0/ras/umc_err_count
	amd 10
	write_file "$umc" 'ue: 0' 'ce: 5000000'
	expect_run ok 'gpu { ecc = true }'
	write_file "$umc" 'Query currently inaccessible'
	expect_run unknown 'gpu { ecc = true }' 'error counts cannot be read'
	write_file "$umc" 'ue: 0' 'ce: 5000000'
	expect_run ok 'gpu { ecc = true }'
}

@test "its metrics follow Prometheus's conventions" {
	nvidia 2
	expect_metrics 'gpu {}' 'nodevet_gpu_temperature_celsius{check="gpu",item="0000:10:00.0"} 39'
}

cure_is() {
	assert_equal "$(json '.checks[0].facts.cure // "none"')" "$1"
}

@test "a reboot is named as the cure only if it cures all that has failed" {
	fault fail '0 Field.230 0 1 1' 'asks for a reset'
	cure_is reboot
	reads '1 RemappedRows 0 3 8 0 1'
	expect fail 'gpu {}'
	cure_is none

	nvidia 2
	logs 'NVRM: Xid (PCI:0000:10:00): 119, Timeout waiting for RPC from GSP!'
	expect_run fail 'gpu {}' 'Xid 119'
	expect_run fail 'gpu {}' 'Xid 119'
	cure_is reboot
	logs 'NVRM: Xid (PCI:0000:10:00): 64, Row Remapper Error'
	expect_run fail 'gpu {}'
	expect_run fail 'gpu {}'
	cure_is none
}

@test "on a diskless node, the reason for a fatal Xid says how many GPUs there were" {
	nvidia 1
	diskless_start
	expect_run ok 'gpu {}'
	logs "NVRM: Xid (PCI:0000:10:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus."
	expect_run fail 'gpu {}'
	expect_run fail 'gpu {}'
	assert_contains "$(json .reason)" 'fallen off the bus (+had GPUs=1'
}

@test "a diskless node counts its GPUs even if it was cleared before it could" {
	nvidia 1
	diskless_start
	logs "NVRM: Xid (PCI:0000:10:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus."
	expect_run fail 'gpu {}'
	on_node nodevet clear gpu
	run -1 on_node nodevet-sync --parts
	assert_output_has 'GPUs='
}
