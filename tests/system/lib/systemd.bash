# A real systemd, after `load lib/guest`: process 1 of a pid namespace in the guest, where the
# cgroups and kernel settings that it takes over are not the host's.

# systemd_start TARGET: boot to it, with the units that the test has put in /etc/systemd/system.
systemd_start() {
	guest_sh <<-END
		tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id # or a first boot enables every unit
		mount -t cgroup2 none /sys/fs/cgroup
		container=test setsid --fork unshare --pid --fork --mount-proc \
			/usr/lib/systemd/systemd --unit=$1 >/run/systemd.log 2>&1
	END
	wait_until 300 on_node systemctl is-active "$1"
}

# on_node PROGRAM...: run it beside that systemd.
on_node() {
	guest_sh "nsenter -t \$(pgrep -ox systemd) --pid --mount --wd=${T:-/} $(printf '%q ' "$@")"
}
