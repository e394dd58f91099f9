# What width.bats measures with. Each test builds its input twice, the second time ten times the
# size, and measures after each. WIDTH_FACTOR=100 shows what a factor of ten is too small to show.

FACTOR=${WIDTH_FACTOR:-10}

# sizes COUNT NOUN: the usual input. Leaves both sizes in the array `sizes`.
sizes() {
	# shellcheck disable=SC2034 # for the caller
	sizes=("$1" $(($1 * FACTOR)))
	input="$1 $2"
}

# timed NAME STATUS PATTERN ARGUMENT...: the processor time of nodevet, children included. Every
# run must exit with STATUS, and the last must print a line that PATTERN matches, unless that is
# empty. $prepare is a command to run before each. The second call for a NAME prints its row.
timed() {
	local ms usual=$BATS_FILE_TMPDIR/usual/$1
	inside hyperfine --shell=none --style=none --warmup=1 --runs=5 --ignore-failure \
		--prepare "${prepare:-true}" --output "$T/output" --export-json times.json \
		"nodevet ${*:4}" 2>hyperfine.log || fail "$(<hyperfine.log)"
	if ! jq -e "all(.results[0].exit_codes[]; . == $2)" times.json >/dev/null ||
		{ [[ -n $3 ]] && ! grep -qE -- "$3" output; }; then
		fail "$1: wanted status $2 and '$3'" "$(inside nodevet "${@:4}" 2>&1 | cut -c-200 | tail)"
	fi
	${verify:-true}
	ms=$(jq '.results[0] | (.user + .system) * 1000' times.json)
	if [[ -e $usual ]]; then
		inside sh -c "${prepare:-}" >/dev/null
		row "$1" "$input" "$(calc %.1f "$(<"$usual")")" "$(calc %.1f "$ms")" \
			"$(calc %.1f "$ms / $(<"$usual")")" \
			"$(calc %.1f "$(peak_kib nodevet "${@:4}" | tail -n 1) * 1024 / 1e6")"
		echo "$1" >>"$BATS_FILE_TMPDIR/rows"
	else
		write_file "$usual" "$ms"
	fi
}

# checked PATTERN <SECTIONS: a run of these, one a line, which must all pass with a summary or
# detail that PATTERN matches. The row has the test's name.
checked() {
	local wanted=$1 verify=all_passed
	{ echo 'timeout = 30s' && sed 's/}$/ every = 0 }/'; } | config
	rm -rf "$NODEVET_RESULT" "$NODEVET_STATE_DIR"
	timed "$BATS_TEST_DESCRIPTION" 0 '' run
}

all_passed() {
	local passed
	inside nodevet status --format json >status.json || true
	passed=$(jq --arg wanted "$wanted" '[.checks[] |
		select(.status == "ok" and ("\(.summary) \(.detail)" | test($wanted)))] | length' status.json)
	((passed == $(grep -c '}$' "$NODEVET_CONFIG"))) ||
		fail "only $passed passed with '$wanted'" "$(jq -c '.checks[0] | del(.measurements)' status.json)"
}

# each COUNT FORMAT: a line for each number from 1, with & standing for it.
each() {
	seq "$1" | sed "s|.*|$2|"
}

# fill FILE=VALUE... <FOLDERS: these files in each folder. It starts no process for each.
fill() {
	local folders folder setting
	mapfile -t folders
	printf '%s\n' "${folders[@]}" | xargs mkdir -p
	for folder in "${folders[@]}"; do
		for setting; do echo "${setting#*=}" >"$folder/${setting%%=*}"; done
	done
}

# stand_in NAME LINE...: a command that nodevet finds first, inside.
stand_in() {
	[[ -d fake/usr/local/sbin ]] || fake_dir /usr/local/sbin
	write_script "fake/usr/local/sbin/$1" "${@:2}"
}

