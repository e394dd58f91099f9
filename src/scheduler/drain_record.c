/* Follows a drain of nodevet's through invalid registrations and reboots. */
#include "nodevet/scheduler/drain_record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/scheduler/caused_drain.h"
#include "nodevet/state/history.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

/* A reason that was replaced later than this after our last look may have been an admin's. */
#define LOOK_LIMIT_MS (5 * MINUTE_MS)

/* The time of the last look is kept this roughly, so that most looks write nothing. */
#define LOOK_PRECISION_MS (2 * MINUTE_MS)

/* In place of a boot id: the drain may be older than the node's present boot. */
#define EARLIER_BOOT "earlier"

/* The copy in a comment is the reason, this, the replacement's time stamp in seconds, and "]". */
#define COPY_TAG " [replaced:"

#define COPY(array, text) text_copy(array, sizeof(array), text)

bool drain_record_is_needed(const struct scheduler *scheduler)
{
	return scheduler->is_registration_reason && scheduler->has_crashed;
}

void drain_record_load(struct drain_record *record, const struct pairs *fields)
{
	*record = (struct drain_record){
		.seen_ms = record_number(fields, "seen_ms"),
		.was_starting = record_number(fields, "was_starting"),
		.was_waking = record_number(fields, "was_waking"),
		.replaced_ms = record_number(fields, "replaced_ms"),
		.power_ups = record_number(fields, "power_ups"),
		.powered_up_ms = record_number(fields, "powered_up_ms"),
	};
	COPY(record->reason, record_text(fields, "reason"));
	COPY(record->replacement, record_text(fields, "replacement"));
	COPY(record->boot, record_text(fields, "boot"));
}

void drain_record_store(const struct drain_record *record, const char *node,
			struct records *records)
{
	if (!*record->reason)
		return;

	struct pairs *fields = records_add(records, "node", node);
	pairs_add(fields, "reason", record->reason);
	pairs_add(fields, "replacement", record->replacement);
	pairs_add(fields, "boot", record->boot);
	record_set_number(fields, "seen_ms", record->seen_ms);
	record_set_number(fields, "was_starting", record->was_starting);
	record_set_number(fields, "was_waking", record->was_waking);
	record_set_number(fields, "replaced_ms", record->replaced_ms);
	record_set_number(fields, "power_ups", record->power_ups);
	record_set_number(fields, "powered_up_ms", record->powered_up_ms);
}

static void forget(struct drain_record *record)
{
	*record = (struct drain_record){.copied_ms = record->copied_ms};
}

/* Notes a look at which the scheduler had the reason, or its replacement with that time stamp. */
static void note_look(struct drain_record *record, const struct drain_look *look,
		      const char *replacement, int64_t replaced_ms)
{
	bool is_starting = look->is_unregistered || look->at_daemon_start;
	int64_t now_ms = clock_wall_ms();

	if (is_starting != record->was_starting || record->seen_ms > now_ms ||
	    record->seen_ms <= now_ms - LOOK_PRECISION_MS)
		record->seen_ms = now_ms;
	record->was_starting = is_starting;
	COPY(record->replacement, replacement);
	record->replaced_ms = replaced_ms;
}

/* Cuts the tag from the comment, whose rest may be the copy of a hold. */
static void read_copy(struct drain_record *record, struct node_state *state)
{
	char *tag = strstr(state->comment, COPY_TAG);
	char *end = NULL;
	int64_t seconds = tag ? (uint32_t)strtoll(tag + strlen(COPY_TAG), &end, 10) : 0;

	record->copied_ms = end && strcmp(end, "]") == 0 ? seconds * SECOND_MS : 0;
	if (!record->copied_ms)
		return;
	*tag = '\0';
	if (!*record->reason) {
		COPY(record->reason, state->comment);
		COPY(record->boot, EARLIER_BOOT);
		record->replaced_ms = record->copied_ms;
	}
}

