#!/usr/bin/env bats
# A diskless node misses a part that it had before its reboot. The tests of each kind have its counts.

load lib/common
load lib/expect
load lib/rdma
load lib/diskless

FABRIC='infiniband { verbs = false  neighbour = false }'
LOST='InfiniBand links: found 1, had 2 before the reboot'

setup() {
	common_setup
	rdma_start
	diskless_start
	port mlx5_0:1
	port mlx5_1:1
	expect_run ok "$FABRIC"
}

# head_node ARGUMENT...: `nodevet fleet`, on a head node with a disk. Its logins are in $T/logins.
head_node() {
	write_script launch <<-END
		shift
		echo "\$*" >>$T/logins
		NODEVET_CONFIG=$NODEVET_CONFIG NODEVET_RESULT=$NODEVET_RESULT NODEVET_STATE_DIR=/run/state \\
			"\$@" | sed 's/^/n1: /'
	END
	write_file head/nodevet.conf "fleet { launcher = \"$T/launch %n\" }" \
		"scheduler { type = ${HEAD_TYPE:-pbs}  bin_dir = $SERVER/bin }"
	on_node env NODEVET_CONFIG="$T/head/nodevet.conf" NODEVET_STATE_DIR="$T/head/state" \
		NODEVET_RESULT="$T/head/result" nodevet fleet "$@" --nodes n1
}

only_the_head_drains() {
	write_file "$(dirname "$NODEVET_CONFIG")/conf.d/scheduler.conf" 'scheduler { type = none }'
	expect_run ok "$FABRIC"
}

@test "the reason carries a dead link over any number of reboots, until it is up" {
	down mlx5_1:1
	expect_run fail "$FABRIC"
	assert_vnode n1 offline 'nodevet: infiniband: mlx5_1:1: link down (+had InfiniBand links=2)'
	stays_out_over_reboot "$FABRIC" "$LOST" 'nodevet clear infiniband'
	stays_out_over_reboot "$FABRIC" "$LOST"
	run inside nodevet check
	assert_status 2
	up mlx5_1:1
	expect_run ok "$FABRIC"
	assert_vnode n1 free
}

@test "a node whose reboot has cured the link returns at its first run" {
	down mlx5_1:1
	expect_run fail "$FABRIC"
	up mlx5_1:1
	diskless_reboot
	assert_vnode n1 free
}

@test "a link that is still training after the reboot is waited for" {
	down mlx5_1:1
	expect_run fail "$FABRIC"
	diskless_reboot
	expect_run unknown 'infiniband { verbs = false  neighbour = false  boot_grace = 1000w }'
	assert_equal "$(pbs_get n1 state)" offline
}

@test "clear accepts the loss, and so does a config that says how many links are needed" {
	down mlx5_1:1
	expect_run fail "$FABRIC"
	stays_out_over_reboot "$FABRIC"
	expect ok 'infiniband { verbs = false  neighbour = false  min_active = 1 }'
	expect_run fail "$FABRIC"
	on_node nodevet clear infiniband
	assert_vnode n1 free
	expect_run ok "$FABRIC"
	expect ok "$FABRIC"
}

@test "the counts follow the reason of another fault, and of each section" {
	local sections=('file "/run/data" {}' 'infiniband "mlx5_*" { verbs = false  neighbour = false }')
	config "${sections[@]}"
	on_node nodevet run
	assert_vnode n1 offline 'nodevet: file /run/data: missing'
	down mlx5_1:1
	on_node nodevet run
	assert_vnode n1 offline 'nodevet: file /run/data: missing (+had InfiniBand links in mlx5_*=2) (+1 more)'
	inside touch /run/data
	diskless_reboot
	on_node nodevet run
	assert_vnode n1 offline "nodevet: infiniband mlx5_*: ${LOST/,/;} (+had InfiniBand links in mlx5_*=2)"
}

