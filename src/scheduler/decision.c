/* The drain decision.  The numbers are rows in docs/slurm-drains.md; the first match wins. */
#include "nodevet/scheduler/decision.h"

#include <string.h>

#include "nodevet/scheduler/caused_drain.h"
#include "nodevet/state/hardware.h"
#include "nodevet/util/text.h"

void health_from_header(struct health *health, const struct result_header *header)
{
	const char *reason = header->hold ? header->hold : header->reason;

	/* A healthy node is only ever drained to replace the reason of a hold that has ended. */
	if (verdict_is_healthy(header->verdict) && !header->hold)
		reason = HOLD_ENDED "; it returns after its reboot";
	*health = (struct health){
		.verdict = header->verdict,
		.may_release = header->releases,
		.built_in = header->built_in,
		.untested = header->untested,
		.parts_open = header->parts_open,
	};
	reason_write(health->reason, sizeof(health->reason),
		     header->hold ? HOLD_PREFIX : REASON_PREFIX, reason ? reason : "unhealthy");
}

/* Whether an unmarked reason is the current one, or the last one that this machine wrote. */
static bool is_known(const struct health *health, const char *reason)
{
	return reason_is(reason, health->reason) ||
	       (*health->last_reason && reason_is(reason, health->last_reason));
}

/* Whether somebody has replaced our marked reason, or has added to our words. */
static bool is_known_as_changed(const struct health *health, const char *reason)
{
	const char *last = health->last_reason;

	return reason_after_mark(last) || reason_extends(reason, last) ||
	       reason_extends(reason, health->reason);
}

bool health_owns(const struct health *health, const char *reason,
		 const struct scheduler_settings *settings)
{
	if (reason_lacks_mark(reason)) {
		bool known = is_known(health, reason);

		if (known ? text_after(reason, REASON_PREFIX) != NULL
			  : is_known_as_changed(health, reason))
			return known;
	}
	if (reason_is_hold(reason))
		return health->hold_released || reason_is_hold(health->reason);
	if (health->caused_reason && reason_is(reason, health->caused_reason))
		return true;
	return reason_is_ours(reason, settings) ||
	       caused_drain_is_listed(health->caused_drains, reason);
}

/* Whether the words of a reason start with one of these ids, which have commas between them. */
static bool starts_with_one_of(const char *words, const char *ids)
{
	for (size_t length; *ids; ids += length + (ids[length] == ',')) {
		length = strcspn(ids, ",");
		if (*ids == '*' || (strncmp(words, ids, length) == 0 && words[length] == ':'))
			return true;
	}
	return false;
}

bool drain_calls_for_tests(const struct node_state *node, const struct health *health,
			   const struct scheduler_settings *settings)
{
	const char *words = text_after(node->reason, REASON_PREFIX);

	if (!health->untested || !(node->flags & NODE_OUT) ||
	    !health_owns(health, node->reason, settings))
		return false;
	if (!words)
		return reason_is_hold(node->reason);
	return check_is_about_hardware(words) || text_after(words, HOLD_ENDED) ||
	       strstr(words, TESTS_DUE_WORDS) || starts_with_one_of(words, TESTS_RECORD) ||
	       starts_with_one_of(words, health->untested);
}

void drain_add_part_counts(const struct node_state *node, struct pairs *counts)
{
	if (node->flags & NODE_OUT &&
	    (text_after(node->reason, REASON_PREFIX) || text_after(node->reason, HOLD_PREFIX)))
		part_counts_add_from_reason(counts, node->reason);
}

/* Whether the node has fewer parts than its drain says, and its checks do not know that yet. */
static bool may_have_lost_parts(const struct node_state *node, const struct health *health)
{
	struct pairs had = {0};

	drain_add_part_counts(node, &had);

	bool is_short = part_counts_fall_short(health->parts_open, &had);
	pairs_free(&had);
	return is_short;
}

