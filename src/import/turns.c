/* Commands that take turns, through a lock file that only root can open. */
#include "turns.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/*
 * The timer alone holds the lock, and is killed with the command's process group when that ends.
 * So a daemon that a line starts never has the lock.  The shell is not replaced by flock(1) or
 * timeout(1), since NHC leaves its process group unless it leads it.  With no lock, the line still
 * runs.
 */
#define TAKE_TURN \
	"umask 077; command exec 9>>/run/nodevet-nhc.lock && flock 9 || :; umask 022; " \
	"(sleep %" PRIu64 "; echo timed out; kill -9 -$$) & exec 9>&-; "

/*
 * How many whole runs of NHC's a check may wait and run for.  One covers all the lines that NHC
 * would pass.  The others cover a line that hangs, and a `nodevet check` at the same time.
 */
#define RUNS_ALLOWED 4

static void wrap(struct entry *entry, uint64_t run_seconds)
{
	const char *timeout = pairs_get(&entry->options, "timeout");
	uint64_t seconds = timeout ? strtoull(timeout, NULL, 10) : run_seconds;

	entry_format(entry, "run", TAKE_TURN "%s", seconds, pairs_get(&entry->options, "run"));
	entry_format(entry, "timeout", "%" PRIu64 "s", RUNS_ALLOWED * MAX(seconds, run_seconds));
	entry_comment(entry,
		      "As in NHC, such lines run one at a time.  The sleep is this one's time "
		      "limit; timeout also covers the wait for its turn.");
}

void turns_arrange(const struct entries *entries, uint64_t run_seconds)
{
	size_t count = 0;

	for (size_t i = 0; i < entries->count; i++)
		count += entries->items[i]->takes_turn;
	for (size_t i = 0; count > 1 && i < entries->count; i++)
		if (entries->items[i]->takes_turn)
			wrap(entries->items[i], run_seconds);
}
