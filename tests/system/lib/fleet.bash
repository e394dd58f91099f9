# Nodes that are folders, reached by the real clush through its exec worker: `load lib/fleet`.
#
# A node has its config, result and state in $T/nodes/NAME, and is healthy while it has the file
# "ok" there. A script "login" in that folder is sourced first, as a shell's start-up file would be.

LAUNCHER='clush -R exec -w %n on-node %h'

# fleet_start NAME...: healthy nodes that have each published a result.
fleet_start() {
	local node
	PATH=$T/bin:$PATH
	write_script "$T/bin/on-node" <<-'END'
		node=$1 home=$T/nodes/$1
		shift
		if [ ! -d "$home" ] || [ -e "$home/dead" ]; then
			echo "ssh: connect to host $node port 22: No route to host" >&2
			exit 255
		fi
		export NODEVET_CONFIG=$home/conf NODEVET_RESULT=$home/result NODEVET_STATE_DIR=$home/state
		[ ! -e "$home/login" ] || . "$home/login"
		[ ! -e "$T/boottime" ] || exec unshare --time --boottime "$(cat "$T/boottime")" --fork "$@"
		exec "$@"
	END
	head_config
	for node; do
		node_checks "$node"
		make_well "$node"
	done
}

# fleet_uptime SECONDS: how long the nodes have been up. Results from before it do not hold.
fleet_uptime() {
	echo $(($1 - $(cut -d. -f1 /proc/uptime))) >"$T/boottime"
}

# head_config [LINE...]: the launcher, and these lines.
head_config() {
	config "fleet { launcher = \"$LAUNCHER\" }" "$@"
}

# node_checks NAME [LINE...]: the node's config is its file check, and these lines.
node_checks() {
	write_file "$T/nodes/$1/conf" 'recover_after = 1' \
		"command \"ok\" { run = \"test -e $T/nodes/$1/ok || { echo broken; exit 2; }\" }" "${@:2}"
}

make_well() {
	touch "$T/nodes/$1/ok"
	on-node "$1" nodevet run
}

make_sick() {
	rm "$T/nodes/$1/ok"
	on-node "$1" nodevet run
}

# node_json NAME FIELD: from the JSON of `fleet status` in $output.
node_json() {
	# shellcheck disable=SC2016 # jq's variable
	json --arg name "$1" ".nodes[] | select(.node == \$name) | .$2"
}

# assert_row WORD...: $output has a line of just these words, however they are spaced.
assert_row() {
	grep -qxF -- "$*" < <(sed -E 's/ +/ /g; s/^ //' <<<"$output") ||
		fail "expected the row: $*" "in: $output"
}