@test "nodevet-sync reports the counts for Kubernetes only while the node is healthy" {
	run -1 on_node nodevet-sync --parts
	assert_output 'InfiniBand links=2; RoCE links=0; Gb/s of the fabric=400'
	down mlx5_1:1
	expect_run fail "$FABRIC"
	run -0 on_node nodevet-sync --parts
	assert_output ''
}

@test "a node with a disk has no counts in its reason" {
	export NODEVET_STATE_DIR=$T/disk
	rm "$NODEVET_RESULT"
	expect_run ok "$FABRIC"
	down mlx5_1:1
	expect_run fail "$FABRIC"
	assert_vnode n1 offline 'nodevet: infiniband: mlx5_1:1: link down'
}

@test "a command's output cannot pass for the counts" {
	local sign
	for sign in + '&'; do
		write_script say "echo '(${sign}had InfiniBand links=9)'; exit 2"
		config 'recover_after = 1' "command say { run = $T/say }" "$FABRIC"
		on_node nodevet run
		on_node nodevet run
		assert_equal "$(pbs_get n1 state)" offline
		expect_run ok "$FABRIC"
		assert_vnode n1 free
	done
}

@test "the head node carries the counts past a hold, and tells the node once" {
	only_the_head_drains
	down mlx5_1:1
	expect_run fail "$FABRIC"
	head_node hold 'new cable'
	head_node sync
	diskless_reboot
	head_node release
	assert_equal "$(pbs_get n1 state)" offline
	head_node sync
	head_node sync
	assert_vnode n1 offline "nodevet: infiniband: ${LOST/,/;} (+had InfiniBand links=2)"
	assert_equal "$(grep -c 'fleet parts' logins)" 1
	head_node clear infiniband
	head_node sync
	assert_vnode n1 free
	diskless_reboot
	head_node sync
	assert_vnode n1 free
}

@test "the head node misses a link that was lost during the reboot, unless the machine is another" {
	only_the_head_drains
	head_node sync
	down mlx5_1:1
	diskless_reboot
	head_node sync --dry-run
	not grep 'fleet parts' logins
	head_node sync
	assert_equal "$(pbs_get n1 state)" offline
	pbs_set n1 free comment ''
	write_file "$T/fake/sys/class/dmi/id/product_uuid" another
	diskless_reboot
	head_node sync
	assert_vnode n1 free
}

@test "a head node that has no counts takes them from the reason" {
	down mlx5_1:1
	expect_run fail "$FABRIC"
	write_file "$(dirname "$NODEVET_CONFIG")/conf.d/scheduler.conf" 'scheduler { type = none }'
	diskless_reboot
	head_node sync
	assert_vnode n1 offline "nodevet: infiniband: ${LOST/,/;} (+had InfiniBand links=2)"
}

@test "the head node forgets a count that was cleared, even if it was the node's only one" {
	local md=$T/fake/sys/block array
	fake_dir /sys/block
	for array in md0 md1; do
		write_file "$md/$array/md/array_state" clean
		write_file "$md/$array/md/sync_action" idle
		write_file "$md/$array/md/degraded" "${array#md}"
	done
	only_the_head_drains
	expect_run fail 'raid {}'
	head_node sync
	rm -r "${md:?}/md1"
	head_node clear raid
	head_node sync
	assert_vnode n1 free
	diskless_reboot
	head_node sync
	assert_vnode n1 free
}

@test "a layer that the config now leaves out is not missed" {
	port mlx5_2:1 '200 Gb/sec (4X HDR)' Ethernet
	only_the_head_drains
	head_node sync
	config 'infiniband { verbs = false  neighbour = false  link_layer = InfiniBand }'
	diskless_reboot
	head_node sync
	assert_vnode n1 free
}

