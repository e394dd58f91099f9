# Mounts whose callers hang and survive SIGKILL, in the test's sandbox: `load lib/hangfs`.

# hangfs_mount PATH: a sound, empty filesystem, seen by programs run `inside`.
hangfs_mount() {
	local program=$NODEVET_BUILD/tests/rigs/hangfs
	[[ -x $program ]] || fail "$program is missing: run make check" || return
	sandbox
	mkdir -p "$1"
	spawn_inside "$program" "$1"
	wait_until inside grep -F " $1 " /proc/self/mountinfo
}

# hangfs_hang [PATH]: from now on it answers nothing. With no PATH, all of them.
hangfs_hang() {
	inside pkill -USR1 -f "/hangfs ${1:-.*}\$"
}

# hangfs_heal [PATH]: the calls that hang fail with EIO, and new ones are answered.
hangfs_heal() {
	inside pkill -USR2 -f "/hangfs ${1:-.*}\$"
}
