/* Decides when a node must pass its tests, and keeps their outcomes in its result. */
#pragma once

#include "nodevet/runner/overrides.h"
#include "private.h"

/* As SYNC_WANTS_TESTS, but for every test. */
#define ROLLOUT_WANTS_TESTS "rollout-wants-tests"
#define SCREEN_WANTS_TESTS "screen-wants-tests"
#define REPEAT_WANTS_TESTS "repeat-wants-tests"

/* In each run: marks the record as a test's, and restores what an earlier boot left of it. */
void test_carry_over(const struct run *run, const struct check *test, struct check_record *record,
		     bool cleared);

/* Takes the outcome of a run that began at `started_ms`, and leaves the finding empty. */
void test_judge(struct check_record *record, struct finding *finding, int64_t started_ms);

/* Notes a void run, which changes neither the test's state nor its figures. */
void test_note_void(struct check_record *record, const struct finding *finding);

/* Whether the node waits for this test, and has long been too busy for a run that counts. */
bool test_is_always_void(const struct check_record *record);

/* Whether the node waits for this test, and it should run now. */
bool test_is_due(const struct check_record *record);

/*
 * Before the node is judged, and after the silences are applied: makes the tests due while the node
 * is held or has a hardware fault, and adds TESTS_RECORD once only they keep it out.
 *
 * A diskless node that has booted may not know its scheduler yet.  Then this returns a reason for
 * the header's `kept_out`, which only a scheduler that keeps no drain heeds.  Otherwise NULL.
 */
const char *tests_keep_node_out(struct result *result, const struct result *previous,
				const struct overrides *overrides, bool booting);

/* Stores which tests keep the node out, if that has changed.  Hold the runner's lock. */
void tests_store(const struct result *result, const struct result *previous);

bool result_has_tests(const struct result *result);
