#!/usr/bin/env bats
# The reach check, in private networks that lead nowhere else.

load lib/common
load lib/expect

setup() {
	common_setup
	private_network
}

# add_hop NAME OURS THEIRS [FROM]: another private network, on a cable from the sandbox or FROM.
add_hop() {
	local from=${4:-$T/sandbox}
	box_start "$T/$1" --net
	at_exit box_stop "$T/$1"
	nsenter --net --target "$(<"$from/pid")" \
		ip link add "$1" type veth peer name back netns "$(<"$T/$1/pid")"
	box_run "$from" sh -c "ip address add $2/24 dev $1 && ip link set $1 up"
	box_run "$T/$1" sh -c \
		"ip address add $3/24 dev back && ip link set back up && ip route add default via $2"
}

@test "a ping is answered, over IPv4 and IPv6" {
	expect ok 'reach "127.0.0.1" {}' answers
	expect ok 'reach "::1" {}'
	expect ok 'reach "gateway" { host = 127.0.0.2  size = 65507 }'
}

@test "our own request, seen on loopback, is not taken for an answer" {
	inside sysctl -qw net.ipv4.icmp_echo_ignore_all=1 net.ipv6.icmp.echo_ignore_all=1
	expect fail 'reach "127.0.0.1" { wait = 100ms }' "no answer to ping" "timed out"
	expect fail 'reach "::1" { wait = 100ms }'
}

@test "a socket that we cannot get says nothing of the other host" {
	on_node() {
		inside env ASAN_OPTIONS=detect_leaks=0 \
			strace -f -o trace -e trace=socket -e "inject=socket:error=$error" "$@"
	}
	error=ENOBUFS expect unknown 'reach "127.0.0.1:22" {}' "cannot open a socket"
	error=EAFNOSUPPORT expect fail 'reach "127.0.0.1:22" { wait = 100ms }'
}

@test "silence is reported as such within the check's timeout" {
	inside sysctl -qw net.ipv4.icmp_echo_ignore_all=1
	expect fail 'reach "127.0.0.1" { tries = 100  wait = 1m  timeout = 8s }' "no answer to ping"
}

@test "tries says how many pings are sent" {
	inside sysctl -qw net.ipv4.icmp_echo_ignore_all=1
	expect fail 'reach "127.0.0.1" { tries = 4  wait = 50ms }'
	run inside nstat --ignore --noupdate IcmpInEchos
	assert_output_matches 'IcmpInEchos +4 '
}

@test "a port must accept a connection" {
	expect fail 'reach "127.0.0.1:6817" {}' "cannot connect" "refused"
	listening tcp 127.0.0.1 6817
	listening tcp ::1 988
	expect ok 'reach "127.0.0.1:6817" {}' "accepts connections"
	expect ok 'reach "127.0.0.1" { port = 6817 }'
	expect ok 'reach "[::1]:988" {}'
}

@test "one of a name's addresses is enough, and a name must be known" {
	fake_file /etc/nsswitch.conf 'hosts: files'
	fake_file /etc/host.conf 'multi on'
	fake_file /etc/hosts '::1 head' '127.0.0.1 head'
	listening tcp 127.0.0.1 6817
	expect ok 'reach "head:6817" {}'
	expect fail 'reach "haed" {}' "cannot look up haed"
}

@test "interface chooses the way out, and a pulled cable fails" {
	add_hop head 10.0.0.1 10.0.0.2
	expect ok 'reach "10.0.0.2" { interface = head }'
	expect ok 'reach "10.0.0.2" { interface = 10.0.0.1 }'
	expect fail 'reach "10.0.0.2" { interface = lo  wait = 100ms }'
	expect fail 'reach "10.0.0.2" { interface = ib0 }' "No such device"
	box_run "$T/head" ip link set back down
	expect fail 'reach "10.0.0.2" { wait = 100ms }' "no answer to ping"
}

@test "size and fragment test the path's MTU" {
	add_hop head 10.0.0.1 10.0.0.2
	expect ok 'reach "10.0.0.2" { size = 8972 }'
	expect ok 'reach "10.0.0.2" { size = 1472  fragment = false }'
	expect fail 'reach "10.0.0.2" { size = 1473  fragment = false }' "too long"
}

@test "ttl bounds the hops" {
	add_hop router 10.0.0.1 10.0.0.2
	add_hop far 10.0.1.1 10.0.1.2 "$T/router"
	box_run "$T/router" sysctl -qw net.ipv4.ip_forward=1
	inside ip route add 10.0.1.0/24 via 10.0.0.2
	expect ok 'reach "10.0.1.2" { ttl = 2 }'
	expect fail 'reach "10.0.1.2" { ttl = 1  wait = 100ms }'
}

@test "an ordinary user can ping only if the kernel allows it" {
	config 'reach "127.0.0.1" {}'
	run inside as-user env -u NODEVET_STATE_DIR nodevet check --format json
	assert_only_check unknown "cannot open a socket"
	inside sysctl -qw 'net.ipv4.ping_group_range=0 65535'
	run inside as-user env -u NODEVET_STATE_DIR nodevet check --format json
	assert_only_check ok
}

@test "what is not one host is refused" {
	expect_refused 'reach "head:ssh" {}' "port from 1 to 65535"
	expect_refused 'reach "a,b" {}' "not one HOST"
	expect_refused 'reach "io[1-4]" {}' "not one HOST"
	expect_refused 'reach "head" { port = 65536 }' "at most 65535"
	expect_refused 'reach "head" { ttl = 256 }' "at most 255"
}
