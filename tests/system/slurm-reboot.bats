#!/usr/bin/env bats
# The gate around reboots, and slurmd's run of it at start-up, which comes before registration.
# bats file_tags=slow, needs:slurm

load lib/common
load lib/slurm-node

# The node is healthy, and the gate has made up its mind, which it puts off early in a boot.
gate_is_settled() {
	on n1 test -d /run/nodevet/settled/n1
}

@test "a pending reboot survives a drain and a recovery" {
	healthy_node "${CALLOUTS[@]}"
	job=$(job_start n1)
	on head scontrol reboot n1
	sicken
	wait_until node_is n1 allocated+drain+reboot_requested "$FAULT"
	heal
	gate_has_looked
	node_is n1 allocated+drain+reboot_requested "$FAULT"

	on head scancel "$job"
	wait_until reboot_asked n1
	sync_now # from 23.11, there are no callouts in this state
	node_is n1 '*reboot_issued*'
	node_reboot n1 "${MOUNT_DATA[@]}"
	wait_until node_is n1 idle none
}

@test "a pending reboot ASAP keeps its own drain" {
	healthy_node "${CALLOUTS[@]}"
	job_start n1
	on head scontrol reboot ASAP n1
	sicken
	gate_has_looked
	heal
	gate_has_looked
	node_is n1 allocated+drain+reboot_requested 'Reboot ASAP'
}

@test "the start-up run drains a sick node that has no result yet" {
	cluster_prepare 1 "${ONLY_AT_START[@]}"
	checks 'mount "/run/data" {}'
	slurmd_start n1
	wait_until node_is n1 idle+drain "$FAULT"
}

@test "the start-up run leaves a healthy node that has no result yet in service" {
	cluster_prepare 1 "${ONLY_AT_START[@]}"
	checks 'mount "/run/data" {}'
	mount_data
	slurmd_start n1
	wait_until gate_has_ended n1
	node_is n1 idle none
	not grep 'drained n1' "$T/n1/syslog"
}

@test "a node that comes back sick from a reboot ASAP is drained, though registering wipes that" {
	# slurmd registers when this ends. Let the first drain win that race, so that it is wiped.
	write_script "$T/callout" "$GATE || until grep -q 'drained n1' $T/n1/syslog; do sleep 0.1; done"
	healthy_node "${ONLY_AT_START[@]}" "HealthCheckProgram=$T/callout"
	on head scontrol reboot ASAP n1
	wait_until reboot_asked n1
	node_reboot n1 nodevet run
	wait_until gate_has_ended n1
	node_is n1 idle+drain "$FAULT"
	assert_equal "$(grep -c 'drained n1' "$T/n1/syslog")" 2
}

@test "drain, upgrade, reboot by hand: the node returns by itself" {
	healthy_node "${CALLOUTS[@]}"
	checks 'version "kernel" { require = ">= 3" }' 'scheduler { type = slurm }'
	on n1 setarch --uname-2.6 nodevet run
	node_is n1 idle+drain 'nodevet: version kernel: *2.6.*'
	node_reboot n1 nodevet run --boot
	wait_until node_is n1 idle none
	logged 'released n1'
}

@test "after any other fault, a node that rebooted unexpectedly waits for an admin" {
	local state=down+drain
	! slurm_is_at_least 23.11 || state=idle+drain
	drained_node "${CALLOUTS[@]}"
	node_reboot n1 "${MOUNT_DATA[@]}"
	wait_until gate_is_settled
	node_is n1 "$state" 'nodevet: *'

	checks 'mount "/run/data" {}' 'scheduler { type = none  resume_down = always }'
	on n1 nodevet run
	wait_until node_is n1 idle none
}

@test "a hold outlives a diskless reboot, until nodevet release" {
	healthy_node "${CALLOUTS[@]}" ReturnToService=2
	on n1 nodevet hold 'ticket 42'
	wait_until node_is n1 idle+drain 'nodevet-hold: ticket 42'

	node_power_off n1
	rm -r "$T/n1/disk"
	node_reboot n1 "${MOUNT_DATA[@]}"
	wait_until gate_is_settled
	node_is n1 idle+drain 'nodevet-hold: ticket 42'

	sicken
	gate_has_looked
	node_is n1 idle+drain 'nodevet-hold: ticket 42'
	heal
	on n1 nodevet release
	wait_until node_is n1 idle none
}

@test "a hold outlives a reboot ASAP that wipes the drain, on a node with a disk" {
	healthy_node "${CALLOUTS[@]}"
	on n1 nodevet hold 'ticket 42'
	wait_until node_is n1 idle+drain 'nodevet-hold: ticket 42'
	on head scontrol reboot ASAP n1
	wait_until reboot_asked n1
	node_reboot n1 "${MOUNT_DATA[@]}"
	gate_has_looked
	wait_until node_is n1 idle+drain 'nodevet-hold: ticket 42*'
}

@test "by default, run --boot gives a failure up well within the 2 minutes of boot_wait" {
	config "file $T/never {}"
	timeout 100 nodevet run --boot
	run -2 nodevet-gate
}

@test "a diskless node that was drained for a dead link stays out after a reboot, until it is up" {
	local nic
	for nic in cxi0 cxi1; do
		write_file "$T/cxi/$nic/device/device" 0x0501
		write_file "$T/cxi/$nic/device/port/link" up
		write_file "$T/cxi/$nic/device/port/media" NA
	done
	write_script boot 'mount -n -t tmpfs -o mode=755 disk /var/lib/nodevet' \
		"$RIGS/graft $T/cxi /sys/class/cxi" 'nodevet run'
	cluster_prepare 1 "${CALLOUTS[@]}" ReturnToService=2
	checks 'slingshot { boot_grace = 0 }'
	on n1 "$T/boot"
	slurmd_spawn n1
	wait_until node_is n1 idle none
	echo down >"$T/cxi/cxi1/device/port/link"
	on n1 nodevet run
	wait_until node_is n1 idle+drain 'nodevet: slingshot: cxi1: link is down (+had Slingshot NICs=2; Slingshot links=2)'

	on head scontrol reboot n1
	wait_until reboot_asked n1
	node_reboot n1 "$T/boot"
	gate_has_looked
	node_is n1 idle+drain 'nodevet: slingshot: *'
	on n1 nodevet run
	wait_until node_is n1 idle+drain 'nodevet: slingshot: Slingshot links: found 1; had 2 before the reboot *'
	echo up >"$T/cxi/cxi1/device/port/link"
	on n1 nodevet run
	wait_until node_is n1 idle none
}
