#!/usr/bin/env bats
# The `command` kind.

load lib/common
load lib/judge

@test "exit codes mean what they do for a Nagios plugin" {
	judged ok 'command "c" { run = "echo fine" }' fine
	judged warn 'command "c" { run = "echo so-so; exit 1" }' so-so
	judged fail 'command "c" { run = "echo broken; exit 2" }' broken
	judged unknown 'command "c" { run = "echo no idea; exit 3" }' "no idea"
	judged fail 'command "c" { run = "echo odd; exit 42" }' odd "exit code 42"
}

@test "a command that is killed fails" {
	write_script crash 'kill -KILL $$'
	judged fail "command \"c\" { run = \"exec $T/crash\" }" "exit code 137"
}

@test "a command can say that it cannot tell (NHC report 23)" {
	published ok "command \"c\" { run = \"test ! -e $T/blind || exit 3\" }"
	touch blind
	nodevet run
	run nodevet-gate
	assert_status 0
}

@test "the summary is the first line with any text, from errors if there is no output" {
	judged fail 'command "c" { run = "echo; echo first; echo second; echo noise >&2; exit 2" }'
	assert_summary first
	judged fail 'command "c" { run = "echo complaint >&2; exit 2" }'
	assert_summary complaint
	judged fail 'command "c" { run = "exit 2" }'
	assert_summary "exit code 2"
}

@test "changing figures stay out of the summary (NHC report 24)" {
	judged fail 'command "c" { run = "echo \"DISK CRITICAL | used=97%;80;90\"; exit 2" }' used=97%
	assert_summary "DISK CRITICAL"
	judged ok 'command "c" { run = "echo \"a | b\"" }'
	assert_summary "a | b"
	judged fail 'command "c" { run = "echo 17 errors; exit 2"  message = "LNet errors" }' "17 errors"
	assert_summary "LNet errors"
	judged ok 'command "c" { run = "echo 0 errors"  message = "LNet errors" }'
	assert_summary "0 errors"
}

@test "exit_code passes those codes and fails every other" {
	judged ok 'command "c" { run = "exit 1"  exit_code = {1, 4} }'
	judged ok 'command "c" { run = "exit 4"  exit_code = {1, 4} }'
	judged fail 'command "c" { run = "exit 0"  exit_code = {1, 4} }'
	judged fail 'command "c" { run = "exit 1"  exit_code = 0 }'
	judged fail 'command "c" { run = "exit 3"  exit_code = 0 }'
}

@test "a command that did not run never passes" {
	touch plain
	judged unknown 'command "c" { run = "no-such-program" }' "not found"
	judged unknown "command \"c\" { run = \"$T/plain\" }" "Permission denied"
	judged unknown 'command "c" { run = "no-such-program"  output = "!*error*" }'
	refused 'command "c" { run = "true"  exit_code = 127 }' "did not run"
	refused 'command "c" { run = "true"  exit_code = {0, 126} }' "did not run"
	refused 'command "c" { run = "true"  exit_code = 256 }' "above 255"
	refused 'command "c" { }' "run must be set"
}

@test "output patterns notice a fall-back from RDMA (NHC report 32)" {
	local section="command \"verbs\" { run = \"cat $T/said\"
		output = {\"VERBS RDMA status: started\", \"!/disabled/\"} }"
	write_file said "VERBS RDMA status: started"
	judged ok "$section"
	write_file said "VERBS RDMA status: stopped"
	judged fail "$section" "output has no line that matches VERBS RDMA status: started"
	write_file said "VERBS RDMA status: started" "port 2 disabled"
	judged fail "$section" "port 2 disabled"
	assert_summary "output has a line that matches /disabled/"
}

@test "patterns see standard output alone, and all of it" {
	judged ok 'command "c" { run = "echo error >&2"  output = "!/error/" }'
	write_script nul "printf 'a\\000b\\nerror\\n'"
	judged fail "command \"c\" { run = \"$T/nul\"  output = \"!/error/\" }"
	judged ok 'command "c" { run = "echo; seq 500000"  output = {"!/error/", 500000, ""} }'
	assert_summary 1
	judged fail 'command "c" { run = "seq 500000; printf error"  output = "!/error/" }' "matches /error/"
	judged unknown 'command "c" { run = "head -c 2000000 /dev/zero; echo error"  output = "!/error/" }' "too much"
}

@test "the environment is clean" {
	export LEAKED=1
	judged ok 'command "c" { run = "env"  output = {"!LEAKED=*", "LC_ALL=C"} }'
}

@test "a command that hangs is ended with its children (NHC report 10)" {
	sandbox
	config 'command "c" { run = "sleep 777 & sleep 777"  timeout = 1s }'
	run inside nodevet check --format json
	assert_status 2
	wait_until not inside pgrep -x -f "sleep 777"
}
