# nodevet import-nhc on lines that test the scheduler's own daemon, which starts after nodevet.
# shellcheck disable=SC2016 # the lines are NHC's to expand

load lib/common

# import LINE: the reports are in $output.
import() {
	write_file nhc.conf '* || check_hw_eth lo' "* || $1"
	run -0 sh -c 'nodevet import-nhc nhc.conf >"$NODEVET_CONFIG"'
}

only_warns() {
	grep -q 'severity = warn$' <(grep -v '^#' "$NODEVET_CONFIG")
}

@test "a booting node is not sick for want of slurmd, and a dead slurmd is shown and repaired" {
	sandbox
	import "check_ps_service -u root -e 'touch $T/repaired' slurmd"
	assert_output_has 'nhc.conf:2: "slurmd" cannot pass before'
	fake_file /proc/uptime '20.00 1.00'
	inside timeout 20 nodevet run --boot
	inside nodevet-gate
	wait_until sh -c 'nodevet history | grep repair'
	sleep 0.5
	[[ ! -e repaired ]]

	fake_file /proc/uptime '600.00 1.00'
	inside later 600 nodevet run
	wait_until test -e repaired
	run inside later 600 nodevet status --format json
	assert_check process:slurmd warn

	spawn_inside bash -c 'exec -a /usr/sbin/slurmd sleep 1000'
	wait_until inside nodevet check
}

@test "a test of any scheduler's daemon, in any form, only warns and is reported" {
	local line
	while read -r line; do
		import "$line"
		assert_output_has 'nhc.conf:2: ' 'cannot pass before'
		only_warns || fail "it can fail: $line"
	done <<-'END'
		check_ps_service -u root -r pbs_mom
		check_ps_service -v -S -d sge_execd gridengine
		check_ps_service -m '/slurm[d]$/' scheduler
		check_ps_service -d lim lsf
		check_ps_daemon slurm root
		D=condor_startd; check_ps_service $D
		check_net_socket -p tcp -s LISTEN -l '*:6818'
		check_net_socket -p tcp -d pbs_mom
		check_file_test -f /var/run/slurmd.pid
		check_file_stat -U root /var/spool/pbs/mom_priv/mom.lock
		check_cmd_status systemctl is-active --quiet slurmd.service
		check_cmd_output -m '*running*' /etc/init.d/pbs status
		check_cmd_output -m '*slurmd*' ps ax
		check_cmd_output -m '*:6818 *' ss -ltn
		check_cmd_status scontrol show slurmd
		check_cmd_status nc -z localhost 15002
		check_cmd_status momctl -d0
		pgrep -x slurmd >/dev/null
		[ -d /opt ] && check_ps_service slurmd
		check_slurmd_alive
	END
}

@test "a line that only has the daemon's name in it can still fail" {
	local line
	while read -r line; do
		import "$line"
		not only_warns || fail "it cannot fail: $line"
	done <<-'END'
		check_ps_service -u munge -d munged munge
		check_ps_service slurmdbd
		check_ps_service -m '*' anything
		check_ps_blacklist pbs_mom
		check_ps_mem -m slurmd 4G
		check_net_socket -! -l '*:6818'
		check_net_socket -l '*:16818'
		check_fs_mount_rw -f /var/spool/slurmd
		check_file_test -d /var/spool/slurmd
		check_file_contents /etc/sysconfig/slurmd '*conf-server*'
		check_cmd_status systemctl is-active munge
		check_cmd_status systemctl is-enabled slurmd
		check_slurmd_version 23.11
		check_cmd_output -m '*23.11*' slurmd -V
	END
	assert_output_has 'nhc.conf:2: nodevet also runs before'
}
