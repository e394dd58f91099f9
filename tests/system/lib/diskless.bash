# A node whose state is in memory, on the stand-in for PBS: `load lib/diskless`, after lib/expect.

# shellcheck source=pbs.bash
source "$TOP/tests/system/lib/pbs.bash"

# diskless_start: it is n1, and tells the server itself.
diskless_start() {
	pbs_server openpbs-pbsnodes-av
	write_file "$(dirname "$NODEVET_CONFIG")/conf.d/scheduler.conf" \
		"scheduler { type = pbs  node = n1  bin_dir = $SERVER/bin }"
	export NODEVET_STATE_DIR=/run/state
	fake_file /proc/sys/kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
}

# diskless_reboot: it forgets everything, and then makes its first run.
diskless_reboot() {
	inside rm -rf "$NODEVET_STATE_DIR" "$NODEVET_RESULT"*
	fake_file /proc/sys/kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
	on_node nodevet run
}

# stays_out_over_reboot SECTION PART...: it is never released, and its second run fails.
stays_out_over_reboot() {
	diskless_reboot
	assert_equal "$(pbs_get n1 state)" offline
	run_all=1 expect_run fail "$@"
	assert_equal "$(pbs_get n1 state)" offline
}
