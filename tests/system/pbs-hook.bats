#!/usr/bin/env bats
# The PBS hook and its installer, on recorded output.  Host n2 has three vnodes.

load lib/common
load lib/pbs
load lib/fleet

setup() {
	common_setup
	pbs_server openpbs-pbsnodes-av
	pbs_node pbs n2
	use_gate "$NODEVET_BUILD/nodevet-gate"
}

use_gate() {
	sed "s|^GATE = .*|GATE = \"$1\"|" "$TOP/scripts/nodevet-pbs-hook.py" >"$T/hook.py"
}

hook() {
	run python3 "$RIGS/pbs/pbs.py" "$T/hook.py" "$@"
	assert_status 0
}

# A job on n1 and on one vnode of n2, as n2's mom sees it.
job() {
	hook n2 "$1" 'n1/0+n2/0' '(n1:ncpus=1)+(n2[0]:ncpus=1)'
}

assert_host() {
	for vnode in n2 'n2[0]' 'n2[1]'; do
		assert_vnode "$vnode" "$@"
	done
	assert_vnode n1 free
}

@test "a healthy node accepts, with no call to the server" {
	get_well
	for event in begin end; do
		job $event
		assert_output accept
	done
	hook n2 startup n2 'n2[0]' 'n2[1]'
	assert_output accept
	assert_equal "$(<"$SERVER/calls")" ""
}

@test "a sick host goes out whole, and the job goes back with the attempt uncounted (NHC report 26)" {
	fall_sick
	job begin
	assert_output "reject, run_count 4: $REASON"
	assert_host offline "$REASON"
}

@test "at a job's end it offlines and accepts, and a settled node still comes back" {
	get_well
	nodevet-gate --sync
	fall_sick
	job end
	assert_output accept
	assert_host offline "$REASON"
	touch "$T/alive"
	nodevet run
	wait_until assert_vnode n2 free
	assert_host free
}

@test "the vnodes seen at the mom's start spare the server a listing" {
	fall_sick
	hook n2 startup n2 'n2[0]' 'n2[1]'
	assert_host offline "$REASON"
	get_well
	nodevet-gate --sync
	fall_sick
	job begin
	assert_host offline "$REASON"
	not grep -e 'vnodes()' -e pbsnodes "$SERVER/calls"
}

@test "vnodes that another hook makes, which the mom's start does not show, go out and come back" {
	get_well
	hook n2 startup n2
	fall_sick
	job begin
	assert_host offline "$REASON"
	get_well
	nodevet-gate --sync
	assert_host free
	fall_sick
	nodevet-gate --sync
	assert_host offline "$REASON"
}

@test "a host with one vnode needs no listing either" {
	pbs_node pbs n1
	get_well
	hook n1 startup n1
	fall_sick
	hook n1 begin n1/0 '(n1:ncpus=1)'
	assert_vnode n1 offline "$REASON"
	assert_vnode n2 free
	get_well
	nodevet-gate --sync
	assert_vnode n1 free
	not grep -e 'vnodes()' -e pbsnodes "$SERVER/calls"
}

@test "another's offline is left alone, and a remark rides along" {
	pbs_set n2 free comment "rack 4"
	pbs_set 'n2[0]' offline
	fall_sick
	for comment in "admin: dimm" "nodevet-hold: fan" "nodevet-rollout: kernel"; do
		pbs_set 'n2[1]' offline comment "$comment"
		job begin
		assert_vnode n2 offline "$REASON | was: rack 4"
		assert_vnode 'n2[0]' offline
		assert_vnode 'n2[1]' offline "$comment"
	done
}

@test "with a frozen server it offlines without a comment, and the node still comes back" {
	get_well
	hook n2 startup n2 'n2[0]' 'n2[1]'
	pbs_set 'n2[1]' offline comment "admin: dimm"
	fall_sick
	touch "$SERVER/frozen"
	job begin
	rm "$SERVER/frozen"
	assert_output_has reject
	assert_vnode n1 free
	assert_vnode 'n2[0]' offline
	get_well
	nodevet-gate --sync
	assert_vnode n2 free
	assert_vnode 'n2[0]' free
	assert_vnode 'n2[1]' offline "admin: dimm"
}

@test "fleet sync brings back an offline without a comment, but only the hook's" {
	fleet_start n1
	head_config "scheduler { type = pbs bin_dir = $SERVER/bin }"
	local begin=(on-node n1 python3 "$RIGS/pbs/pbs.py" "$T/hook.py" n1 begin n1/0 '(n1:ncpus=1)')
	make_sick n1
	touch "$SERVER/frozen"
	"${begin[@]}"
	rm "$SERVER/frozen"
	assert_vnode n1 offline
	make_well n1
	nodevet fleet sync --nodes n1
	assert_vnode n1 free

	"${begin[@]}"
	pbs_set n1 offline
	nodevet fleet sync --nodes n1
	assert_vnode n1 offline
}

@test "the node leaves an admin's offline alone when a silent server then restarts" {
	pbs_node pbs n1
	pbs_set n1 offline comment "admin: dimm"
	fall_sick
	nodevet-gate --sync
	touch "$SERVER/frozen"
	hook n1 end n1/0 '(n1:ncpus=1)'
	rm "$SERVER/frozen"
	pbs_set n1 offline comment ""
	get_well
	nodevet-gate --sync
	assert_vnode n1 offline
}

@test "fleet sync leaves an admin's offline alone when a silent server then restarts" {
	fleet_start n1
	head_config "scheduler { type = pbs bin_dir = $SERVER/bin }"
	pbs_set n1 offline comment "admin: dimm"
	make_sick n1
	nodevet fleet sync --nodes n1
	touch "$SERVER/frozen"
	on-node n1 python3 "$RIGS/pbs/pbs.py" "$T/hook.py" n1 end n1/0 '(n1:ncpus=1)'
	rm "$SERVER/frozen"
	pbs_set n1 offline comment ""
	for turn in true make_well; do
		$turn n1
		nodevet fleet sync --nodes n1
		assert_vnode n1 offline
	done
}

