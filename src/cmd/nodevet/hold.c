/* `nodevet hold` keeps the node out of service until `nodevet release`. */
#include <stdlib.h>
#include <string.h>

#include "nodevet/runner/diskless.h"
#include "nodevet/runner/overrides.h"
#include "nodevet/runner/running_scheduler.h"
#include "nodevet/state/history.h"
#include "nodevet/state/part_counts.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/result_file.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"
#include "override.h"

/* The shipped configs poll the gate every 10 s, and the answer then takes a moment to arrive. */
#define NEXT_POLL_MS (12 * SECOND_MS)

struct hold {
	const char *text;
	bool is_restored; /* it is no new order, and must not pass for one */
	bool is_lost_at_reboot;
};

/* A hold replaces the drain's reason, which tells a diskless node's next boot of a lost part. */
static char *with_part_counts(const char *words, const char *reason)
{
	const char *counts = reason ? part_counts_find(reason) : NULL;

	if (!counts || !*words || part_counts_find(words))
		return xstrdup(words);
	return xformat("%s %.*s", words, (int)strcspn(counts, ")") + 1, counts);
}

/*
 * A scheduler that copies holds learns of a change at its next poll.  A reboot before that would
 * lose a release, or a diskless node's hold.
 */
static void await_next_poll(const struct scheduler_settings *settings)
{
	const struct scheduler *scheduler = scheduler_named(settings->type);

	if (paths_are_personal() || !scheduler || !scheduler->copies_holds ||
	    !scheduler_is_running(scheduler))
		return;
	printf("waiting until %s has asked the gate\n", scheduler->title);
	fflush(stdout);
	clock_sleep_ms(NEXT_POLL_MS);
}

static int begin_hold(void *context, struct error *error)
{
	const struct hold *hold = context;
	const struct order order = order_make(ORDER_HOLD, "", hold->text);
	int status = cli_change_hold(hold->text, error);

	if (status < 0)
		return -1;
	if (hold->is_restored)
		history_add(LOG_NOTICE, (struct event){"held", .reason = hold->text}, "held: %s",
			    hold->text);
	else
		cli_note_order(&order);
	if (status == 0 && !hold->is_lost_at_reboot)
		puts("held until nodevet release");
	else
		printf("held, but this node %s forget that if it reboots\n",
		       status == STORE_DISK_FAILED ? "may" : "will");
	return status;
}

static int end_hold(void *unused, struct error *error)
{
	struct order order = order_make(ORDER_HOLD, "", "");
	int status = cli_change_hold(NULL, error);

	(void)unused;
	if (status < 0)
		return -1;
	order.ends = true;
	cli_note_order(&order);
	puts("not held any more");
	return status;
}

static int hold(const struct invocation *call, struct error *error)
{
	char *words = strings_join(&call->arguments, " ");
	bool is_restored = cli_flag(call, "restored");
	struct diskless_state diskless = {MEMORY_KEPT};
	struct result_file last;

	result_file_read_own(&last, NULL);
	if (!is_restored && !paths_are_personal())
		diskless = diskless_examine(&last.header.scheduler);

	char *text = with_part_counts(text_trim(words), is_restored ? NULL : last.header.reason);
	struct hold hold = {text, is_restored, diskless.loses_hold};
	int status = *hold.text ? cli_override(begin_hold, &hold, error)
				: error_set(error, "say why the node is held");

	free(text);
	free(words);
	if (status == 0 && hold.is_lost_at_reboot)
		return error_set(error, "this node has no disk, and its scheduler stores no hold "
					"from here; use nodevet fleet hold on the head node");
	if (status == 0 && diskless.memory != MEMORY_KEPT)
		await_next_poll(&last.header.scheduler);
	return status < 0 || is_restored ? status : cli_signal_head_node(error);
}

static int release(const struct invocation *call, struct error *error)
{
	struct result_file last;

	(void)call;
	if (cli_override(end_hold, NULL, error) < 0)
		return -1;
	result_file_read_own(&last, NULL);
	await_next_poll(&last.header.scheduler);
	return 0;
}

const struct command hold_command = {
	.name = "hold",
	.arguments = "TEXT",
	.help = "keep this node out of service, across reboots",
	.flags = FLAGS({"restored", NULL, "used by the gate: the text is the scheduler's copy"}),
	.min_arguments = 1,
	.max_arguments = ANY_NUMBER,
	.run = hold,
};

const struct command release_command = {
	.name = "release",
	.help = "end a hold and check again; the node returns once every check has passed",
	.run = release,
};
