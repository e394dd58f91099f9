#!/usr/bin/env bats
# Which nodes `fleet sync` logs in to. Slurm and the nodes are stand-ins: fleet-quiet-slurm.bats has
# the real ones.
# bats file_tags=needs:sqlite

load lib/common
load lib/pbs

QUIET='verdict=ok|releases=1|tells_scheduler=1|uptime=86400000|boot=1|takes_orders=1|knows_orders=1'

# start COUNT: so many quiet nodes, which one sync has seen. The launcher notes each login.
start() {
	seq -f 'n%g|idle|24.05.3|none' "$1" >listing
	write_script bin/sinfo "[ ! -e $T/down ] || { echo no controller >&2; exit 1; }" \
		"[ \"\$4\" = -n ] || exec cat $T/listing" "grep \"^\$5|\" $T/listing"
	write_script bin/scontrol "[ \"\$2\" != config ] || exec cat $T/settings" \
		"[ \"\$4\" != nodes ] || exec cat $T/boots"
	: >boots
	calls_gate
	write_file bin/launch <<-END
		#!/bin/bash
		names=\$(sed -E 's/^n|[][]//g; s/,n?/\\n/g' <<<"\$1" | awk -F- '{ for (i = \$1; i <= \$NF; i++) print "n" i }')
		[[ \$4 != reply ]] || echo "\$names" >>$T/logins
		[[ \$4 == reply ]] && file=replies || file=\$4
		awk -F: 'NR == FNR { asked[\$0]; next } \$1 in asked' - $T/\$file <<<"\$names"
	END
	chmod +x bin/launch
	: >events
	seq -f "n%g$("$RIGS/replies.py" --seal '' "$QUIET")" "$1" >replies
	config "fleet { launcher = \"$T/bin/launch %n\" }" "scheduler { type = slurm  bin_dir = $T/bin }"
	now=0
	sync_after 0
	assert_equal "$(wc -l <logins)" "$1"
}

# calls_gate [STATES [INTERVAL [PROGRAM]]]: what `scontrol show config` says.
calls_gate() {
	write_file settings "HealthCheckInterval     = ${2:-90} sec" "HealthCheckNodeState    = ${1:-CYCLE,ANY}" \
		"HealthCheckProgram      = ${3:-/usr/bin/nodevet-gate}" \
		'Epilog                  = /usr/bin/nodevet-gate' 'Prolog                  = /usr/bin/nodevet-gate'
}

# job_scripts LINE...: these replace the Prolog and the Epilog.
job_scripts() {
	calls_gate
	sed -i '/log /d' settings
	printf '%s\n' "$@" >>settings
}

# sync_after SECONDS [ARGUMENT...]: leaves the nodes that it has asked in ./logins.
sync_after() {
	: >logins
	now=$((now + $1))
	later "$now" nodevet fleet sync "${@:2}"
}

# replies NODE [FIELDS]: with none, it is dead.
replies() {
	sed -i "/^$1:/d" replies
	[[ -z ${2:-} ]] || "$RIGS/replies.py" --seal "$1" "$2" >>replies
}

shows() {
	sed -i "s/^$1|.*/$1|$2|24.05.3|${3:-none}/" listing
}

# Holds the clock of the turns at its start, before any of the nodes n1 to n9 has its turn.
asks() {
	sed -i 's/^turn_ms .*/turn_ms 0/; s/^synced_ms .*/synced_ms '"$(awk '{ printf "%d", $1 * 1000 }' /proc/uptime)/" \
		"$NODEVET_STATE_DIR/fleet-quiet"
	sync_after 0 "${@:2}" >/dev/null
	assert_equal "$(sort logins | xargs)" "$1"
}

# an_hour PERIOD MOST: each node is asked once, and no sync asks more than MOST. Real time passes
# too, so a few nodes may have their next turn.
an_hour() {
	local began=$SECONDS
	: >hour
	for _ in $(seq $((3600 / $1))); do
		sync_after "$1"
		(($(wc -l <logins) <= $2)) || fail "one sync asked $(wc -l <logins) nodes"
		cat logins >>hour
	done
	assert_equal "$(sort -u hour | wc -l)" 300
	(($(wc -l <hour) <= 305 + (SECONDS - began) / 3)) || fail "$(wc -l <hour) logins"
}

@test "a quiet node is asked once an hour at any period, and neither a first sync nor a pause makes a herd" {
	start 300
	an_hour 120 30
	sync_after 20000
	(($(wc -l <logins) < 60))
	an_hour 600 90
	sync_after 3600
	an_hour 3600 300
}

