# One line for each case of a kind of check: `load lib/judge`, after lib/common.

# here PROGRAM...: in the file's guest or the test's sandbox, if there is one.
here() {
	if [[ -n ${GUEST:-} ]]; then
		guest "$@"
	elif [[ -e $T/sandbox/pid ]]; then
		inside "$@"
	else
		"$@"
	fi
}

# assert_only_check STATUS [PART...]: as assert_check, for the one check in $output.
assert_only_check() {
	assert_check "$(json '.checks[0].id')" "$@"
}

# judged STATUS SECTION [PART...]: `nodevet check` says this of a config with that one section.
judged() {
	config "$2"
	run here nodevet check --format json
	assert_only_check "$1" "${@:3}"
}

# judged_as_user STATUS SECTION [PART...]: the same, for an ordinary user.
judged_as_user() {
	config "$2"
	run here as-user env NODEVET_STATE_DIR="$T/home/state" nodevet check --format json
	assert_only_check "$1" "${@:3}"
}

# published STATUS SECTION [PART...]: the same through `nodevet run`, which remembers.
published() {
	config 'recover_after = 1' "$2"
	here nodevet run
	run here nodevet status --format json
	assert_only_check "$1" "${@:3}"
}

# refused SECTION PART...: it does not validate, and the message has each part.
refused() {
	config "$1"
	run nodevet validate
	assert_status 3
	assert_output_has "${@:2}"
}

# assert_summary TEXT: the whole summary, which is what becomes a drain reason.
assert_summary() {
	assert_equal "$(json '.checks[0].summary')" "$1"
}

# traced PROGRAM...: the files that it and its children open or run land in $T/trace.
traced() {
	# LeakSanitizer cannot work under a tracer.
	here env ASAN_OPTIONS=detect_leaks=0 strace -f -qq -o "$T/trace" \
		-e trace=open,openat,execve,sched_setaffinity "$@"
}

# drafted KIND: the sections of that kind from `nodevet init`, in $output and as the config.
drafted() {
	output=$(here nodevet init | awk -v kind="$1" '$1 == kind, /^([^ ].*)?}$/')
	config "$output"
}

# start_job: inside, a stand-in for the process that Slurm keeps beside each job step.
start_job() {
	cp /bin/sleep "$T/slurmstepd"
	spawn_inside "$T/slurmstepd" 600
	wait_until inside pgrep -x slurmstepd
}
