# How the news of a node that `fleet sync` spares still reaches the head node, on a real Slurm.
# bats file_tags=slow, needs:clush, needs:slurm, needs:sqlite
load lib/common
load lib/slurm-node
load lib/slurm-head
load lib/slurm-quiet

# A node whose files are in memory counts as diskless, and /tmp may be there.
export TEST_ROOT=/var/tmp

SIGNAL='nodevet-news: for fleet sync'

warn_and_recover() {
	on n1 sh -c 'touch /run/hot && nodevet run && rm /run/hot && nodevet run'
}

make_diskless() {
	on n1 mount -n -t tmpfs -o mode=755 tmpfs /var/lib/nodevet
}

comments_are() {
	assert_equal "$(on head sinfo -h -N -n n1 -O 'Comment:0|,Extra:0' | sed 's/(null)//g')" "$1"
}

# Makes the signal old, and has the node's hourly look at Slurm come now.
an_hour_later() {
	on n1 sh -c 'cd /run/nodevet && mv spared/signal-sent/* spared/signal-sent/5000000 && rm -rf settled'
	on n1 nodevet run
	gate_has_looked
}

@test "a silence that is typed on a quiet diskless node outlasts its reboot" {
	start_watched
	make_diskless
	wait_until is_spared
	run -0 on n1 nodevet silence mount /run/data --for 1h
	refute_output_has reboot
	wait_until comments_are "$SIGNAL|"
	assert_equal "$(logins_of_sync)" 1
	node_reboot n1 nodevet run
	nodevet fleet sync
	run -0 on n1 nodevet silence
	assert_output_has 'mount:/run/data is silenced'
	wait_until comments_are '|'
}

@test "the next sync asks a diskless node whose reboot has left its state in Slurm as it was" {
	start_watched ReturnToService=2
	make_diskless
	wait_until is_spared
	slurmd_stop n1
	slurmd_start n1
	is_spared
	node_reboot n1 sh -c "mount -n -t tmpfs -o mode=755 tmpfs /var/lib/nodevet && ${MOUNT_DATA[*]} && nodevet run"
	gate_has_looked
	node_is n1 idle none
	assert_equal "$(logins_of_sync) $(events n1)" '1 rebooted'
}

@test "a flapping warning signals once, reaches the record at each sync, and the signal goes again" {
	start_watched
	warn_and_recover
	gate_has_looked
	assert_equal "$(<updates)" '' # no head node has come yet
	wait_until is_spared
	warn_and_recover
	wait_until comments_are "$SIGNAL|"
	assert_equal "$(logins_of_sync) $(events n1)" '1 warned recovered warned recovered'
	on n1 sh -c 'touch /run/hot && nodevet run'
	assert_equal "$(logins_of_sync) $(events n1 | grep -o warned | wc -l) $(wc -l <updates)" '1 3 1'

	# The word of a newer controller does not put off the sync that removes the signal.
	on n1 env SLURMD_NODENAME=n1 SLURM_NODE_IS_HEALTHY=yes nodevet-gate
	not on n1 test -e /run/nodevet/settled-ahead/n1

	# The warning stands, and is no news.
	an_hour_later
	comments_are '|'
	assert_equal "$(logins_of_sync) $(logins_of_sync)" '1 0'
	on n1 nodevet run
	gate_has_looked
	assert_equal "$(logins_of_sync) $(wc -l <updates)" '0 2'
}

@test "a node with no scheduler section signals too, even while a check has no answer" {
	start_watched
	checks 'command "vague" { run = "test ! -e /run/vague || exit 3" }'
	on n1 nodevet run
	wait_until is_spared
	on n1 sh -c 'touch /run/vague && nodevet run && nodevet fleet reply | grep -v releases=1'
	wait_until comments_are "$SIGNAL|"
}

