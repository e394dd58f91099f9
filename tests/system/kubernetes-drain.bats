#!/usr/bin/env bats
# The script kubernetes-drain, with a real Slurm and a stand-in for the API server. The hosts host1
# and host2 run the slurmd pods of n1 and n2. The test plays node-problem-detector and the operator.
# bats file_tags=slow, needs:slurm

load lib/common
load lib/slurm

FAULT='mount /data: not mounted'
HANDED_OVER='slurm-operator: released by nodevet'

# A command for a pod runs on the head, unless there is a file $SERVER/dead-POD.
kubectl() {
	echo "$1 $2" >>"$SERVER/calls"
	[[ ! -e $SERVER/before-$1 ]] || bash "$SERVER/before-$1"
	if [[ $1 == exec ]]; then
		[[ ! -e $SERVER/dead-$2 ]] && on head "${@:8}"
	else
		"$KUBECTL" "$@"
	fi
}

setup() {
	common_setup
	export SERVER=$T/server KUBECTL=$RIGS/kubernetes/kubectl RIGS
	cp -r "$RIGS/kubernetes/recorded" "$SERVER"
	write_file bin/kubectl '#!/bin/bash' "$(declare -f kubectl on box_run)" 'kubectl "$@"'
	chmod +x bin/kubectl
	cluster_start 2
}

drain() {
	: >"$SERVER/calls"
	PATH=$T/bin:$PATH "$TOP/conf/kubernetes-drain"
}

# reports HOST STATUS [MESSAGE [HOLD_ENDED [PARTS]]]
reports() {
	kubectl patch node "$1" --type=merge --subresource=status --patch "$(jq -n \
		'$ARGS.positional as [$status, $message, $ended, $parts] | {status: {conditions: [
			{type: "NodevetProblem", $status, $message},
			{type: "NodevetHoldEnded", status: $ended},
			{type: "NodevetPartsCounted", message: $parts,
				status: (if $parts == "" then "False" else "True" end)}]}}' \
		--args "$2" "${3:-}" "${4:-False}" "${5:-}")"
}

set_spec() {
	kubectl patch node "$1" --type=merge --patch "{\"spec\": $2}"
}

# spec_is HOST WORDS: its taints' keys, and "cordoned".
spec_is() {
	assert_equal "$(kubectl get nodes --output=json | jq -r --arg host "$1" '.items[] |
		select(.metadata.name == $host).spec |
		[.taints[]?.key, (select(.unschedulable) | "cordoned")] | join(" ")')" "$2"
}

admin() {
	on head scontrol update "nodename=$1" "${@:2}"
}

calls_are() {
	assert_equal "$(xargs <"$SERVER/calls")" "$*"
}

@test "a sick host is tainted and drained, its job goes on, and the operator gets the drain back" {
	local job
	reports host1 False && reports host2 False
	drain
	calls_are get nodes get pods

	job=$(job_start n1)
	reports host1 True "$FAULT"
	drain
	spec_is host1 nodevet/unhealthy
	node_is n1 allocated+drain "nodevet: $FAULT"
	drain
	calls_are get nodes get pods exec slurm-controller-0
	reports host1 True 'file "a": missing "b"'
	drain
	reports host1 Unknown 'no verdict' && reports host2 Unknown 'no verdict'
	drain
	spec_is host1 nodevet/unhealthy
	node_is n1 allocated+drain 'nodevet: file "a": missing "b"'

	reports host1 False
	drain
	spec_is host1 ''
	node_is n1 allocated+drain "$HANDED_OVER"
	assert_equal "$(job_state "$job")" RUNNING
	spec_is host2 ''
	node_is n2 idle none
}

@test "an admin's cordon and taints stay, whenever they were set" {
	set_spec host2 '{"unschedulable": true, "taints": [{"key": "fan", "effect": "NoSchedule"}]}'
	reports host1 True "$FAULT" && reports host2 True "$FAULT"
	drain
	spec_is host1 nodevet/unhealthy
	set_spec host1 '{"unschedulable": true}'
	reports host1 False && reports host2 False
	drain
	spec_is host1 cordoned
	spec_is host2 'fan cordoned'
	node_is n1 idle+drain "$HANDED_OVER"
}

@test "a taint that an admin sets during a run stays, and the rest of the run goes on" {
	reports host1 True "$FAULT" && reports host2 True other
	write_file "$SERVER/before-patch" "rm $SERVER/before-patch; $KUBECTL patch node host1 --type=merge \
		--patch '{\"spec\": {\"taints\": [{\"key\": \"fan\", \"effect\": \"NoSchedule\"}]}}'"
	run -1 drain
	assert_output_has Conflict
	spec_is host2 nodevet/unhealthy
	node_is n1 idle+drain "nodevet: $FAULT"
	node_is n2 idle+drain 'nodevet: other'
	drain
	spec_is host1 'fan nodevet/unhealthy'
}

