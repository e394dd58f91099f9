/* Reads a node's reply, on the head node. */
#include <stdlib.h>
#include <string.h>

#include "nodevet/state/order.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/text.h"
#include "reply_format.h"

/* Until this uptime, a node is still starting its services, and may well reboot again. */
#define STARTED_MS (10 * MINUTE_MS)

const struct reply no_reply = {VERDICT_NONE, "", .boot = "", .history = "", .age_ms = -1};

static int read_check_field(struct reply *reply, const char *key, const char *value)
{
	struct reply_check *check = &reply->checks[reply->check_count - 1];

	if (*key == FACT_MARK)
		*ARRAY_APPEND(reply->facts, reply->fact_count) =
			(struct reply_fact){check->id, key + 1, value};
	else if (strcmp(key, "summary") == 0)
		check->summary = value;
	else if (strcmp(key, "faulted") == 0)
		check->faulted_ms = strtoll(value, NULL, 10);
	else if (strcmp(key, "status") == 0)
		return status_parse(value, &check->status);
	return 0;
}

static void read_reboot_sign(struct reply *reply, const char *key, const char *value)
{
	for (size_t i = 0; i < REBOOT_SIGN_COUNT; i++)
		if (strcmp(key, sign_keys[i]) == 0)
			reply->reboot_signs.since_ms[i] = strtoll(value, NULL, 10);
}

static void read_order_field(struct records *orders, const char *key, const char *value)
{
	if (strcmp(key, "kind") == 0)
		records_add(orders, key, value);
	else if (orders->count)
		pairs_add(&orders->items[orders->count - 1], key, value);
}

static int read_field(struct reply *reply, const char *key, char *value)
{
	static const struct field fields[] = {
		FIELD_AS("age", struct reply, age_ms),
		FIELD(struct reply, releases),
		FIELD(struct reply, built_in),
		FIELD_AS("released", struct reply, hold_released),
		FIELD_AS("uncommented", struct reply, offlined_without_comment),
		FIELD(struct reply, prolog_failed_ms),
		FIELD(struct reply, epilog_failed_ms),
		FIELD(struct reply, unregistered),
		FIELD(struct reply, tells_scheduler),
		FIELD(struct reply, site_scripts),
		FIELD(struct reply, diskless),
		FIELD(struct reply, signalled),
		FIELD(struct reply, takes_orders),
		FIELD(struct reply, knows_orders),
		FIELD(struct reply, config_hash),
		FIELD(struct reply, machine),
		FIELD(struct reply, parts_had),
		FIELD(struct reply, parts_open),
		FIELD_AS("shutdown", struct reply, reboot_signs.shutdown_scheduled),
		FIELD_AS("uptime", struct reply, uptime_ms),
		FIELD_AS("has_tests", struct reply, tests.exist),
		FIELD_AS("owes_tests", struct reply, tests.are_owed),
		FIELD_AS("awaits_tests", struct reply, tests.are_awaited),
		FIELD_AS("failed_tests", struct reply, tests.have_failed),
		FIELD_AS("tested_age", struct reply, tests.age_ms),
		{""},
	};

	if (strcmp(key, "check") == 0)
		*ARRAY_APPEND(reply->checks, reply->check_count) =
			(struct reply_check){value, STATUS_OK, ""};
	else if (strcmp(key, "abridged") == 0)
		reply->abridged = true;
	else if (reply->check_count)
		return read_check_field(reply, key, value);
	else if (text_after(key, ORDER_MARK))
		read_order_field(&reply->orders, key + strlen(ORDER_MARK), value);
	else if (strcmp(key, "verdict") == 0)
		return verdict_parse(value, &reply->verdict);
	else if (strcmp(key, "reason") == 0)
		reply->reason = value;
	else if (strcmp(key, "hold") == 0)
		reply->hold = value;
	else if (strcmp(key, "kept_out") == 0)
		reply->kept_out = value;
	else if (strcmp(key, "history") == 0)
		reply->history = value;
	else if (strcmp(key, "untested") == 0)
		reply->tests.untested = value;
	else if (strcmp(key, "caused") == 0)
		reply->caused_drains = value;
	else if (strcmp(key, "boot") == 0)
		reply->boot = value;
	else if (!fields_set(fields, reply, key, value))
		read_reboot_sign(reply, key, value);
	return 0;
}

int reply_parse(const char *line, struct reply *reply, struct error *error)
{
	*reply = no_reply;
	if (!wire_is_sealed(line))
		return error_set(error, "its reply was damaged or cut off");

	char *rest = reply->text = wire_copy_fields(line, REPLY_START);
	if (!rest)
		return error_set(error, "its reply is from another version of nodevet");
	for (char *key, *value; (key = wire_next_field(&rest, &value));) {
		if (!value || read_field(reply, key, value) < 0) {
			reply_free(reply);
			return error_set(error, "its reply was not understood");
		}
	}
	return 0;
}

void reply_free(struct reply *reply)
{
	free(reply->checks);
	free(reply->facts);
	records_free(&reply->orders);
	free(reply->text);
	*reply = no_reply;
}

static bool reports_orders(const struct reply *reply)
{
	struct order order;

	FOR_EACH(fields, &reply->orders)
		if (order_read(&order, fields, 0) && order_is_in_force(&order))
			return true;
	return !reply->knows_orders;
}

bool reply_is_quiet(const struct reply *reply)
{
	return reply->tells_scheduler && !reply->signalled && verdict_is_healthy(reply->verdict) &&
	       reply->uptime_ms >= STARTED_MS && !reply->reboot_signs.shutdown_scheduled &&
	       !reply->tests.are_owed && !reports_orders(reply);
}

const char *reply_fact(const struct reply *reply, const char *check, const char *name)
{
	FOR_EACH_IN(fact, reply->facts, reply->fact_count)
		if (strcmp(fact->name, name) == 0 && strcmp(fact->check, check) == 0)
			return fact->value;
	return NULL;
}

const char *reply_version_name(const char *check)
{
	return text_after(check, "version:");
}

/* The text goes to the scheduler, so it is cleaned again in case the node did not clean it. */
static char *fit_for_reason(const char *text)
{
	char *line = text_printable(text, CHARSET_ASCII);

	line[strnlen(line, REASON_LIMIT)] = '\0';
	return line;
}

void health_from_reply(struct health *health, const struct reply *reply)
{
	char *reason = *reply->reason ? fit_for_reason(reply->reason) : NULL;
	char *hold = reply->hold ? fit_for_reason(reply->hold) : NULL;

	health_from_header(health, &(struct result_header){reply->verdict, reason, hold,
							   reply->releases, reply->built_in});
	health->hold_released = reply->hold_released;
	health->caused_drains = reply->caused_drains;
	health->prolog_failed_ms = reply->prolog_failed_ms;
	health->epilog_failed_ms = reply->epilog_failed_ms;
	health->untested = reply->tests.untested;
	health->parts_open = reply->parts_open;
	free(reason);
	free(hold);
}