@test "a signal spares a site's text and an admin's, and gives way to the copy of a hold" {
	start_watched
	admin comment='rack 4'
	wait_until is_spared
	warn_and_recover
	wait_until comments_are "rack 4|{\"nodevet\":\"$SIGNAL\"}"
	on n1 nodevet hold 'bad fan'
	assert_contains "$(on head sinfo -h -N -n n1 -O Extra:0)" 'nodevet-hold: bad fan'
	nodevet fleet sync
	an_hour_later
	assert_contains "$(on head sinfo -h -N -n n1 -O Extra:0)" 'nodevet-hold: bad fan'
	on n1 nodevet release
	wait_until comments_are 'rack 4|'
	on n1 rm -rf /run/nodevet/settled

	admin comment=
	wait_until is_spared
	warn_and_recover
	wait_until comments_are "$SIGNAL|"
	admin comment="$SIGNAL, and ask Ann"
	assert_equal "$(logins_of_sync) $(logins_of_sync)" '1 1'
	an_hour_later
	comments_are "$SIGNAL, and ask Ann|"
}

@test "with no field for a signal, a node keeps its events over a crash, and a diskless one is asked" {
	start_watched
	admin comment='rack 4' extra='row 2'
	warn_and_recover
	wait_until is_spared
	on n1 sh -c 'touch /run/hot && nodevet run'
	wait_until grep -c warn n1/disk/kept-events
	assert_equal "$(logins_of_sync) $(<updates)" '0 '
	sleep 1 # the rig starts a boot with up to a second of uptime
	node_reboot n1 sh -c "${MOUNT_DATA[*]} && nodevet run"
	nodevet fleet sync --nodes n1
	assert_contains "$(events n1)" 'warned recovered warned rebooted'
	comments_are 'rack 4|row 2'

	node_power_off n1
	node_power_on n1 86400
	make_diskless
	heal
	slurmd_start n1
	admin state=resume || true
	wait_until node_is n1 idle
	wait_until on n1 sh -c 'nodevet fleet reply | grep tells_scheduler=1'
	assert_equal "$(logins_of_sync) $(logins_of_sync) $(logins_of_sync)" '1 1 1'
	assert_equal "$(events n1 | grep -o warned | wc -l)" 2
}

@test "a spared node keeps the events of a boot that no sync has seen, and they are stored once" {
	local boot="${MOUNT_DATA[*]} && nodevet run"
	start_watched ReturnToService=2
	warn_and_recover
	assert_equal "$(cd n1/disk && echo *kept* *spared*)" '*kept* *spared*' # no head node has come yet
	wait_until is_spared
	node_reboot n1 sh -c "$boot"
	on n1 sh -c 'touch /run/hot && nodevet run'
	wait_until grep -c warn n1/disk/kept-events
	assert_equal "$(stat -c %a n1/disk/kept-events)" 600
	sleep 2 # a kept event's time is in whole seconds
	node_reboot n1 sh -c "$boot"
	nodevet fleet sync
	assert_equal "$(events n1)" 'warned recovered rebooted warned rebooted'
	warn_and_recover
	nodevet fleet sync
	assert_equal "$(events n1)" 'warned recovered rebooted warned rebooted warned recovered'
}

@test "a node keeps the events that a sync at its turn has failed to fetch" {
	start_watched
	admin comment='rack 4' extra='row 2'
	wait_until is_spared
	on n1 sh -c 'touch /run/hot && nodevet run'

	# As if the sync had come an hour after that event. The node booted a day ago.
	on n1 sh -c 'cd /run/nodevet/spared/asked && mv ./* 90000000'
	on n1 sh -c 'rm /run/hot && nodevet run'
	wait_until grep -c 'new_state ok' n1/disk/kept-events
	grep -c 'new_state warn' n1/disk/kept-events
}

@test "a signal that Slurm refuses is tried twice, and the node is asked until one gets through" {
	start_watched
	wait_until is_spared
	touch refuses
	warn_and_recover
	warn_and_recover
	gate_has_looked
	assert_equal "$(wc -l <updates)" 2
	nodevet fleet sync --nodes n1
	an_hour_later
	assert_equal "$(logins_of_sync) $(wc -l <updates)" '1 3'
	rm refuses
	an_hour_later
	comments_are "$SIGNAL|"
}

