# Daemons, and users' processes that look like them: `load lib/daemons`, after lib/expect.

# setuid_program: $T/bin/setuid, a program of root's that any user may start.  Like sudo, it makes
# all its ids root's.  Then it sleeps.
setuid_program() {
	mkdir -p "$T/bin"
	cc -x c -o "$T/bin/setuid" - <<-END
		#include <unistd.h>
		int main(void) { return setuid(0) < 0 || pause(); }
	END
	chmod 4755 "$T/bin/setuid"
}

# start_link NAME USER PROGRAM: the user starts the program through a link of that name.
start_link() {
	mkdir -p "$T/links"
	ln -sf "$3" "$T/links/$1"
	spawn_inside setpriv --reuid="$2" "$T/links/$1" 1000
	wait_until has_count "$1" 1
}

# start_under DAEMON USER [NAME]: a process, "task" by default, as the child of one of root's.
start_under() {
	program "$1" bash
	program "${3:-task}"
	spawn_inside "$T/bin/$1" -c "setpriv --reuid=$2 $T/bin/${3:-task} 1000; exit"
	wait_until has_count "${3:-task}" 1
}

# signal SIGNAL NAME: stop or continue it, and wait until it has.
signal() {
	inside pkill "-$1" -x "$2"
	wait_until inside pgrep -x --runstates "$([[ $1 == STOP ]] && echo T || echo S)" "$2"
}

# set_stat NAME FIELD VALUE...: from that field on, its /proc/PID/stat has those values.
set_stat() {
	local file
	file=/proc/$(inside pgrep -x "$1")/stat
	fake_file "$file" "$(inside cat "$file" | awk -v at="$2" -v values="${*:3}" \
		'{ for (i = split(values, value); i; i--) $(at + i - 1) = value[i] } 1')"
}

# refute_public WORD...: no file that every user can read, nor a user's status, has any of them.
refute_public() {
	local word
	run inside as-user nodevet status --format json
	assert_output_has '"checks"'
	output+=$(find "$NODEVET_RESULT" "$NODEVET_STATE_DIR" -type f -perm -o=r -exec cat {} +)
	for word; do refute_output_has "$word" || return; done
}