static struct decision while_rebooting(const struct node_state *node, const struct health *health,
				       bool ours)
{
	bool unclaimed = ours || !*node->reason || reason_is(node->reason, "reboot requested") ||
			 reason_is(node->reason, "Reboot ASAP") || reason_is(node->reason, "none");

	if (health->before_registration && unclaimed) /* 4 */
		return (struct decision){ACTION_DRAIN, "it came back from a reboot unhealthy"};
	return (struct decision){ACTION_NONE, "it is rebooting"}; /* 5 */
}

static struct decision when_drained_and_unhealthy(const struct node_state *node,
						  const struct health *health)
{
	const struct decision no_change = {ACTION_NONE, "it is already drained"};

	if (node->flags & (NODE_DOWN | NODE_UNREGISTERED | NODE_POWERING_UP)) /* 8, 9, 10 */
		return no_change;

	/* The same words without a mark are written again, so that a later change to them shows. */
	if (reason_is(node->reason, health->reason) &&
	    (reason_after_mark(node->reason) || !reason_after_mark(health->reason)))
		return no_change;

	/* Write a hold at once: on a diskless node, only the scheduler keeps it over a reboot. */
	if (reason_is_hold(health->reason))
		return (struct decision){ACTION_DRAIN, "it is held"};

	/* The same for a hold's end.  But the built-in config could not release the new reason. */
	if (reason_is_hold(node->reason))
		return health->built_in ? no_change
					: (struct decision){ACTION_DRAIN, "its hold has ended"};
	if (node->flags & NODE_REBOOT_REQUESTED || reason_shows_crash(node->reason)) /* 7, 8 */
		return no_change;

	/* Registering may set the node DOWN, and only a version's reason is resumed from DOWN. */
	if (health->before_registration && reason_is_for_version(node->reason))
		return no_change;
	return (struct decision){ACTION_DRAIN, "its fault has changed"}; /* 11 */
}

static struct decision when_unhealthy(const struct node_state *node, const struct health *health,
				      bool ours)
{
	/* Power saving can take a hold's drain off, and the next job would then wake the node. */
	bool lacks_hold = reason_is_hold(health->reason) && hold_was_erased(node);

	if (node->flags & NODE_OFF_LIMITS ||
	    (node->flags & NODE_POWERED_OFF && !lacks_hold)) /* 2, 3 */
		return (struct decision){ACTION_NONE, "it is not in use"};
	if (node->flags & NODE_REBOOT_ISSUED)
		return while_rebooting(node, health, ours);
	if (node->flags & NODE_OUT) {
		if (!ours) /* 6 */
			return (struct decision){ACTION_NONE, "somebody else took it out"};
		return when_drained_and_unhealthy(node, health);
	}
	if (node->flags & NODE_POWERING_UP && health->verdict == VERDICT_NONE) /* 12 */
		return (struct decision){ACTION_WAIT, "it is powering up for a job"};
	return (struct decision){ACTION_DRAIN, "it is unhealthy"}; /* 13 */
}

bool may_resume_down(const char *reason, const struct scheduler_settings *settings)
{
	const char *when = settings->resume_down ? settings->resume_down : "version";

	if (strcmp(when, "version") == 0)
		return reason_is_for_version(reason);
	return strcmp(when, "always") == 0;
}

