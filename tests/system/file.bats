#!/usr/bin/env bats
# The `file` kind.

load lib/common
load lib/judge

# on NAME [OPTIONS]: a section for a file in the test's folder.
on() {
	echo "file \"$T/$1\" { $2 }"
}

@test "with no options it must exist" {
	judged fail "$(on f)" missing
	touch f
	judged ok "$(on f)"
	judged fail "$(on f/below)" missing
}

@test "exists = false, and optional" {
	judged ok "$(on f 'exists = false')" absent
	judged ok "$(on f 'optional = true  contents = "!*error*"')" absent
	judged fail "$(on f 'contents = "!*error*"')" missing
	echo error >f
	judged fail "$(on f 'exists = false')" "must not"
	judged fail "$(on f 'optional = true  contents = "!*error*"')"
}

@test "each type" {
	local name
	sandbox
	touch file
	mkdir directory
	mkfifo fifo
	ln -s file symlink
	mknod block b 7 0
	mknod character c 1 3
	python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'
	for name in file directory symlink fifo socket block character; do
		judged ok "$(on "$name" "type = $name")"
	done
	for name in directory fifo socket block character; do
		judged fail "$(on "$name" 'type = FILE')" "type is $name, wanted file"
	done
	judged fail "$(on file 'type = symlink')"
}

@test "symlinks are followed unless that is turned off" {
	ln -s target link
	judged fail "$(on link)" missing
	judged ok "$(on link 'follow_links = false')" symlink
	install -m 600 /dev/null target
	judged ok "$(on link 'type = file  mode = 600')"
	judged fail "$(on link 'mode = 600  follow_links = false')" "mode is 0777"
	ln -s loop loop
	judged fail "$(on loop 'exists = false')" "Too many levels"
}

@test "mode, exactly or by bits" {
	mkdir -m 1777 d
	judged ok "$(on d 'mode = 1777  mode_has = 01000  mode_lacks = 6000')"
	chmod 775 d
	judged fail "$(on d 'mode = 1777')" "mode is 0775, wanted 1777"
	judged fail "$(on d 'mode_has = 1007')" "wanted 1002 set"
	judged fail "$(on d 'mode_lacks = 022')" "wanted 0020 clear"
	refused "$(on d 'mode = rwx')" "octal"
	refused "$(on d 'mode_has = 0789')" "octal"
	refused "$(on d 'mode = 17777')" "octal"
}

@test "owner and group, by name or number" {
	sandbox
	touch f
	judged ok "$(on f 'owner = root  group = 0')"
	chown nobody:daemon f
	judged ok "$(on f 'owner = nobody  group = daemon')"
	judged ok "$(on f "owner = $(id -u nobody)")"
	judged fail "$(on f 'owner = root')" "owner is $(id -u nobody), wanted root"
	judged fail "$(on f 'group = root')" "group is"
	judged unknown "$(on f 'owner = no-such-user')" "cannot look up owner no-such-user"
}

@test "access is what the caller may really do" {
	sandbox
	mkdir ro
	inside mount -t tmpfs -o ro tmpfs ro
	install -m 644 /dev/null f
	judged ok "$(on f 'access = {read, write}')"
	judged fail "$(on f 'access = execute')" "no execute access"
	judged fail "$(on ro 'access = write')" "Read-only file system"
	chmod 600 f
	judged_as_user fail "$(on f 'access = read')" "no read access"
}

@test "what an ordinary user may not see is unknown, never absent" {
	sandbox
	mkdir -m 700 private
	install -m 600 /dev/null secret
	judged_as_user unknown "$(on private/f 'exists = false')" "Permission denied"
	judged_as_user unknown "$(on secret 'contents = "x"  negate = true')" "cannot read"
}

@test "size" {
	touch f
	judged fail "$(on f 'min_size = 1B')" "smaller than 1B"
	truncate -s 2048 f
	judged ok "$(on f 'min_size = 2KiB  max_size = 2KiB')"
	judged fail "$(on f 'max_size = 1KiB')" "larger than 1KiB" 2KiB
	refused "$(on f 'min_size = 2K  max_size = 1K')" "min_size is above max_size"
}

@test "age, with the figure in the detail (NHC report 24)" {
	touch -d '2 hours ago' f
	judged ok "$(on f 'min_age = 1h  max_age = 3h')"
	judged fail "$(on f 'max_age = 1h')" "modified 2h"
	assert_summary "not modified in the last 1h"
	judged fail "$(on f 'min_age = 3h')" "modified in the last 3h"
	judged ok "$(on f 'max_change_age = 1h')"
	judged fail "$(on f 'min_change_age = 1h')" "changed in the last 1h"
	refused "$(on f 'min_age = 2h  max_age = 1h')" "could never pass"
}

@test "a file ages on the boot clock, even one dated in the future" {
	sandbox
	touch -d '+1 year' f
	published ok "$(on f 'max_age = 1h')"
	inside later 7200 nodevet run
	run inside later 7200 nodevet status --format json
	assert_only_check fail "not modified in the last 1h"
}

@test "a file whose date is set back is old at once" {
	touch f
	published ok "$(on f 'max_age = 1h')"
	touch -d '2 hours ago' f
	published fail "$(on f 'max_age = 1h')"
	touch f
	published ok "$(on f 'max_age = 1h')"
}

@test "unread" {
	touch f
	touch -a -d '1 hour ago' f
	judged ok "$(on f 'unread = true')"
	judged fail "$(on f 'unread = false')" "not read since"
	touch -m -d '2 hours ago' f
	judged fail "$(on f 'unread = true')"
}

@test "device numbers" {
	judged ok 'file "/dev/null" { major = 1  minor = 3 }'
	judged fail 'file "/dev/null" { major = 2 }' "major is 1, wanted 2"
	judged fail 'file "/dev/null" { minor = 5 }' "minor is 3, wanted 5"
	judged ok "$(on . "on_device = $(stat -c %d .)")"
	judged fail "$(on . "on_device = $(stat -c %d /proc)")" "on_device is"
}

@test "contents, with CRLF, NUL bytes or no last newline" {
	printf 'alpha\r\nnul\0here\nomega' >f
	judged ok "$(on f 'contents = {alpha, "/^ome/", "!/beta/"}')"
	judged fail "$(on f 'contents = {alpha, beta}')" "has no line that matches beta"
	judged fail "$(on f 'contents = "!om*"')" "has a line that matches om*" omega
	judged ok 'file "/proc/version" { contents = "Linux *" }'
}

@test "contents never come from a FIFO, nor from part of a huge file" {
	mkfifo fifo
	judged fail "$(on fifo 'contents = "!x"')" "type is fifo"
	truncate -s 17M huge
	judged unknown "$(on huge 'contents = "!x"')" "over 16MiB"
}

@test "negate passes once any condition is broken" {
	judged ok "$(on f 'type = file  min_size = 1B  negate = true')" absent
	touch f
	judged ok "$(on f 'type = file  min_size = 1B  negate = true')" "smaller than"
	echo text >f
	judged fail "$(on f 'type = file  min_size = 1B  negate = true')" "must not"
	refused "$(on f 'negate = true  exists = false')" negate
}

@test "the title is an absolute path" {
	refused 'file "etc/passwd" { }' "absolute path"
}

@test "a glob, which as a path is always absent, is refused where that would pass" {
	refused 'file "/var/crash/*" { exists = false }' 'not a pattern'
	refused 'file "/var/log/*.err" { optional = true  max_size = 1M }' 'not a pattern'
	judged fail 'file "/var/crash/*" {}' missing
}
