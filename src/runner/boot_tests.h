/* A diskless node whose scheduler keeps no drain may have owed its tests before it booted. */
#pragma once

#include "nodevet/state/result.h"

enum boot_tests {
	BOOT_TESTS_NONE,
	BOOT_TESTS_DUE,
	BOOT_TESTS_UNDECIDED,
	BOOT_TESTS_AWAIT_SCHEDULER,
};

/* Whether this boot calls for the tests that have not run in it.  This may start a child. */
enum boot_tests boot_tests_find(const struct result *result, const struct result *previous);
