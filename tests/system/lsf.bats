#!/usr/bin/env bats
# LSF on a node: closing and opening, the elim, the pre-exec, jobs and doctor, on recorded output.

load lib/common
load lib/lsf
load lib/doctor

setup() {
	common_setup
	lsf_server n1 n2
	HOST=$SERVER/hosts/n1
	OURS="nodevet: file $T/alive: missing"
	use_lsf node = n1
	touch alive
}

use_lsf() {
	config "file \"$T/alive\" {}" "scheduler { type = lsf bin_dir = $SERVER/bin $* }"
}

fall_sick() {
	rm -f alive
	nodevet run || true
}

# With `clear`, so that it does not count as flapping.
get_well() {
	touch alive
	nodevet clear >/dev/null || true
	nodevet run || true
}

sync_says() {
	run nodevet-gate --sync
	assert_output_has "$@"
}

@test "a sick host is closed and returns, and a healthy one asks nothing" {
	local kind
	for kind in volclava ibm; do
		touch "$SERVER/$kind"
		fall_sick
		assert_host n1 closed "$OURS"
		fall_sick
		get_well
		assert_host n1 open
		assert_changes hclose hopen
	done
	nodevet run
	assert_equal "$(<"$SERVER/calls")" ''
}

@test "the recorded listing of a host that nodevet closed is ours" {
	nodevet run
	write_script "$SERVER/bin/bhosts" "cat $LSF_RECORDED/bhosts-l-closed"
	run nodevet-gate --sync --dry-run
	assert_output 'would release n1: it is healthy again'
}

@test "only closed_Adm is a drain" {
	local status
	fall_sick
	for status in closed_{Busy,Excl,Full,LIM,Lock,LockM,Wind,cu_Excl}; do
		echo "$status" >"$HOST/status"
		run nodevet-gate --sync --dry-run
		assert_output "would drain n1: $OURS"
	done
}

@test "an admin's close stays, with or without a comment" {
	local comment
	for comment in 'bad fan' '' "nodevet: file a: missing [nv:000000]"; do
		badmin hclose -C "$comment" n1
		fall_sick
		get_well
		sync_says 'somebody else took it out'
		assert_equal "$(<"$HOST/comment")" "$comment"
		assert_changes hclose
		rm "$HOST/closed"
	done
}

@test "an admin's second close takes the host over, where LSF keeps it" {
	touch "$SERVER/ibm"
	fall_sick
	badmin hclose -C "$(<"$HOST/comment"); ask Ann" n1
	get_well
	assert_host n1 closed "$OURS; ask Ann"
}

# logged VERB [COMMENT]: an event for `badmin hhist`, wrapped as a long one is.
logged() {
	echo "Mon Jan  4 01:56:07: Host <n1> $1 by administrator <root>.${2:+ $2.}" |
		fold -w 79 | sed '2,$s/^/                     /' >>"$HOST/history"
}

@test "an admin's second close takes the host over, even if only the history shows it" {
	local ours theirs
	fall_sick
	ours=$(<"$HOST/comment")
	for theirs in '' 'bad fan' "$ours; ask Ann"; do
		: >"$HOST/history"
		logged closed "$ours" && logged closed "$theirs"
		get_well
		sync_says 'somebody else has closed it too'
	done
	assert_changes hclose

	logged opened && logged closed "$ours"
	sync_says 'released n1'
}

@test "a second close of our own, which bhosts does not show, is no admin's" {
	local ours
	fall_sick
	ours=$(<"$HOST/comment")
	logged closed "$ours" && logged closed 'nodevet: mount /home: not mounted [nv:6beae1]'
	get_well
	not test -e "$HOST/closed"
}

@test "an admin who closes it just before nodevet does keeps it" {
	echo "touch $HOST/closed; printf mine >$HOST/comment" >"$SERVER/before-hclose"
	fall_sick
	get_well
	assert_host n1 closed mine
	assert_changes hclose
}

@test "the comment of an admin's open is kept and put back, unless it is too long" {
	touch "$HOST/elim-reports-1"
	printf 'fan replaced' >"$HOST/comment"
	fall_sick
	assert_host n1 closed "$OURS | was: fan replaced"
	nodevet hold 'new "DIMM"'
	assert_host n1 closed 'nodevet-hold: new "DIMM" | was: fan replaced'
	nodevet release
	get_well
	assert_host n1 open 'fan replaced'

	printf %0480d 0 >"$HOST/comment"
	fall_sick
	assert_host n1 closed "$OURS"
}

@test "a host is opened for a new comment only if LSF ignores a second close" {
	touch "$HOST/elim-reports-1"
	fall_sick
	nodevet hold one
	assert_host n1 closed 'nodevet-hold: one'
	assert_changes hclose hclose hopen hclose
	touch "$SERVER/ibm"
	nodevet hold two
	assert_host n1 closed 'nodevet-hold: two'
	assert_changes hclose
}