@test "a node is asked while it is out or lost, when the scheduler shows a change, and once more after" {
	start 6
	asks ''
	shows n1 idle+drain 'bad fan'
	shows n2 idle+not_responding
	shows n3 allocated+completing
	shows n4 idle+reboot_requested
	shows n5 idle+maintenance
	asks 'n1 n2 n4 n5'
	asks 'n1 n2 n4'
	shows n1 idle
	echo 'n7|idle|24.05.3|none' >>listing
	replies n7 "$QUIET"
	asks 'n1 n2 n4 n7'
	asks 'n2 n4'
}

@test "a node whose last answer was not that of a quiet node is asked each time" {
	start 9
	replies n1 "${QUIET/tells_scheduler=1/older=1}"
	replies n2 "${QUIET/ok/fail}"
	replies n3
	replies n4 "${QUIET/86400000/60000}"
	replies n5 "$QUIET|shutdown=1"
	replies n6 "$QUIET|has_tests=1|owes_tests=1"
	replies n7 "${QUIET/knows_orders=1/older=1}"
	replies n8 "${QUIET/ok/warn}"
	asks "$(echo n{1..9})" --nodes '*'
	asks "$(echo n{1..7})"
	asks "$(echo n{1..7})"
}

@test "a node is asked while it signals, and a diskless one also if it could not" {
	start 6
	printf '%s|idle|24.05.3|none\037Unknown|%s\037%s\036\n' n1 '(null)' '(null)' n2 rack '(null)' n3 rack row \
		n4 rack row n5 '(null)' '(null)' n6 '(null)' '(null)' >listing
	for node in n1 n2 n3; do replies "$node" "$QUIET|diskless=1"; done
	replies n5 "$QUIET|signalled=1"
	asks "$(echo n{1..6})" --nodes '*'
	asks 'n3 n5'
	sed -i '/^n6/s/(null)/nodevet-news: for fleet sync/' listing
	asks 'n3 n5 n6'
	asks 'n3 n5 n6'
}

@test "a node is asked if Slurm has a boot time since its last reply, and no comment hides that" {
	local old=$((EPOCHSECONDS - 600))
	start 4
	write_file boots "NodeName=n1 State=IDLE BootTime=$old Comment=x BootTime=$EPOCHSECONDS" \
		"NodeName=n2 BootTime=$EPOCHSECONDS Comment=x BootTime=$old" "NodeName=n2 BootTime=$old" \
		"NodeName=n3 BootTime=$((old + 1))" 'NodeName=n4 BootTime=None'
	asks n4 --nodes n4
	asks n2
	rm boots
	asks 'n1 n2 n3 n4'
}

@test "events that a node has kept over a reboot are stored once, and history does not vouch for that time" {
	local now_s kept
	start 2
	# sends FIELDS...: the lines of n2's `fleet events`.
	sends() {
		for fields; do echo "n2: $("$RIGS/replies.py" --event "$fields")"; done >events
	}
	replies n2 "$QUIET|history=a"
	sends 'text=old|kind=cleared|uptime_us=5' 'count=1|boot=1|stamp=a|uptime_us=9'
	asks 'n1 n2' --nodes '*'
	run -0 nodevet fleet history --nodes n1
	assert_output_has 'Nothing has happened'

	# The first fetch after the reboot fails, and the node's clock is a day behind.
	sleep 1
	replies n1 "${QUIET/uptime=86400000|boot=1/uptime=1|boot=2}"
	replies n2 "${QUIET/uptime=86400000|boot=1/uptime=1|boot=2}|history=kept"
	sends
	asks 'n1 n2' --nodes '*'
	now_s=$((EPOCHSECONDS - 86400))
	kept=("time=$((now_s - 900))|text=old|kind=cleared|uptime_us=5|boot=1"
		"time=$((now_s - 1))|text=hot|kind=changed|new_state=warn|uptime_us=7000|boot=1")
	sends "${kept[@]}" "count=2|boot=2|stamp=kept|time=$now_s|uptime_us=9"
	asks 'n1 n2'
	replies n2 "${QUIET/uptime=86400000|boot=1/uptime=2|boot=2}|history=b"
	sends "${kept[@]}" 'text=new|kind=silenced|uptime_us=5' "count=3|boot=2|stamp=b|time=$now_s|uptime_us=9"
	asks 'n1 n2'
	run -0 nodevet fleet history --nodes n2 --format json
	assert_equal "$(json '[.events[].event] | join(" ")')" 'cleared warned rebooted silenced'
	run -0 nodevet fleet history --nodes n1
	assert_output_has 'Events from just before a reboot of n1 may be missing.'
}