@test "it takes over neither a comment like the server's own, nor a hold that lost its comment" {
	pbs_node pbs n1
	fall_sick
	nodevet-gate --sync
	pbs_set n1 offline comment "node down: bad DIMM"
	hook n1 end n1/0 '(n1:ncpus=1)'
	assert_vnode n1 offline "node down: bad DIMM"

	pbs_set n1 offline comment "nodevet-hold: new fan"
	nodevet-gate --sync
	pbs_set n1 offline comment ""
	hook n1 end n1/0 '(n1:ncpus=1)'
	assert_vnode n1 offline
}

@test "with no verdict it has the checks run, and believes them" {
	write_script "$T/gate" "[ \"\$1\" = --rescue ] && exec cat $T/rescued" "exec nodevet-gate"
	use_gate "$T/gate"
	: >"$T/rescued"
	job begin
	assert_output accept
	write_file "$T/rescued" "ERROR nodevet: found"
	job begin
	assert_host offline "nodevet: found"
}

@test "the gate's --rescue turns no verdict into one" {
	run nodevet-gate --rescue
	assert_status 2
	assert_output "ERROR $REASON"
}

@test "a gate that is missing, crashes or hangs rejects nothing, nor does a bug" {
	use_gate "$T/gate"
	for gate in '' 'kill -KILL $$' "while [ -e $T/gate ]; do sleep 1; done"; do
		[[ ! $gate ]] || write_script "$T/gate" "exec 2>&- 3>&-" "$gate"
		job begin
		assert_output accept
	done
	write_script "$T/gate" 'echo ERROR nodevet: x; exit 2'
	sed -i 's/^KEPT_MARK = .*//' "$T/hook.py"
	pbs_set n2 free comment remark
	job begin
	assert_output accept
	assert_equal "$(grep -c 'accepting in spite of' "$SERVER/mom.log")" 4
}

# The installer, with cron's files private.  Leaves the changes that it asked for in $changes.
install_hook() {
	[[ -e $SERVER/hook ]] || cp "$RECORDED/openpbs-qmgr-list-hook" "$SERVER/hook"
	[[ -e $SERVER/server ]] || cp "$RECORDED/openpbs-qmgr-list-server" "$SERVER/server"
	sed "s|@pkgdatadir@|$TOP/scripts|; s|@bindir@|/usr/bin|" \
		"$TOP/scripts/nodevet-pbs-install.in" >"$T/install"
	sandbox
	run inside env PATH="$SERVER/bin:$PATH" bash "$T/install" "$@"
	changes=$(sed -n '/^qmgr -c list/d; s/ default .*//; s/^qmgr -c //p' "$SERVER/calls")
}

@test "the installer puts the hook first and last, and keeps the site's own sequence" {
	install_hook --way-back nodes --gate /opt/nodevet/nodevet-gate
	assert_status 0
	assert_equal "$changes" 'set hook scratch order = 2
set hook audit order = 3
set hook cleanup order = 999
create hook nodevet_begin enabled = false
import hook nodevet_begin application/x-python
set hook nodevet_begin event = "execjob_begin", order = 1, alarm = 30, fail_action = none, enabled = true
create hook nodevet_end enabled = false
import hook nodevet_end application/x-python
set hook nodevet_end event = "execjob_end,exechost_startup", order = 1000, alarm = 30, fail_action = none, enabled = true'
	grep -qx 'GATE = "/opt/nodevet/nodevet-gate"' "$SERVER/nodevet_end"
	grep -q '^WAY_BACK = "nodes"' "$SERVER/nodevet_end"
}

@test "a second install only renews our hooks, and --remove deletes only them" {
	cp "$RECORDED/openpbs-qmgr-list-hook-installed" "$SERVER/hook"
	install_hook --way-back nodes
	assert_equal "$(cut -d' ' -f1,3 <<<"$changes" | xargs)" \
		"import nodevet_begin set nodevet_begin import nodevet_end set nodevet_end"
	: >"$SERVER/calls"
	install_hook --remove
	assert_equal "$changes" $'delete hook nodevet_begin\ndelete hook nodevet_end'
}

@test "the installer insists on a way back" {
	sed 's/operators = .*/operators = root@n2,\n\talice@*/' "$RECORDED/openpbs-qmgr-list-server" \
		>"$SERVER/server"
	install_hook
	assert_status 3
	assert_output_has "need a way back"
	install_hook --way-back nodes
	assert_status 3
	assert_output_has "operators += root@n1"
	inside mkdir -p /etc/cron.d
	inside tee /etc/cron.d/x <<<$'# * * * * * root nodevet fleet sync\n* * * * * root nodevet fleet sync --dry-run'
	install_hook --way-back server
	assert_status 3
	assert_equal "$changes" ""

	inside tee /etc/cron.d/x <<<'*/2 * * * * root /usr/bin/nodevet fleet sync'
	install_hook --way-back=Server --dry-run
	assert_status 0
	sed -i 's/alice@/root@/' "$SERVER/server"
	install_hook --way-back nodes --dry-run
	assert_status 0
	assert_output_has "qmgr -c 'create hook nodevet_begin"
	assert_equal "$changes" ""
}

@test "the installer refuses a gate's path that is not plain" {
	install_hook --way-back nodes --gate '/a"b'
	assert_status 3
	install_hook --way-back nodes --gate
	assert_status 3
	assert_equal "$changes" ""
}
