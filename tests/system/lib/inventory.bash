# For what must outlast a reboot, or stay with root: `load lib/inventory`, after lib/expect.

# reboot_node: of all that nodevet wrote, only what it keeps on disk is left.
reboot_node() {
	find "$NODEVET_RESULT"* "$NODEVET_STATE_DIR" -type f ! -name 'inventory-*' ! -name cabling -delete
}

# assert_kept_from_users TEXT: root was just shown it, and no file that others can read has it.
assert_kept_from_users() {
	assert_output_has "$1"
	not grep -qF "$1" <<<"$(json '[.reason, .checks[].summary, .checks[].facts, .checks[].measurements]')"
	assert_equal "$(find "$NODEVET_RESULT"* "$NODEVET_STATE_DIR" -type f -perm -o=r -exec grep -lF "$1" {} +)" ''
}