/* Whether the scheduler's text took the place of our reason, with no admin's in between. */
static bool replaces_ours(const struct drain_record *record, const struct node_state *state)
{
	if (!*record->reason || !state->reason_wall_ms)
		return false;
	if (state->reason_wall_ms == record->replaced_ms)
		return true;

	/* The same text gets a new time stamp only if another one stood there meanwhile. */
	if (strcmp(state->reason, record->replacement) == 0)
		return false;

	/* The scheduler also renews the time stamp when it appends, as for a reboot. */
	if (record->replaced_ms && state->reason[reason_words_length(state->reason)] &&
	    (!*record->replacement || reason_is(state->reason, record->replacement)))
		return true;
	return (state->flags & NODE_INVALID || record->was_starting) &&
	       record->seen_ms >= state->reason_wall_ms - LOOK_LIMIT_MS;
}

static bool is_waking(const struct drain_look *look, const struct node_state *state)
{
	return state->flags & NODE_POWERED_OFF &&
	       (state->flags & NODE_POWERING_UP || look->is_unregistered || look->at_daemon_start);
}

/* Whether waking has erased our reason.  It erases an admin's too, so we must have just looked. */
static bool lost_ours(const struct drain_record *record, const struct node_state *state)
{
	return state->flags & NODE_DRAIN && !*state->reason && record->was_waking &&
	       record->seen_ms >= clock_wall_ms() - LOOK_LIMIT_MS;
}

/* Whether a drain under this reason must stay after a crash. */
static bool outlasts_crash(const char *reason, const struct scheduler_settings *settings)
{
	return reason_is_ours(reason, settings) && !may_resume_down(reason, settings);
}

/* Accepts the present boot where that needs no question to the scheduler. */
static void accept_boot(struct drain_record *record, const struct drain_look *look,
			const struct node_state *state)
{
	const char *resume_down = look->settings->resume_down;
	bool was_asked_for =
		look->is_unregistered && state->flags & (NODE_POWERING_UP | NODE_REBOOT_ISSUED);

	/* Only a person's work makes a registration valid again, and that mostly takes a reboot. */
	bool is_under_repair =
		record->replaced_ms && !(resume_down && strcmp(resume_down, "never") == 0);

	if (look->boot && (was_asked_for || is_under_repair || state->flags & NODE_MAINTENANCE ||
			   !outlasts_crash(record->reason, look->settings)))
		COPY(record->boot, look->boot);
	else if (!*record->boot && !look->boot)
		COPY(record->boot, EARLIER_BOOT);
	else if (!*record->boot && look->booted_ms)
		COPY(record->boot,
		     state->reason_wall_ms > look->booted_ms ? look->boot : EARLIER_BOOT);
}

void drain_record_observe(struct drain_record *record, const struct drain_look *look,
			  struct node_state *state)
{
	if (!drain_record_is_needed(look->scheduler))
		return;
	read_copy(record, state);

	bool is_out = state->flags & NODE_OUT;
	if (is_out && reason_is_nodevets(state->reason, look->settings)) {
		COPY(record->reason, state->reason);
		note_look(record, look, "", 0);
	} else if (is_out && look->scheduler->is_registration_reason(state->reason) &&
		   replaces_ours(record, state)) {
		note_look(record, look, state->reason, state->reason_wall_ms);
	} else if (lost_ours(record, state)) {
		record->replaced_ms = 0;
	} else {
		forget(record);
		return;
	}
	state->reason_is_unwritten = strcmp(state->reason, record->reason) != 0;
	if (*state->reason)
		record->was_waking = is_waking(look, state);
	COPY(state->reason, record->reason);
	accept_boot(record, look, state);
}

/* A hold that begins or ends cannot be written while the registration is invalid. */
static void follow_hold(struct drain_record *record, const struct drain_look *look,
			struct node_state *state, const struct health *health)
{
	bool is_held = reason_is_hold(health->reason);

	if (!record->replaced_ms || reason_is_hold(record->reason) == is_held ||
	    (health->built_in && !is_held) || !health_owns(health, record->reason, look->settings))
		return;
	COPY(record->reason, health->reason);
	COPY(state->reason, health->reason);
}

