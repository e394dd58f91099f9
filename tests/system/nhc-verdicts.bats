# Imported lines give NHC's verdicts. With NHC_CHECKOUT set to the path of NHC's source, NHC itself
# runs each line too, in the sandbox and with marking turned off.

load lib/common

@test "imported lines give the verdicts of NHC" {
	sandbox --net
	inside "$RIGS/nhc-node" "${NHC_CHECKOUT:-}" >"$T/node.log" 2>&1 3>&- || fail "$(<"$T/node.log")"
	wait_until inside sh -c 'ss -ltn | grep :7000 && pgrep -f ^rogue'
	run inside "$RIGS/nhc-compare" "$TOP/tests/system/data/nhc-lines" ${NHC_CHECKOUT:+--nhc}
	assert_status 0
	echo "# $output" >&3
}
