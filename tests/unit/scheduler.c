/* A new driver needs only its place in the table.  What it lacks is an error that names it. */
#include <sys/wait.h>

#include "doctor/private.h"
#include "nodevet/scheduler/change.h"
#include "nodevet/scheduler/label.h"
#include "nodevet/scheduler/reservation.h"
#include "nodevet/state/history.h"
#include "nodevet/state/marker.h"
#include "nodevet/util/process.h"
#include "scratch.h"

static const struct scheduler_settings settings = {.type = "bare"};
static struct error error;
static int change_status;

static int change(const struct scheduler_settings *given, const char *node, enum action action,
		  const char *reason, struct error *failure)
{
	(void)given, (void)node, (void)action, (void)reason, (void)failure;
	return change_status;
}

static struct node_software bare_software;
static const struct scheduler bare = {
	.name = "bare", .title = "Bare", .change = change, .software = &bare_software};
static const struct scheduler mute = {.name = "mute",
				      .title = "Mute",
				      .software = &(const struct node_software){.shepherd = NULL}};

/* The linker takes this in place of nodevet's own table. */
const struct scheduler *const schedulers[] = {&mute, &bare, NULL};

#define assert_refused(call, words) \
	do { \
		assert_int_equal(call, -1); \
		assert_contains(error.text, words); \
	} while (0)

TEST(only_a_driver_that_drains_is_found)
{
	assert_ptr_equal(scheduler_find("bare"), &bare);
	assert_null(scheduler_find("mute"));
	assert_null(scheduler_find("slurm"));
}

#define ADDRESS(name) &name##_scheduler,

/* The callers do not test these.  Without a daemon's name, no job would ever be seen on a node. */
TEST(every_real_driver_has_the_members_that_are_required)
{
	const struct scheduler *const drivers[] = {SCHEDULERS(ADDRESS, ADDRESS)};

	for (size_t i = 0; i < COUNT_OF(drivers); i++) {
		const struct scheduler *driver = drivers[i];

		assert_true(driver->name && driver->title);
		assert_true(driver->software && driver->software->daemons[0]);
		assert_true(!driver->read == !driver->change && (driver->list || !driver->change));
		assert_true(!driver->read_held == !driver->write_held);
	}
}

TEST(what_a_driver_lacks_is_an_error)
{
	struct label_update update = {&settings, "n1"};
	const struct reservation window = {"nodevet-up-1"};
	const struct node_change drain = {"n1", ACTION_DRAIN, "nodevet: fan"};

	assert_refused(scheduler_list_jobs(&settings, NULL, NULL, &error),
		       "Bare cannot list its jobs");
	assert_refused(labels_update(&update, &error), "Bare cannot keep labels");
	assert_refused(reservation_book(&settings, &window, &error),
		       "Bare cannot keep reservations");
	assert_refused(reservation_delete(&settings, &window, &error),
		       "Bare cannot keep reservations");
	assert_refused(scheduler_change(&mute, &settings, &drain, &error), "Mute cannot drain");
}

TEST(doctor_sees_the_daemon_of_a_driver_that_it_cannot_examine)
{
	struct result findings = {0};
	struct doctor doctor = {&findings, .settings = settings, .syncs = true};
	static struct process init;

	assert_int_equal(process_read(1, &init), 0);
	if (!daemon_find(init.name))
		skip(); /* in a container that has no process of root's */
	bare_software.daemons[0] = init.name;
	examine_scheduler(&doctor);
	assert_int_equal(findings.count, 1);
	assert_string_equal(findings.records->finding.summary.data, "Bare is not examined");
	result_free(&findings);
}

TEST(a_driver_gets_no_other_schedulers_environment)
{
	const struct scheduler_settings with_conf = {.type = "bare", .conf = "/etc/bare.conf"};
	char *environment =
		scheduler_ask(&bare, &with_conf, (const char *[]){"env", NULL}, 10000, &error);

	assert_contains(environment, "TZ=UTC0");
	assert_null(strstr(environment, "bare.conf"));
	assert_null(strstr(environment, "pbs"));
	free(environment);
}

static void assert_last_reason(const char *expected)
{
	const struct node_state node = {"n2", NODE_DRAIN, "nodevet: other words"};
	struct health health = {0};

	last_reason_recall(&node, &health);
	assert_string_equal(health.last_reason, expected);
}

static void each_change_is_an_event_and_its_reason_is_remembered(void **state)
{
	char reason[REASON_SIZE];
	struct node_change both = {"n[1-2]", ACTION_DRAIN, reason, "it is healthy",
				   STRINGS("n1", "n2")};
	struct records events = {0};

	setenv("NODEVET_STATE_DIR", *state, 1);
	reason_write(reason, sizeof(reason), REASON_PREFIX, "fan");
	assert_int_equal(scheduler_change(&bare, &settings, &both, &error), 0);
	assert_last_reason(reason);

	both.action = ACTION_UNDRAIN;
	change_status = -1;
	assert_int_equal(scheduler_change(&bare, &settings, &both, &error), -1);
	assert_last_reason(reason);
	change_status = 0;
	assert_int_equal(scheduler_change(&bare, &settings, &both, &error), 0);
	assert_last_reason("");

	history_read(&events, &error);
	assert_int_equal(events.count, 4);
	assert_string_equal(record_text(&events.items[1], "kind"), "drained");
	assert_string_equal(record_text(&events.items[1], "node"), "n2");
	assert_string_equal(record_text(&events.items[1], "reason"), "nodevet: fan");
	assert_string_equal(record_text(&events.items[2], "text"), "released n1: it is healthy");
	records_free(&events);
}

static void a_marker_has_one_value_and_replaces_what_0_1_0_left(void **state)
{
	setenv("NODEVET_STATE_DIR", *state, 1);
	assert_int_equal(mkdir("marks", 0755) + symlink("old text", "marks/n1"), 0);
	assert_null(marker_read("marks", "n1"));
	assert_true(marker_set("marks", "n1", "first") && marker_set("marks", "n1", "second"));
	assert_false(marker_is("marks", "n1", "first"));
	assert_true(marker_is("marks", "n1", "second"));
	assert_true(marker_set("marks", "n1", ""));
	assert_text_freed(marker_read("marks", "n1"), "");
	assert_int_equal(truncate("marks/n1", 2), 0);
	assert_text_freed(marker_read("marks", "n1"), "admin");
	assert_true(marker_set("marks", "n1", NULL));
	assert_null(marker_read("marks", "n1"));
}

/* Two gates can find the result stale at once, and one that had no marker would end the grace. */
static void two_writers_never_leave_a_marker_without_a_value(void **state)
{
	int failures = 0;
	int status;

	setenv("NODEVET_STATE_DIR", *state, 1);

	pid_t child = fork();
	for (int i = 0; i < 5000; i++) {
		failures += !marker_set("marks", "n1", TEXT("%d-%d", child, i));

		char *value = marker_read("marks", "n1");
		failures += !value;
		free(value);
	}
	if (child == 0)
		_exit(failures != 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(failures + status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_driver_that_drains_is_found),
		cmocka_unit_test(every_real_driver_has_the_members_that_are_required),
		cmocka_unit_test(what_a_driver_lacks_is_an_error),
		cmocka_unit_test(doctor_sees_the_daemon_of_a_driver_that_it_cannot_examine),
		cmocka_unit_test(a_driver_gets_no_other_schedulers_environment),
		scratch_test(each_change_is_an_event_and_its_reason_is_remembered),
		scratch_test(a_marker_has_one_value_and_replaces_what_0_1_0_left),
		scratch_test(two_writers_never_leave_a_marker_without_a_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
