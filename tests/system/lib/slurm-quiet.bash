# Counts the logins of `fleet sync` to n1: `load lib/slurm-quiet`, after lib/slurm-node and lib/slurm-head.

# start_with_head SLURM_CONF_LINE...: n1 is healthy, and each login to it is noted.
start_with_head() {
	healthy_node "$@"
	head_start "notify = \"cat >>$T/sent\""
	sed -i "2i echo \"\$*\" >>$T/logins" bin/on-node
	: >sent
}

# Keeps n1's turn from coming, since the test's clock is the real one.
logins_of_sync() {
	: >logins
	[[ ! -e $NODEVET_STATE_DIR/fleet-quiet ]] || sed -i 's/^turn_ms .*/turn_ms 0/' "$NODEVET_STATE_DIR/fleet-quiet"
	nodevet fleet sync >/dev/null
	grep -c reply logins || true
}

is_spared() {
	(($(logins_of_sync) == 0))
}

events() {
	sqlite3 "$NODEVET_STATE_DIR/record.db" "SELECT event FROM events WHERE node = '$1' ORDER BY time, id" | xargs
}

# start_watched SLURM_CONF_LINE...: n1 warns while it has /run/hot, and notes each of its writes to
# Slurm. Its scontrol does not run while ./broken exists, nor its sinfo while ./blind does.
start_watched() {
	start_with_head "${CALLOUTS[@]}" "${JOB_SCRIPTS[@]}" "$@"
	write_script node-bin/scontrol "[ ! -e $T/broken ] || exit 127" \
		"[ \"\$1\" != update ] || { echo \"\$*\" >>$T/updates; [ ! -e $T/refuses ] || exit 1; }" \
		'exec /usr/bin/scontrol "$@"'
	write_script node-bin/sinfo "[ ! -e $T/blind ] || exit 127" 'exec /usr/bin/sinfo "$@"'
	checks 'mount "/run/data" {}' "scheduler { type = slurm  bin_dir = $T/node-bin }" \
		'command "hot" { run = "test ! -e /run/hot || { echo hot; exit 1; }"  severity = warn }'
	on n1 nodevet run
	: >updates
}