@test "a host is not opened for a new comment while that could start a job" {
	fall_sick
	run nodevet hold one
	assert_output_has 'stays closed under its old comment'
	assert_host n1 closed "$OURS"
	assert_changes hclose hclose
	touch "$HOST/elim-reports-1"
	nodevet run
	assert_host n1 closed 'nodevet-hold: one'
}

@test "the close after that open is tried twice" {
	touch "$HOST/elim-reports-1"
	fall_sick
	echo "[ -e $HOST/closed ] || ! mkdir $T/failed" >"$SERVER/before-hclose"
	nodevet hold one
	[[ -d failed ]]
	assert_host n1 closed 'nodevet-hold: one'
}

@test "a wrapped comment is ours, and one beside a lock id or other words is not" {
	local comment text label=' ADMIN ACTION COMMENT:'
	fall_sick
	comment=$(<"$HOST/comment")
	for text in "$label \"$comment\"\n   \"ask Ann\"" \
		"$label\n\n LockId Admin Comment\n - root $comment\n fan ann ask" \
		"$label \"$comment\"\n\n Lock ID  Comment\n fan" \
		" LOCK_ID: fan\n\n$label \"$comment\"" \
		"$label \"$comment\"\n\n$label \"bad fan\"" \
		"$label \"$comment\"\n\n \"ask Ann\"" \
		"$label \"$comment\"\n\n EventTime Admin\n Jan 4 ann" \
		"$label \"$comment\"\n\n ALSO CLOSED BY: ann" \
		" OTHER COMMENTS: fan\n\n$label \"$comment\"" \
		"${label%:} \"$comment\"" \
		"$label \"${comment:0:-3}" \
		"$label $comment$(printf %400s ask)"; do
		printf '%b\n' "$text" >"$HOST/raw"
		get_well
		sync_says 'somebody else took it out'
	done
	printf '%s "%s\n          %s"\n\n OTHER SECTION: blockid\n' "$label" "${comment:0:-4}" "${comment: -4}" >"$HOST/raw"
	sync_says 'released n1'
}

@test "a close whose comment LSF has lost is ours only if its history shows our close alone" {
	local when
	touch "$HOST/elim-reports-1"
	fall_sick
	for when in '1 hour' '1 hour ago' '1 day ago'; do
		lose_comment n1 "$when"
		sync_says 'somebody else took it out'
	done
	lose_comment n1
	sed -i p "$HOST/history"
	sync_says 'somebody else took it out'
	rm "$HOST/history"
	sync_says 'somebody else took it out'

	lose_comment n1
	sync_says 'already drained'
	nodevet hold fan
	assert_host n1 closed 'nodevet-hold: fan'
	lose_comment n1
	nodevet release
	get_well
	assert_host n1 open
}

@test "a host whose state hides a close is neither closed nor opened" {
	local status
	badmin hclose n1
	fall_sick
	touch "$SERVER/ibm"
	for status in unavail unreach closed_Dreaming; do
		echo "$status" >"$HOST/status"
		sync_says 'does not show if it is drained'
	done
	assert_changes hclose

	rm "$HOST/status" "$HOST/closed"
	fall_sick
	echo unreach >"$HOST/status"
	get_well
	assert_host n1 closed "$OURS"
	rm "$HOST/status"
	nodevet run
	assert_host n1 open
}

@test "a refusal, a change that did nothing and an unreadable answer are errors" {
	touch "$SERVER/refuse"
	fall_sick
	sync_says 'cannot drain n1' LSF_ROOT_USER=Y 'User permission denied'
	rm "$SERVER/refuse"
	fall_sick
	write_script "$SERVER/bin/badmin" true
	get_well
	sync_says 'still closed after badmin hopen'
	rm "$HOST/closed"
	fall_sick
	sync_says 'not closed after badmin hclose'
	write_script "$SERVER/bin/bhosts" 'echo HOST_NAME STATUS'
	sync_says 'not understood'
	assert_status 3
}

@test "a host may have its full name, and a group is never taken for a host" {
	use_lsf node = rack
	fall_sick
	sync_says 'rack is a group of hosts'
	assert_changes

	use_lsf
	sandbox
	inside hostname n3.cluster
	run inside sh -c 'nodevet run; nodevet-gate --sync'
	assert_output_has 'host n3 not found in LSF'
	mkdir "$SERVER/hosts/n3.cluster"
	inside nodevet run
	assert_host n3.cluster closed "$OURS"
}

