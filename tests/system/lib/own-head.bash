# A head node in the sandbox of its only node, n1, with its own config and state: `load lib/own-head`.

# own_head TYPE: the launcher fails while $T/head/no-route exists.
own_head() {
	write_script "$T/head/launch" "[ ! -e $T/head/no-route ] || exit 255" shift \
		"env -i PATH='$PATH' $(env | grep '^NODEVET_' | xargs) \"\$@\" | sed 's/^/n1: /'"
	write_file "$T/head/conf" "fleet { launcher = \"$T/head/launch %n\" }" "scheduler { type = $1 }"
}

# on_head ARGUMENT...: nodevet, as root there.
on_head() {
	inside env NODEVET_CONFIG="$T/head/conf" NODEVET_RESULT="$T/head/result" \
		NODEVET_STATE_DIR="$T/head/state" nodevet "$@"
}
