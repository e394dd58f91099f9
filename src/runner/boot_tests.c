/*
 * Only a node that is closed owes tests for its boot, and every node is closed before its first
 * result.  One that gets its tests while it is open owes none, even after a later fault.
 */
#include "boot_tests.h"

#include "nodevet/runner/diskless.h"
#include "nodevet/scheduler/sync.h"
#include "nodevet/state/paths.h"

/* Set once it is known that this boot calls for no tests. */
#define BOOT_WANTS_NO_TESTS "boot-wants-no-tests"

enum boot_tests boot_tests_find(const struct result *result, const struct result *previous)
{
	const struct result_header *header = &result->published.header;

	if (paths_are_personal())
		return BOOT_TESTS_NONE;
	if (!result_why_closed(header)) {
		if (!previous->published.header.untested)
			sync_set_flag(BOOT_WANTS_NO_TESTS, true, NULL);
		return BOOT_TESTS_NONE;
	}
	if (sync_has_flag(BOOT_WANTS_NO_TESTS))
		return BOOT_TESTS_NONE;

	struct diskless_state state = diskless_examine(&header->scheduler);
	if (state.memory == MEMORY_UNKNOWN)
		return BOOT_TESTS_UNDECIDED;
	if (state.memory == MEMORY_NO_SCHEDULER)
		return BOOT_TESTS_AWAIT_SCHEDULER;
	if (state.memory == MEMORY_LOST && !state.has_job)
		return BOOT_TESTS_DUE;
	sync_set_flag(BOOT_WANTS_NO_TESTS, true, NULL);
	return BOOT_TESTS_NONE;
}