/* Asks the scheduler whether this boot follows a crash, once the node has registered. */
static void check_boot(struct drain_record *record, const struct drain_look *look,
		       const struct node_state *state, const struct health *health)
{
	const unsigned not_registered = NODE_DOWN | NODE_OFF_LIMITS | NODE_POWERED_OFF |
					NODE_POWERING_UP | NODE_UNREGISTERED | NODE_NOT_RESPONDING |
					NODE_REBOOT_ISSUED;
	struct error error;
	int crashed = 0;

	if (health->before_registration || state->flags & not_registered ||
	    record->boot_check != BOOT_UNCHECKED)
		return;

	/* A head node's first look at a drain costs nothing, or an outage would cost it a lot. */
	if (*record->boot || verdict_is_healthy(health->verdict))
		crashed = look->scheduler->has_crashed(look->settings, state->name,
						       *record->boot ? 0 : state->reason_wall_ms,
						       &error);
	if (crashed < 0)
		log_message(LOG_ERR, "cannot ask why %s rebooted: %s", state->name, error.text);
	if (crashed)
		record->boot_check = crashed < 0 ? BOOT_CHECK_FAILED : BOOT_AFTER_CRASH;
	else
		COPY(record->boot, look->boot);
}

void drain_record_review(struct drain_record *record, const struct drain_look *look,
			 struct node_state *state, struct health *health)
{
	health->caused_reason = caused_drain_find_by_time(look->scheduler, state, health);
	if (!*record->reason || !look->boot)
		return;
	follow_hold(record, look, state, health);
	if (reason_shows_crash(state->reason))
		COPY(record->boot, look->boot);
	if (strcmp(record->boot, look->boot) == 0 ||
	    !outlasts_crash(state->reason, look->settings) ||
	    !health_owns(health, state->reason, look->settings))
		return;
	check_boot(record, look, state, health);
	if (record->boot_check == BOOT_AFTER_CRASH) {
		reason_add_crash(state->reason, sizeof(state->reason));
		state->reason_is_unwritten = true;
	} else {
		health->boot_is_unchecked = strcmp(record->boot, look->boot) != 0;
	}
}

void drain_record_change(struct drain_record *record, const struct drain_look *look,
			 const struct node_state *state, const struct node_change *change)
{
	if (!drain_record_is_needed(look->scheduler))
		return;
	if (change->action == ACTION_POWER_UP) {
		record->power_ups++;
		record->powered_up_ms = record->seen_ms = clock_wall_ms();
		record->was_waking = true;
		return;
	}
	if (change->action != ACTION_DRAIN) {
		forget(record);
		return;
	}
	COPY(record->reason, change->reason);
	note_look(record, look, "", 0);
	record->was_waking = is_waking(look, state);

	/* A drain that comes before the registration hides a crash too. */
	if (!(state->flags & NODE_OUT))
		COPY(record->boot,
		     look->boot && !look->is_unregistered ? look->boot : EARLIER_BOOT);
	accept_boot(record, look, state);
}

int drain_record_copy(const struct drain_record *record, const struct drain_look *look,
		      const struct health *health, struct node_state *state, struct error *error)
{
	bool has_hold = reason_after_mark(state->comment) && reason_is_hold(state->comment);
	const char *reason = reason_is_hold(health->reason) ? health->reason : record->reason;

	if (!state->comment_is_known || (*state->comment && !has_hold && !record->copied_ms))
		return 0;
	if (record->replaced_ms == record->copied_ms &&
	    (!record->replaced_ms || strcmp(state->comment, reason) == 0))
		return 0;

	/* A driver knows our comments by their prefix, which an adopted reason lacks. */
	if (record->replaced_ms && !text_after(reason, "nodevet"))
		return 0;
	if (!record->replaced_ms && !has_hold)
		*state->comment = '\0';

	const char *copy =
		TEXT("%s" COPY_TAG "%" PRId64 "]", reason, record->replaced_ms / SECOND_MS);
	if (look->scheduler->set_comment(look->settings, state->name, state->comment_is_spare,
					 record->replaced_ms ? copy : state->comment, error) < 0)
		return error_prefix(error, "cannot set the comment of %s", state->name);
	return 0;
}