@test "a diskless node tries a refused signal again at each run, but only until its turn" {
	start_watched
	make_diskless
	wait_until is_spared
	touch refuses
	warn_and_recover
	warn_and_recover
	gate_has_looked
	rm refuses
	on n1 nodevet run
	comments_are "$SIGNAL|"
	assert_equal "$(logins_of_sync) $(events n1)" '1 warned recovered warned recovered'

	an_hour_later
	wait_until is_spared
	touch refuses
	warn_and_recover
	nodevet fleet sync --nodes n1
	gate_has_looked
	gate_has_looked
	: >updates
	on n1 nodevet run
	gate_has_looked
	assert_equal "$(logins_of_sync) $(<updates)" '1 '
}

@test "a silence on a spared diskless node signals before it returns, or fails, with or without a scheduler section" {
	local type
	start_watched
	make_diskless
	for type in slurm none; do
		checks 'mount "/run/data" {}' "scheduler { type = $type  bin_dir = $T/node-bin }"
		on n1 nodevet run
		wait_until is_spared
		touch refuses
		run -3 on n1 nodevet silence mount /run/data --for 1h
		assert_output_has 'mount:/run/data is silenced for' 'a reboot may undo it'
		on n1 pkill -STOP -x "$ANY_SLURMD"
		rm refuses
		run -0 on n1 nodevet silence mount /run/data --for 1h
		comments_are "$SIGNAL|"
		on n1 pkill -CONT -x "$ANY_SLURMD"
		nodevet fleet silence mount /run/data --for 0 --nodes n1
		nodevet fleet sync
		an_hour_later
	done
}

@test "a hold on a spared diskless node with no scheduler section fails while Slurm cannot be told" {
	start_watched
	make_diskless
	checks 'mount "/run/data" {}' "scheduler { type = none  bin_dir = $T/node-bin }"
	on n1 nodevet run
	wait_until is_spared
	touch broken
	run -3 on n1 nodevet hold 'bad fan'
	assert_output_has 'a reboot may undo it' 'scontrol exited with 127'
	on n1 pkill -STOP -x "$ANY_SLURMD"
	wait_until gate_has_ended n1
	rm broken
	run -0 on n1 nodevet hold 'bad fan'
	nodevet fleet sync
	assert_equal "$(node_reason n1)" 'nodevet-hold: bad fan'
	on n1 pkill -CONT -x "$ANY_SLURMD"
}

@test "a silence signals under slurmd's name for the node, even once slurmd has stopped" {
	start_watched
	make_diskless
	checks 'mount "/run/data" {}'
	on n1 nodevet run
	wait_until is_spared
	slurmd_stop n1
	on n1 sh -c 'echo other >/proc/sys/kernel/hostname && nodevet run'
	run -0 on n1 nodevet silence mount /run/data --for 1h
	comments_are "$SIGNAL|"
}

@test "a hold that has reached Slurm sends no signal" {
	start_watched
	make_diskless
	admin comment='rack 4'
	wait_until is_spared
	slurmd_stop n1
	write_script node-bin/sinfo "[ ! -s $T/updates ] || exit 1" 'exec /usr/bin/sinfo "$@"'
	: >updates
	run -0 on n1 nodevet hold 'bad fan'
}

@test "a diskless node stops trying its signal at each call once no sync has come for hours" {
	start_watched
	make_diskless
	wait_until is_spared
	on n1 sh -c 'cd /run/nodevet/spared/asked && mv ./* 70000000' # its uptime is over 86400000
	touch refuses
	warn_and_recover
	callouts_pass 4
	assert_equal "$(wc -l <updates)" 2
}

@test "a silence on a spared node with a disk succeeds though its signal is refused" {
	start_watched
	wait_until is_spared
	touch refuses
	run -0 on n1 nodevet silence mount /run/data --for 1h
	grep -c comment= updates
}