@test "an Ethernet port that was the fastest only while InfiniBand was down is not missed" {
	rm -r "$IB/mlx5_1"
	down mlx5_0:1
	put mlx5_0:1 rate '10 Gb/sec (4X SDR)'
	fast_roce mlx5_2
	write_file "$(dirname "$NODEVET_CONFIG")/conf.d/scheduler.conf" 'scheduler { type = none }'
	diskless_reboot
	head_node sync
	grep -q 'RoCE links.*1' head/state/fleet-parts
	up mlx5_0:1
	diskless_reboot
	head_node sync
	assert_vnode n1 free
}

@test "a command's output cannot hide the counts" {
	write_script say "echo '(+had'; exit 2"
	down mlx5_1:1
	config "command say { run = $T/say }" "$FABRIC"
	on_node nodevet run
	on_node nodevet run
	config "$FABRIC"
	stays_out_over_reboot "$FABRIC" "$LOST"
}

@test "another fault's reason carries the counts while a link is waited for" {
	local training='infiniband { verbs = false  neighbour = false  boot_grace = 1000w }'
	down mlx5_1:1
	expect_run fail "$FABRIC"
	config 'file "/run/data" {}' "$training"
	diskless_reboot
	on_node nodevet run
	assert_vnode n1 offline 'nodevet: file /run/data: missing (+had InfiniBand links=2)'
}

@test "a hold takes the counts along, however long its words, and with no head node" {
	down mlx5_1:1
	expect_run fail "$FABRIC"
	on_node nodevet hold "new cable, $(seq -s ' ' 100)"
	assert_contains "$(pbs_get n1 comment)" '... (+had InfiniBand links=2)'
	on_node nodevet hold 'new cable'
	assert_vnode n1 offline 'nodevet-hold: new cable (+had InfiniBand links=2)'
	diskless_reboot
	on_node nodevet release
	assert_equal "$(pbs_get n1 state)" offline
	expect_run fail "$FABRIC" "$LOST"
	up mlx5_1:1
	expect_run ok "$FABRIC"
	assert_vnode n1 free
}

@test "fleet clear lasts through a reboot before the next sync" {
	only_the_head_drains
	down mlx5_1:1
	expect_run fail "$FABRIC"
	head_node sync
	head_node clear infiniband
	diskless_reboot
	head_node sync
	assert_vnode n1 free
}

@test "where no drain is kept, the list of held nodes keeps out one that lacks a part" {
	local held=$T/head/state/htcondor-held HEAD_TYPE=htcondor
	write_script "$SERVER/bin/condor_status" "printf 'n1\tundefined\ttrue\ttrue\t\n'"
	write_script "$SERVER/bin/condor_config_val" "sed -n 's/^NODEVET_HELD = //p' $held 2>/dev/null || echo -"
	write_script "$SERVER/bin/condor_reconfig" true
	only_the_head_drains
	head_node sync
	down mlx5_1:1
	expect_run fail "$FABRIC"
	run -0 head_node sync
	assert_output 'drained n1: nodevet: infiniband: mlx5_1:1: link down (+had InfiniBand links=2)'

	diskless_reboot
	assert_contains "$(on_node nodevet-gate --htcondor)" 'NodeHealthy = true'
	head_node sync
	head_node hold cable
	head_node release
	head_node sync
	assert_contains "$(<"$held")" ,n1
	assert_contains "$(on_node nodevet-gate --htcondor)" 'had 2 before the reboot'

	up mlx5_1:1
	expect_run ok "$FABRIC"
	run -0 head_node sync
	assert_output_has 'released n1'
	not grep n1 "$held"
}

@test "a link that has slowed keeps the node out over a reboot, until it is fast again" {
	up mlx5_1:1 '100 Gb/sec (4X EDR)'
	expect_run fail "$FABRIC" 'was 200 Gb/s'
	stays_out_over_reboot "$FABRIC" 'Gb/s of the fabric: found 300, had 400'
	up mlx5_1:1
	expect_run ok "$FABRIC"
	assert_vnode n1 free
}
