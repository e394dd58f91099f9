# A stand-in for LSF, made from recordings of volclava 2.2: `load lib/lsf`.
#
# In $SERVER, `calls` logs each call, `refuse` makes it refuse changes, and the scripts
# `before-hclose` and `before-hopen` run first.  With `ibm` it quotes a comment, as NHC expects, and
# a second close replaces the comment, as IBM's manual says.
#
# In $SERVER/hosts/NAME: `closed`, `comment`, and optionally a `status` that hides those, the
# `counts` from NJOBS to RSV, the `raw` text that stands in for the comment's lines, and the `history`
# that `badmin hhist` prints. With `elim-reports-1`, its load has passed the threshold.

LSF_RECORDED=$RIGS/lsf/recorded

# lsf_server HOST...: its commands are in $SERVER/bin, and on PATH for the admin's part.
lsf_server() {
	local name
	export SERVER=$T/server
	PATH=$SERVER/bin:$PATH
	for name; do mkdir -p "$SERVER/hosts/$name"; done
	: >"$SERVER/calls"
	for name in bhosts badmin; do
		write_script "$SERVER/bin/$name" "SERVER=$SERVER exec $RIGS/lsf/client $name \"\$@\""
	done
	for name in lsid lsload bqueues; do
		cp "$LSF_RECORDED/$name" "$SERVER/$name"
		write_script "$SERVER/bin/$name" "cat $SERVER/$name"
	done
}

# assert_host NAME open|closed [COMMENT]: the comment is compared without its marks.
assert_host() {
	local host=$SERVER/hosts/$1 state=open
	[[ ! -e $host/closed ]] || state=closed
	touch "$host/comment"
	assert_equal "$state $(sed -E 's/ \[nv:[0-9a-f]{6}\]//g' "$host/comment")" "$2 ${3:-}"
}

# lose_comment NAME [WHEN]: as volclava does at a restart, for a close that was made at that time.
lose_comment() {
	local host=$SERVER/hosts/$1
	: >"$host/comment"
	sed -E "s/^.{19}/$(LC_ALL=C date -u -d "${2:-@$(stat -c %Y "$NODEVET_STATE_DIR/reason-$1")}" '+%a %b %e %T')/
		s/<n1>/<$1>/" "$LSF_RECORDED/hhist" >"$host/history"
}

# assert_changes COMMAND...: what badmin was told since the last such assertion.
assert_changes() {
	assert_equal "$(awk '$1 == "badmin" && $2 != "hhist" { print $2 }' "$SERVER/calls" | xargs)" "$*" || return
	: >"$SERVER/calls"
}