@test "the commands get what IBM's profile.lsf would set" {
	local top=$T/10.1/linux3.10-glibc2.17-x86_64
	use_lsf node = n1 conf = "$T/conf"
	nodevet run
	assert_equal "$(grep ^LSF_ "$SERVER/environment")" "LSF_ENVDIR=$T/conf"
	mkdir -p "$top"
	cp -r "$SERVER/bin" "$top"
	config "file \"$T/alive\" {}" "scheduler { type = lsf node = n1 bin_dir = $top/bin }"
	fall_sick
	assert_equal "$(grep ^LSF_ "$SERVER/environment" | sort | xargs)" \
		"LSF_BINDIR=$top/bin LSF_LIBDIR=$top/lib LSF_SERVERDIR=$top/etc"
}

# It must end by itself when its reader has gone.
elim_says() {
	assert_equal "$(nodevet-gate --lsf-elim | head -n 1)" "1 nodevet $1"
}

@test "a host tells the scheduler itself once its elim has run, but only if it closes itself" {
	nodevet run
	run -0 nodevet fleet reply
	refute_output_has tells_scheduler
	elim_says 0
	run -0 nodevet fleet reply
	assert_output_has '|tells_scheduler=1|'
	config "file \"$T/alive\" {}"
	nodevet run
	elim_says 0 && elim_says 0
	run -0 nodevet fleet reply
	refute_output_has tells_scheduler
}

@test "the elim reports a sick host, and starts the checks when there is no result" {
	config "file \"$T/alive\" {}"
	elim_says 1
	wait_until nodevet-gate --report
	elim_says 0
	fall_sick
	elim_says 1
}

@test "the pre-exec refuses a job on a failed or held host, by root's result alone" {
	unset NODEVET_RESULT NODEVET_STATE_DIR
	config "file \"$T/alive\" {}"
	sandbox
	cp "$NODEVET_BUILD/nodevet-gate" gate
	run -0 inside as-user ./gate --lsf-pre-exec
	inside nodevet run
	run -0 inside as-user ./gate --lsf-pre-exec
	inside nodevet hold fan
	run -1 inside as-user ./gate --lsf-pre-exec
	assert_output ''
}

@test "a user's process under sbatchd or res is a job, but not one of root's with a user's euid" {
	local daemon
	config "file \"$T/alive\" { when = idle }"
	sandbox
	for daemon in sbatchd res; do
		install /bin/bash "$daemon"
		spawn_inside "$T/$daemon" -c "setpriv --euid 65534 sleep 2000 & as-user sleep 1000 & wait"
		wait_until inside pgrep -xf 'sleep 1000'
		run inside nodevet check --format json
		assert_check "file:$T/alive" skip
		inside pkill -xf 'sleep 1000'
		wait_until not inside pgrep -xf 'sleep 1000'
		run inside nodevet check --format json
		assert_check "file:$T/alive" ok
	done
}

lsf_site() {
	wired_node "scheduler { type = lsf bin_dir = $SERVER/bin conf = $T }"
	idle_daemon sbatchd
	sed -i '/^QUEUE: bare/,$d' "$SERVER/bqueues"
}

@test "doctor: the elim, its threshold and the queues' pre-exec" {
	lsf_site
	doctor
	assert_no_alarm
	cp "$LSF_RECORDED/bqueues" "$SERVER/bqueues"
	finds lsf:pre_exec warn 'in queue bare' "PRE_EXEC = $BIN/nodevet-gate --lsf-pre-exec"
	sed -i 's/0\.0/  -/' "$SERVER/lsload"
	finds lsf:elim fail 'shows no value' --lsf-elim

	cp "$LSF_RECORDED/bhosts-l-closed" listing
	write_script "$SERVER/bin/bhosts" "cat $T/listing"
	finds lsf:threshold ok
	sed -i 's/^ loadStop      -  $/ loadStop 0.5/' listing
	finds lsf:threshold fail 'would suspend'
	sed -i 's/0\.5/  -/' listing
	finds lsf:threshold fail 'stops no job'
}

@test "doctor: root's rights in IBM's LSF, and the management host" {
	lsf_site
	echo 'IBM Spectrum LSF Standard 10.1.0.9, Nov 01 2019' >"$SERVER/lsid"
	finds lsf:root ok
	sed -i 's/0\.9,/0.14,/' "$SERVER/lsid"
	finds lsf:root warn LSF_ROOT_USER=Y
	echo LSF_ROOT_USER=Y >lsf.conf
	finds lsf:root ok
	rm lsf.conf
	write_script "$SERVER/bin/badmin" 'exec runuser -u lsfadmin -- /opt/badmin "$@"'
	finds lsf:root ok 'another user'

	idle_daemon mbatchd
	finds lsf:elim ok
	rm result
	finds fleet:sync skip
}