@test "every node is asked while Slurm's settings may stop the calls of its gate" {
	local settings
	start 2
	for settings in IDLE START_ONLY 'ANY 0' 'ANY 90 (null)'; do
		# shellcheck disable=SC2086 # several words
		calls_gate $settings
		asks 'n1 n2'
	done
	rm settings
	asks 'n1 n2'
	calls_gate
	asks ''
}

@test "a node is spared only if the Prolog and the Epilog are the gate, or fail with it there" {
	local gate=/usr/bin/nodevet-gate
	start 2
	replies n1 "$QUIET|site_scripts=1"
	replies n2 "$QUIET|site_scripts=2"
	asks 'n1 n2' --nodes '*'
	job_scripts "Prolog = $gate" 'Epilog = (null)' "EpilogSlurmctld = $gate"
	asks 'n1 n2'
	job_scripts 'Prolog = (null)' "Epilog = $gate" 'PrologFlags = Alloc'
	asks 'n1 n2'
	job_scripts "Prolog = $gate" "Epilog = $gate" 'PrEpPlugins = (null)'
	asks 'n1 n2'
	job_scripts "Prolog = $gate" 'Epilog = /etc/slurm/epilog.d/*' 'PrEpPlugins = prep/script'
	asks n1
	asks n1
	job_scripts "Prolog[0] = $gate" 'Prolog[1] = /site' 'Epilog[0] = /site' "Epilog[1] = $gate"
	asks ''
}

@test "every node is asked while Torque would ignore the ERROR of its gate" {
	start 2
	pbs_server torque-pbsnodes-a
	cp "$RECORDED/torque-qmgr-list-server" "$SERVER/server"
	config "fleet { launcher = \"$T/bin/launch %n\" }" "scheduler { type = torque  bin_dir = $SERVER/bin }"
	sync_after 0
	asks ''
	sed -i 's/down_on_error = True/down_on_error = False/' "$SERVER/server"
	asks 'n1 n2'
	rm "$SERVER/server"
	asks 'n1 n2'
}

@test "status, a dry run and --nodes get fresh answers" {
	start 3
	asks n2 --nodes n2
	asks 'n1 n2 n3' --dry-run
	: >logins
	nodevet fleet status
	assert_equal "$(xargs <logins)" 'n1 n2 n3'
	asks ''
}

@test "a node with an order, and all nodes while the orders cannot be read, are asked" {
	start 3
	: >order
	nodevet fleet silence mount /home --for 1h --nodes n2
	run asks n2
	assert_equal "$(xargs <logins)" n2
	echo damaged >"$NODEVET_STATE_DIR/fleet-orders"
	run asks -
	assert_equal "$(xargs <logins)" 'n1 n2 n3'
}

@test "events that could not be fetched, a lost record and a damaged list make nodes be asked" {
	start 3
	replies n2 "$QUIET|history=new"
	asks n2 --nodes n2
	asks n2
	for fields in 'text=silenced|kind=silenced|uptime_us=5' 'count=1|boot=1|stamp=new|uptime_us=9'; do
		echo "n2: $("$RIGS/replies.py" --event "$fields")"
	done >events
	asks n2
	asks ''

	rm "$NODEVET_STATE_DIR/record.db"
	asks ''
	asks 'n1 n2 n3'
	assert_equal "$(sqlite3 "$NODEVET_STATE_DIR/record.db" 'SELECT node, event FROM events')" 'n2|silenced'
	asks ''
	truncate -s -3 "$NODEVET_STATE_DIR/fleet-quiet"
	asks 'n1 n2 n3'
}

@test "a spared node is not unreachable, a dead one fails no sync, and a broken launcher does" {
	start 100
	replies n1
	sync_after 0 --nodes n1,n2
	sync_after 0
	assert_equal "$(sqlite3 "$NODEVET_STATE_DIR/record.db" 'SELECT node, event FROM events')" 'n1|unreachable'
	: >replies
	run sync_after 300
	assert_status 3
	assert_output_has 'no node replied'
}

@test "while the scheduler is down, and once it is back, every node is asked" {
	start 3
	touch down
	run -3 sync_after 0
	assert_equal "$(xargs <logins)" 'n1 n2 n3'
	rm down
	asks 'n1 n2 n3'
	asks ''
}
