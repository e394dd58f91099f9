#!/usr/bin/env bats
# What pods use, as `memory` and `load` judge it. Processes are real. Their cgroups are laid over
# /proc and /sys, with the names that the kubelet's source gives them.
# bats file_tags=needs:nss

load lib/common
load lib/expect
load lib/daemons

SYSTEMD=/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1f_2e.slice
LOW='memory { min_available = 10GiB }'

setup() {
	common_setup
	people alice
	fake_dir /sys/fs/cgroup
	available 4
}

# available GIB: of 100.
available() {
	fake_file /proc/meminfo "MemTotal: $((100 << 20)) kB" "MemFree: 1024 kB" \
		"MemAvailable: $(($1 << 20)) kB" 'Buffers: 0 kB' 'Cached: 0 kB' \
		"SwapTotal: $((8 << 20)) kB" "SwapFree: $((2 << 20)) kB" 'Hugepagesize: 2048 kB'
}

# place PROCESS_NAME CGROUP_LINE...
place() {
	local pid
	for pid in $(inside pgrep -x "$1"); do fake_file "/proc/$pid/cgroup" "${@:2}"; done
}

# uses POD GIB [GIB_OF_THAT_IN_CACHED_FILES]: under cgroup v2.
uses() {
	write_file "$T/fake/sys/fs/cgroup$1/memory.current" $(($2 << 30))
	write_file "$T/fake/sys/fs/cgroup$1/memory.stat" 'anon 1' "inactive_file $((${3:-0} << 30))" \
		'active_file 0'
}

pod() {
	start trainer alice
	place trainer "0::$SYSTEMD/cri-containerd-9a.scope"
}

@test "a pod's memory is excused as a job's is, under each of the kubelet's layouts" {
	local cgroup
	start trainer alice
	for cgroup in "$SYSTEMD" /kubepods.slice/kubepods-pod1f_2e.slice /kubepods/pod1f-2e \
		/kubepods/besteffort/pod1f-2e \
		/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod1f_2e.slice; do
		place trainer "0::$cgroup/9a"
		expect fail "$LOW"
		uses "$cgroup" 90
		expect ok "$LOW" 'pods are using it'
	done
	expect fail 'memory { min_available = 10GiB  judge_use = always }'

	cgroup=/kubepods/burstable/pod3d
	place trainer 5:rdma:/ "4:memory:$cgroup/9a" 0::/system.slice/containerd.service
	write_file "$T/fake/sys/fs/cgroup/memory$cgroup/memory.usage_in_bytes" $((90 << 30))
	expect ok "$LOW" 'pods are using it'
	write_file "$T/fake/sys/fs/cgroup/memory$cgroup/memory.stat" 'cache 0' "total_active_file $((89 << 30))"
	expect fail "$LOW"
}

@test "a shortage that pods cause warns after an hour, and fails if it outlasts them" {
	pod
	uses "$SYSTEMD" 90
	expect_run ok "$LOW"
	after=3700 expect_run warn "$LOW" 'pods are using it'
	stop trainer
	after=3800 expect_run fail "$LOW"
}

@test "small pods, cached files, a user's cgroup and slurmd's pod excuse no shortage" {
	pod
	uses "$SYSTEMD" 8
	expect fail "$LOW"
	uses "$SYSTEMD" 90 88
	expect fail "$LOW"
	uses "$SYSTEMD" 20
	expect ok "$LOW"
	expect fail 'memory { min_available = 30GiB }'

	uses "/user.slice$SYSTEMD" 90
	place trainer "0::/user.slice$SYSTEMD/9a"
	expect fail "$LOW"

	start slurmd
	place trainer "0::$SYSTEMD/9a"
	place slurmd "0::$SYSTEMD/9b/system.slice"
	expect fail "$LOW"
}

