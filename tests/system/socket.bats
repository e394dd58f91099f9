#!/usr/bin/env bats
# The socket check, against real sockets in a private network.

load lib/common
load lib/expect

setup() {
	common_setup
	private_network
}

@test "a port must have a TCP listener, over IPv4 or IPv6" {
	expect fail 'socket "22" {}' "nothing is listening"
	listening tcp 0.0.0.0 2222
	listening udp 0.0.0.0 22
	expect fail 'socket "22" {}'
	expect ok 'socket "2222" {}' listening "tcp 0.0.0.0:2222"
	listening tcp ::1 22
	expect ok 'socket "22" {}' "tcp6 ::1:22"
	expect ok 'socket "[::1]:22" { protocol = tcp6 }'
	expect fail 'socket "2222" { protocol = tcp6 }'
}

@test "an address narrows it, in the title or in local" {
	listening tcp 127.0.0.1 6818
	expect ok 'socket "127.0.0.1:6818" {}'
	expect fail 'socket "0.0.0.0:6818" {}'
	expect ok 'socket "slurmd" { local = "/:681[78]$/" }'
	expect fail 'socket "slurmd" { local = "10.*" }'
}

@test "a bound UDP socket is listening" {
	listening udp 0.0.0.0 123
	expect ok 'socket "123" { protocol = UDP }'
	expect ok 'socket "123" { protocol = {tcp, udp}  type = dgram }'
	expect fail 'socket "123" { protocol = udp  type = stream }'
}

@test "Unix sockets, by path or by abstract name" {
	listening stream "$T/munge socket"
	listening dgram "$T/log"
	listening stream @agent
	expect ok "socket \"$T/munge socket\" {}"
	expect ok "socket \"$T/log\" { type = DGRAM }"
	expect fail "socket \"$T/log\" { type = STREAM }"
	expect ok 'socket "@agent" { state = LISTENING }'
	expect ok 'socket "any" { protocol = unix  local = "*/log" }'
}

@test "a socket file that its daemon left behind is no listener" {
	listening stream "$T/munge"
	stop python3
	test -S munge
	expect fail "socket \"$T/munge\" {}"
}

@test "a connection is found by its far end or its state" {
	listening tcp 127.0.0.1 389
	expect fail 'socket "ldap" { remote = "*:389" }' "no such socket"
	expect fail 'socket "389" { state = established }'
	listening connect 127.0.0.1 389
	expect ok 'socket "ldap" { remote = "*:389" }' "to 127.0.0.1:389"
	expect ok 'socket "389" { state = {close_wait, ESTABLISHED} }'
	expect fail 'socket "ldap" { remote = "*:389"  state = close_wait }'
}

@test "user and process say who must hold it" {
	people alice
	start sshd
	listening tcp 0.0.0.0 22
	expect ok 'socket "22" { user = root  process = "python*" }'
	expect fail 'socket "22" { user = alice }' "held by another"
	expect fail 'socket "22" { process = sshd }' "held by another"
}

@test "absent turns it round" {
	expect ok 'socket "23" { absent = true }' "nothing is listening"
	listening tcp 0.0.0.0 23
	expect fail 'socket "23" { absent = true }' "listening, and must not be"
	expect ok 'socket "23" { absent = true  user = "!root" }'
}

@test "what could never match is refused" {
	expect_refused 'socket "ssh" {}' "set local"
	expect_refused 'socket "70000" {}' "PORT"
	expect_refused 'socket "22" { protocol = tpc }' tpc
	expect_refused 'socket "22" { state = lisen }' lisen
	expect_refused 'socket "22" { type = steam }' steam
}