static struct decision when_healthy(const struct node_state *node, const struct health *health,
				    bool ours, const struct scheduler_settings *settings)
{
	if (node->has_old_reason)
		return (struct decision){ACTION_UNDRAIN,
					 "it was put back by hand, and kept our reason"};
	if (!(node->flags & NODE_OUT)) /* 12, 13 */
		return (struct decision){ACTION_NONE, "it is in service"};
	if (!ours) /* 6 */
		return (struct decision){ACTION_NONE, "somebody else took it out"};
	if (node->flags & (NODE_OFF_LIMITS | NODE_POWERED_OFF)) /* 2, 3 */
		return (struct decision){ACTION_WAIT, "it is not in use"};
	if (node->flags & (NODE_REBOOT_ISSUED | NODE_REBOOT_REQUESTED)) { /* 4, 5, 7 */
		/* After the reboot, the node would no longer know that the hold had ended. */
		if (reason_is_hold(node->reason) && health->may_release && node->flags & NODE_DRAIN)
			return (struct decision){ACTION_DRAIN, "its hold has ended"};
		return (struct decision){ACTION_WAIT, "it is to reboot first"};
	}

	bool may_resume = node->flags & NODE_DRAIN && may_resume_down(node->reason, settings);
	if (node->flags & NODE_DOWN && !may_resume) /* 9 */
		return (struct decision){ACTION_NONE, "it is down, for an admin to resume"};
	if (reason_shows_crash(node->reason) && !may_resume) /* 8 */
		return (struct decision){ACTION_NONE,
					 "it rebooted unasked; an admin must resume it"};
	if (health->before_registration || node->flags & (NODE_UNREGISTERED | NODE_POWERING_UP) ||
	    (node->flags & NODE_DOWN && node->flags & NODE_NOT_RESPONDING)) /* 8, 10 */
		return (struct decision){ACTION_WAIT, "it has not registered yet"};
	if (health->boot_is_unchecked)
		return (struct decision){ACTION_WAIT, "it may have crashed"};
	if (node->flags & NODE_COMPLETING)
		return (struct decision){ACTION_WAIT, "a job is still completing"};
	if (node->flags & NODE_UNFAMILIAR)
		return (struct decision){ACTION_WAIT, "nodevet does not know its state"};

	if (may_have_lost_parts(node, health))
		return (struct decision){ACTION_WAIT, "it had more parts before its reboot"};
	if (drain_calls_for_tests(node, health, settings))
		return (struct decision){ACTION_WAIT, "its tests must pass first"};

	/* An admin can end a hold even under the built-in config, which releases nothing else. */
	if (!health->may_release &&
	    !(reason_is_hold(node->reason) && health->verdict == VERDICT_OK))
		return (struct decision){ACTION_WAIT, "this result releases nothing"};
	return (struct decision){node->flags & NODE_DOWN ? ACTION_RESUME
							 : ACTION_UNDRAIN, /* 8, 11 */
				 "it is healthy again"};
}

bool hold_was_erased(const struct node_state *node)
{
	return !(node->flags & NODE_OUT) && node->flags & (NODE_POWERED_OFF | NODE_POWERING_UP) &&
	       reason_after_mark(node->reason) && reason_is_hold(node->reason);
}

bool has_stale_reason(const struct node_state *node, const struct health *health)
{
	return !(node->flags & ~(NODE_BUSY | NODE_MAINTENANCE | NODE_NOT_RESPONDING)) &&
	       verdict_is_healthy(health->verdict) && !health->before_registration &&
	       reason_is_nodevets(node->reason, &(struct scheduler_settings){0});
}

/* Whether the scheduler lacks the reason that it should have, and would now keep it. */
static bool needs_its_reason(const struct node_state *node, bool ours)
{
	const unsigned unwritable = NODE_OFF_LIMITS | NODE_REBOOT_ISSUED;

	return node->reason_is_unwritten &&
	       (node->flags & (NODE_DRAIN | unwritable)) == NODE_DRAIN &&
	       (ours || reason_is_hold(node->reason) || reason_is_rollout(node->reason));
}

struct decision decide(const struct node_state *node, const struct health *health,
		       const struct scheduler_settings *settings)
{
	/* A drain could replace an admin's, which we would later release. */
	if (node->flags & NODE_DRAIN_HIDDEN)
		return (struct decision){ACTION_WAIT,
					 "the scheduler does not show if it is drained"};

	bool ours = health_owns(health, node->reason, settings);
	struct decision decision = verdict_is_healthy(health->verdict)
					   ? when_healthy(node, health, ours, settings)
					   : when_unhealthy(node, health, ours);

	if (!action_is_change(decision.action) && needs_its_reason(node, ours))
		return (struct decision){ACTION_DRAIN, "its reason was lost", .keeps_reason = true};
	return decision;
}