@test "an admin's drain in Slurm stays, and so does ours once an admin has added to it" {
	admin n2 state=drain reason='bad fan'
	reports host1 True "$FAULT" && reports host2 True "$FAULT"
	drain
	admin n1 reason="$(node_reason_in_full n1) ask Ann"
	drain
	reports host1 False && reports host2 False
	drain
	node_is n1 idle+drain "nodevet: $FAULT ask Ann"
	node_is n2 idle+drain 'bad fan'
}

@test "a reason of the operator's is kept inside ours, so that it ends no drain, and is put back" {
	admin n1 state=drain reason='slurm-operator: new fan'
	reports host1 True "$FAULT" && reports host2 True "$FAULT"
	drain
	node_is n1 idle+drain "nodevet: $FAULT | was: slurm-operator: new fan"

	# What a slurmd container does when it stops.
	admin n2 state=down reason='slurm-operator: Pod is terminating'
	reports host1 True other
	drain
	node_is n2 'down+drain*' "nodevet: $FAULT | was: slurm-operator: Pod is terminating"
	reports host1 False
	drain
	node_is n1 idle+drain 'slurm-operator: new fan'
}

@test "a sick node that is put back by hand is taken out again" {
	reports host1 True "$FAULT"
	drain
	admin n1 state=undrain
	set_spec host1 '{"taints": null}'
	drain
	spec_is host1 nodevet/unhealthy
	node_is n1 'idle+drain*' "nodevet: $FAULT"
}

@test "another pod serves when the controller's does not, and a pod's condition brings a retry" {
	touch "$SERVER/dead-slurm-controller-0"
	reports host1 True "$FAULT"
	drain
	calls_are get nodes patch node get pods exec slurm-controller-0 exec slurm-worker-1 exec slurm-worker-1

	touch "$SERVER"/dead-slurm-worker-{0,1}
	reports host1 False
	run -1 drain
	spec_is host1 ''
	rm "$SERVER"/dead-*
	kubectl patch pod slurm-worker-0 --namespace slurm --type=merge --subresource=status --patch \
		"$(jq -n --arg message "$(node_reason_in_full n1)" \
			'{status: {conditions: [{type: "SlurmNodeStateDrain", status: "True", $message}]}}')"
	drain
	node_is n1 idle+drain "$HANDED_OVER"
}

@test "a hold that the host has forgotten lasts until the host reports a release" {
	local kept='nodevet-hold: fan; to end this run nodevet release on the host' status
	reports host1 True 'held: fan' True
	drain
	node_is n1 idle+drain 'nodevet-hold: fan'
	for status in Unknown True False; do
		reports host1 "$status" "$FAULT"
		drain
		spec_is host1 nodevet/unhealthy
		node_is n1 idle+drain "$kept"
	done

	# A later reboot does not bring the hold back.
	reports host1 True "$FAULT" True
	drain
	node_is n1 idle+drain "nodevet: $FAULT"
	reports host1 False
	drain
	spec_is host1 ''
	node_is n1 idle+drain "$HANDED_OVER"
}

@test "removing the annotation ends a hold that the host has forgotten" {
	reports host1 True 'held: fan'
	drain
	reports host1 False
	kubectl patch node host1 --type=merge --patch '{"metadata": {"annotations": {"nodevet/hold": null}}}'
	drain
	spec_is host1 ''
}

@test "a reason that is not ASCII stays as it is, in cron's locale under Python 3.6" {
	admin n1 state=drain reason='slurm-operator: Lüfter'
	reports host1 True "$FAULT"
	LC_ALL=C PYTHONCOERCECLOCALE=0 PYTHONUTF8=0 drain
	reports host1 False
	LC_ALL=C PYTHONCOERCECLOCALE=0 PYTHONUTF8=0 drain
	assert_equal "$(node_reason_in_full n1)" 'slurm-operator: Lüfter'
}

@test "a diskless host that has lost a part stays out after its reboot, until it has the part" {
	reports host1 True 'gpu: found 7; had 8 (+had GPUs=8; GPU links=144)'
	drain
	reports host1 True "$FAULT"
	drain
	reports host1 False
	drain
	node_is n1 idle+drain 'nodevet: it has not reported its parts yet'
	reports host1 False '' False 'GPUs=7; GPU links=144'
	drain
	drain
	spec_is host1 nodevet/unhealthy
	node_is n1 idle+drain 'nodevet: GPUs: found 7; had 8 before the reboot'
	reports host1 False '' False 'GPUs=8; NVMe drives=1'
	drain
	spec_is host1 ''
	reports host1 False '' False 'GPUs=7'
	drain
	node_is n1 idle+drain "$HANDED_OVER"
}
