#!/usr/bin/env bats
# How a node's mounts bear on `fleet sync` asking it only once an hour.
# bats file_tags=needs:fuse

load lib/common
load lib/hangfs

# A node whose files are in memory counts as diskless, and /tmp may be there.
export TEST_ROOT=/var/tmp

# tells SETTING...: what the reply says of a node that slurmd checks, with this scheduler section.
tells() {
	config 'memory {}' "scheduler { type = none $* }"
	inside nodevet run
	inside nodevet fleet reply >/dev/null
	SLURMD_NODENAME=n1 inside nodevet-gate
	SLURMD_NODENAME=n1 inside nodevet-gate
	inside nodevet fleet reply | grep -c '|tells_scheduler=1|' || true
}

@test "Slurm's commands or slurm.conf on a shared mount, also behind a symlink, have the node asked" {
	write_script local/bin/sinfo 'echo "n1|idle|24.05.3|none"'
	fake_dir /etc/slurm
	hangfs_mount "$T/apps"
	ln -s ../apps/slurm local/linked
	ln -s loop local/loop
	assert_equal "$(tells bin_dir = "$T/local/./bin")" 1
	assert_equal "$(tells bin_dir = "$T/local/bin" conf = "$T/local/loop")" 1

	# The reply must not wait for the mount.
	hangfs_hang
	assert_equal "$(tells bin_dir = "$T/local/bin" conf = "$T/local/linked/slurm.conf")" 0
	assert_equal "$(tells bin_dir = "$T/local/linked/bin")" 0
	ln -s "$T/apps/slurm.conf" fake/etc/slurm
	assert_equal "$(tells bin_dir = "$T/local/bin")" 0
	assert_equal "$(tells bin_dir = "$T/local/bin" conf = "$T/local/slurm.conf")" 0
	touch local/slurm.conf
	assert_equal "$(tells bin_dir = "$T/local/bin" conf = "$T/local/slurm.conf")" 1
	hangfs_heal
}

@test "a reply says if a reboot would wipe the node's files" {
	write_script bin/sinfo 'echo "n1|idle|24.05.3|none"'
	sandbox
	NODEVET_STATE_DIR=/run/state tells bin_dir = "$T/bin"
	NODEVET_STATE_DIR=/run/state run -0 inside nodevet fleet reply
	assert_output_has '|diskless=1|'

	unset NODEVET_STATE_DIR
	mkdir disk
	inside "$RIGS/graft" "$T/disk" /var/lib/nodevet
	assert_equal "$(tells bin_dir = "$T/bin")" 1
	run -0 inside nodevet fleet reply
	refute_output_has diskless
}

@test "a disk that hangs delays no event of a spared node, and the next reply says that it keeps none" {
	write_script bin/sinfo 'echo "n1|idle|24.05.3|none"'
	hangfs_mount "$T/disk"
	unset NODEVET_STATE_DIR
	inside "$RIGS/graft" "$T/disk" /var/lib/nodevet
	assert_equal "$(tells bin_dir = "$T/bin")" 1
	inside sh -c 'mkdir -p /run/nodevet/spared && touch /run/nodevet/spared/keeps-events'
	hangfs_hang
	at_exit hangfs_heal
	config 'file "/none" { severity = warn }' "scheduler { type = none  bin_dir = $T/bin }"
	run -0 inside timeout 30 nodevet run
	run -0 inside nodevet history
	assert_output_has /none
	run -0 inside timeout 4 nodevet fleet reply
	assert_output_has '|diskless=1|'
}

# site_scripts_are NUMBER LINE...: what the reply says with these lines in slurm.conf.
site_scripts_are() {
	write_file slurm.conf "${@:2}"
	assert_equal "$(inside nodevet fleet reply | grep -oP '\|site_scripts=\K\d+' || echo 0)" "$1"
}

@test "a reply finds the site's own scripts in slurm.conf, and opens nothing on a shared mount" {
	write_script bin/sinfo 'echo "n1|idle|24.05.3|none"'
	write_script own 'exec nodevet-gate'
	hangfs_mount "$T/apps"
	ln -s apps/prolog linked
	assert_equal "$(tells bin_dir = "$T/bin" conf = "$T/slurm.conf")" 1
	hangfs_hang
	write_file more.conf $'EPILOG = own # ours\r'
	site_scripts_are 2 'include more.conf' "#Prolog=$T/own" "PrologSlurmctld=$T/own"
	site_scripts_are 2 ClusterName=more 'Include %c.conf'
	site_scripts_are 3 "Prolog=\"$T/own\"" "Epilog=$T/ow*"
	site_scripts_are 0 Prolog=own Prolog=other "Epilog=$T/*/epilog"
	site_scripts_are 0 "Prolog=$T/link*" "Epilog=$T/apps/epilog.d/*"
	inside nodevet fleet reply | grep -c tells_scheduler=1
	site_scripts_are 0 "Include $T/apps/nodes.conf"
	inside nodevet fleet reply | grep -cv tells_scheduler=1
	hangfs_heal
}

@test "only a script that plainly fails when the gate does counts" {
	local gate=/usr/bin/nodevet-gate line
	write_script bin/sinfo 'echo "n1|idle|24.05.3|none"'
	sandbox
	assert_equal "$(tells bin_dir = "$T/bin" conf = "$T/slurm.conf")" 1
	for line in "exec $gate" "$gate || exit" "  $gate||exit 1 # health" "\"$gate\" >/dev/null 2>&1 || exit \$?;"; do
		write_script own "$line" true
		site_scripts_are 1 Prolog=own
	done
	for line in "$gate" "$gate || exit 0" "$gate || true" "$gate | logger || exit" "# exec $gate" \
		"$gate --report || exit" "test -x $gate || exit" "GATE=$gate || exit" "exec $gate &"; do
		write_script own "$line" true
		site_scripts_are 0 Prolog=own
	done
	for line in 'exit' '[ -e x ] || exit 0' '[ -e x ] && exit' 'if x; then exit 0; fi' 'if x; then' '(' 'f() {' \
		$'x || \\' 'x &&' 'exec other' 'skip() { exit 0; }' $'case x in\na) exit 0 ;;\nesac' "exit \$code"; do
		write_script own "$line" "exec $gate"
		site_scripts_are 0 Prolog=own
	done
	for line in 'x || exit' 'x || { echo if; exit 1; }' $'if x; then\ny\nelif z; then\nexit 2\nfi' $'f() {\nx\n}' \
		'for i in 1; do x; done' 'exec >>log 2>&1' $'case x in\na) y ;;\nesac' 'echo exit 0' 'x &'; do
		write_script own "$line" "exec $gate"
		site_scripts_are 1 Prolog=own
	done
	write_script own true "$gate" '' '# the end'
	site_scripts_are 1 Prolog=own
}