@test "a pod's swap and huge pages are excused" {
	pod
	fake_file /sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages 0
	expect fail 'memory { max_swap_used = 1GiB }'
	expect fail 'memory { min_huge_pages_free = 512 }'
	write_file "$T/fake/sys/fs/cgroup$SYSTEMD/memory.swap.current" $((6 << 30))
	write_file "$T/fake/sys/fs/cgroup$SYSTEMD/hugetlb.2MB.current" $((1 << 30))
	expect ok 'memory { max_swap_used = 1GiB  min_huge_pages_free = 512 }'
	expect fail 'memory { min_huge_pages_free = 513 }'
}

@test "a heavy pod does not stop the checks that need an idle node" {
	pod
	uses "$SYSTEMD" 90
	expect_run fail "file \"$T/gone\" { when = idle }"
}

# threads STATE...: the pod's process has these.
threads() {
	local state id=9000 tasks
	tasks=/proc/$(inside pgrep -x trainer)/task
	[[ -d $T/fake$tasks ]] || fake_dir "$tasks"
	rm -rf "$T/fake$tasks"/*
	for state; do write_file "$T/fake$tasks/$((++id))/stat" "$id (a) R b) $state 1 0"; done
}

# runnable COUNT: with nodevet's own thread, and a high average.
runnable() {
	fake_file /proc/loadavg "20 20 20 $(($1 + 1))/200 4242"
}

@test "a load is excused if pods make it, but not beside idle or light pods, or the host's own" {
	local section='load { max_5m = 8 }'
	pod
	runnable 8
	threads R R R R R R R R D
	expect ok "$section" 'due to a job'
	expect fail 'load { max_5m = 8  during_jobs = true }'
	runnable 20
	expect fail "$section"
	runnable 8
	threads R S S S S S
	expect fail "$section"
}

@test "the load that a pod leaves behind is given time to settle" {
	local section='load { max_1m = 8 }'
	pod
	runnable 9
	threads R R R R R R R R R
	expect_run ok "$section"
	after=300 expect_run ok "$section"
	after=600 expect_run ok "$section"
	runnable 0
	threads S
	after=660 expect_run ok "$section"
	after=1000 expect_run fail "$section"
}

@test "a pod's stuck processes and zombies only warn" {
	pod
	set_stat trainer 3 D
	expect warn 'load { max_stuck = 0  stuck_after = 0 }'
	expect fail 'load { max_stuck = 0  stuck_after = 0  during_jobs = true }'

	program dead
	program keeper
	spawn_inside sh -c 'bin/dead 0.1 & exec bin/keeper 1000'
	wait_until inside pgrep --runstates Z dead
	expect fail 'load { max_zombies = 0 }'
	place keeper "0::$SYSTEMD/9b"
	expect warn 'load { max_zombies = 0 }'
}

@test "one zombie does not make the check read the cgroup of every process" {
	start bystander alice
	program dead
	program keeper
	spawn_inside sh -c 'bin/dead 0.1 & exec bin/keeper 1000'
	wait_until inside pgrep --runstates Z dead
	config 'load { max_zombies = 5 }'
	inside env ASAN_OPTIONS=detect_leaks=0 strace -f -qq -e trace=openat -o trace nodevet check
	grep "/proc/$(inside pgrep -x keeper)/cgroup" trace
	not grep "/proc/$(inside pgrep -x bystander)/cgroup" trace
}

# kswapd CPU_SECONDS
kswapd() {
	local pid
	pid=$(inside pgrep kswapd0)
	fake_file "/proc/$pid/stat" \
		"$pid (kswapd0) S 2 0 0 0 -1 10618944 0 0 0 0 0 $(($1 * 100)) 0 0 20 0 1 0 50 0 0 0"
}

@test "a kswapd that a heavy pod keeps busy only warns" {
	local section='load { max_kswapd_cpu = 10% }'
	pod
	start kswapd0
	uses "$SYSTEMD" 90 80
	kswapd 100
	expect_run ok "$section"
	kswapd 200
	after=120 expect_run warn "$section" 'kswapd0 is busy'
	uses "$SYSTEMD" 2
	kswapd 900
	after=1200 expect_run fail "$section"
}
