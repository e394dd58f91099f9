#!/usr/bin/env bats
# The `command` kind.

load lib/common
load lib/expect

@test "exit codes mean what they do for a Nagios plugin" {
	expect ok 'command "c" { run = "echo fine" }' fine
	expect warn 'command "c" { run = "echo so-so; exit 1" }' so-so
	expect fail 'command "c" { run = "echo broken; exit 2" }' broken
	expect unknown 'command "c" { run = "echo no idea; exit 3" }' "no idea"
	expect fail 'command "c" { run = "echo odd; exit 42" }' odd "exit code 42"
}

@test "a command that is killed fails" {
	write_script crash 'kill -KILL $$'
	expect fail "command \"c\" { run = \"exec $T/crash\" }" "exit code 137"
}

@test "a command can say that it cannot tell (NHC report 23)" {
	expect_run ok "command \"c\" { run = \"test ! -e $T/blind || exit 3\" }"
	touch blind
	nodevet run
	run nodevet-gate
	assert_status 0
}

@test "the summary is the first line with any text, from errors if there is no output" {
	expect fail 'command "c" { run = "echo; echo first; echo second; echo noise >&2; exit 2" }'
	assert_summary first
	expect fail 'command "c" { run = "echo complaint >&2; exit 2" }'
	assert_summary complaint
	expect fail 'command "c" { run = "exit 2" }'
	assert_summary "exit code 2"
}

@test "changing figures stay out of the summary (NHC report 24)" {
	expect fail 'command "c" { run = "echo \"DISK CRITICAL | used=97%;80;90\"; exit 2" }' used=97%
	assert_summary "DISK CRITICAL"
	expect ok 'command "c" { run = "echo \"a | b\"" }'
	assert_summary "a | b"
	expect fail 'command "c" { run = "echo 17 errors; exit 2"  message = "LNet errors" }' "17 errors"
	assert_summary "LNet errors"
	expect ok 'command "c" { run = "echo 0 errors"  message = "LNet errors" }'
	assert_summary "0 errors"
}

@test "exit_code passes those codes and fails every other" {
	expect ok 'command "c" { run = "exit 1"  exit_code = {1, 4} }'
	expect ok 'command "c" { run = "exit 4"  exit_code = {1, 4} }'
	expect fail 'command "c" { run = "exit 0"  exit_code = {1, 4} }'
	expect fail 'command "c" { run = "exit 1"  exit_code = 0 }'
	expect fail 'command "c" { run = "exit 3"  exit_code = 0 }'
}

@test "a command that did not run never passes" {
	touch plain
	expect unknown 'command "c" { run = "no-such-program" }' "not found"
	expect unknown "command \"c\" { run = \"$T/plain\" }" "Permission denied"
	expect unknown 'command "c" { run = "no-such-program"  output = "!*error*" }'
	expect_refused 'command "c" { run = "true"  exit_code = 127 }' "did not run"
	expect_refused 'command "c" { run = "true"  exit_code = {0, 126} }' "did not run"
	expect_refused 'command "c" { run = "true"  exit_code = 256 }' "above 255"
	expect_refused 'command "c" { }' "run must be set"
}

@test "output patterns notice a fall-back from RDMA (NHC report 32)" {
	local section="command \"verbs\" { run = \"cat $T/said\"
		output = {\"VERBS RDMA status: started\", \"!/disabled/\"} }"
	write_file said "VERBS RDMA status: started"
	expect ok "$section"
	write_file said "VERBS RDMA status: stopped"
	expect fail "$section" "output has no line that matches VERBS RDMA status: started"
	write_file said "VERBS RDMA status: started" "port 2 disabled"
	expect fail "$section" "port 2 disabled"
	assert_summary "output has a line that matches /disabled/"
}

@test "patterns see standard output alone, and all of it" {
	expect ok 'command "c" { run = "echo error >&2"  output = "!/error/" }'
	write_script nul "printf 'a\\000b\\nerror\\n'"
	expect fail "command \"c\" { run = \"$T/nul\"  output = \"!/error/\" }"
	expect ok 'command "c" { run = "echo; seq 500000"  output = {"!/error/", 500000, ""} }'
	assert_summary 1
	expect fail 'command "c" { run = "seq 500000; printf error"  output = "!/error/" }' "matches /error/"
	expect unknown 'command "c" { run = "head -c 2000000 /dev/zero; echo error"  output = "!/error/" }' "too much"
}

@test "the environment is clean" {
	export LEAKED=1
	expect ok 'command "c" { run = "env"  output = {"!LEAKED=*", "LC_ALL=C"} }'
}

@test "a command that hangs is ended with its children (NHC report 10)" {
	sandbox
	config 'command "c" { run = "sleep 777 & sleep 777"  timeout = 1s }'
	run inside nodevet check --format json
	assert_status 2
	wait_until not inside pgrep -x -f "sleep 777"
}
