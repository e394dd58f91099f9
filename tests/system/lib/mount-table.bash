# A mount table that no kernel here would give: `load lib/mount-table`.

# edit_mount_table SED_SCRIPT: from now on, programs in the sandbox read the table as so edited.
# Their /proc becomes a folder of links into the real one, and shows no process but themselves.
edit_mount_table() {
	# LeakSanitizer needs its own process in /proc.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
	mkdir -p "$T/proc"
	# shellcheck disable=SC2016 # for the shell in the sandbox
	inside sh -ec 'mount -n -t proc proc "$T/proc"
		mount -n -t tmpfs proc /proc
		mkdir /proc/self
		for entry in "$T"/proc/[a-z]* "$T"/proc/self/*; do
			test -e "/proc${entry#"$T"/proc}" || ln -s "$entry" "/proc${entry#"$T"/proc}"
		done
		rm /proc/self/mountinfo
		sed -E "$1" "$T/proc/self/mountinfo" >/proc/self/mountinfo' sh "$1"
}