# processes_up_to COUNT: so many of alice's, named sleep, in a job.
processes_up_to() {
	program slurmstepd bash
	spawn_inside bash -c "exec -a 'slurmstepd: [7.batch]' bin/slurmstepd -c \"setpriv --reuid=alice \
		bash -c 'for ((i = $(count_of sleep); i < $1; i++)); do sleep infinity & done; wait'; exit\""
	wait_until has_count sleep "$1"
}

# mounts_up_to COUNT: $T/many/1 and so on.
mounts_up_to() {
	each "$1" "tmpfs $T/many/& tmpfs X-mount.mkdir" | fake_file /etc/fstab
	inside mount -n --all
}

# cards COUNT VENDOR:DEVICE CLASS: each at its best, under a port of its own. Prints their addresses.
cards() {
	local i port card link=({max,current}_link_{width=16,speed='32.0 GT/s PCIe'})
	rm -rf "${PCI:?}"/* "$PCI/../tree"
	for ((i = 0; i < $1; i++)); do
		printf -v port %04x:00:%02x.0 $((i / 16)) $((i % 16 + 1))
		printf -v card %04x:%02x:00.0 $((i / 16)) $((i % 16 + 1))
		echo "../tree/pci${port%:*}/$port" >&4
		echo "../tree/pci${port%:*}/$port/$card" >&5
	done 4>ports 5>cards
	(
		cd "$PCI" || exit
		fill vendor=0x8086 device=0x2030 class=0x060400 "${link[@]}" <"$T/ports"
		fill "vendor=0x${2%:*}" "device=0x${2#*:}" "class=0x${3}00" "${link[@]}" \
			aer_dev_{correctable='TOTAL_ERR_COR 0',nonfatal='TOTAL_ERR_NONFATAL 0',fatal='TOTAL_ERR_FATAL 0'} <"$T/cards"
		cat "$T/ports" "$T/cards" | xargs ln -st .
	)
}

# cluster COUNT: a head node whose launcher and Slurm print what was made beforehand. Of the nodes,
# 1 in 13 has an upgrade pending, 1 in 47 is sick and 1 in 211 is silent.
cluster() {
	local nodes
	printf -v nodes 'n[000001-%06d]' "$1"
	"$RIGS/replies.py" "$1" >replies
	write_script bin/launch "exec cat $T/replies"
	idle_slurm "$nodes"
	write_script bin/squeue
	config "fleet { launcher = \"$T/bin/launch %n\" }" "scheduler { type = slurm  bin_dir = $T/bin }" \
		"rollout up { nodes = \"$nodes\"  canary = 0  max_unavailable = 10%  action = reboot }"
	rm -rf "$NODEVET_STATE_DIR"
}

# sent_word ARGUMENT...: leaves in `word` the last word that this `fleet` command sends to a node.
sent_word() {
	write_script bin/overhear "for word; do :; done; echo \"\$word\" >$T/word" \
		"exec $RIGS/replies.py --seal n1 'verdict=ok|takes_orders=1|knows_orders=1'"
	echo "fleet { launcher = \"$T/bin/overhear %n\" }" >head.conf
	NODEVET_STATE_DIR=$T/head inside nodevet -c head.conf fleet "$@" --nodes n1 &>/dev/null || true
	# shellcheck disable=SC2034 # for the caller
	word=$(<word)
}

# sent_part_counts: the same, for the counts that a node is sent when it has rebooted with a GPU less.
sent_part_counts() {
	local fields
	echo "fleet { launcher = \"$T/bin/overhear %n\" }" >head.conf
	for fields in 'boot=1|parts_had=GPUs=8' 'boot=2|parts_open=GPUs=7'; do
		write_script bin/overhear "[ \"\$4\" != parts ] || echo \"\$5\" >$T/word" \
			"exec $RIGS/replies.py --seal n1 'verdict=ok|releases=1|takes_orders=1|knows_orders=1|machine=1|$fields'"
		NODEVET_STATE_DIR=$T/head inside nodevet -c head.conf fleet clear --nodes n1 >/dev/null
	done
	# shellcheck disable=SC2034 # for the caller
	word=$(<word)
}
