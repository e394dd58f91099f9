/* A node's reply to a head node: its result as one line.  docs/fleet.md has the format. */
#pragma once

#include "nodevet/report/wire.h"
#include "nodevet/scheduler/decision.h"
#include "nodevet/state/record.h"
#include "nodevet/state/result.h"
#include "nodevet/system/reboot_signs.h"

#define REPLY_PREFIX "nodevet-reply "

/* Starts the error of a node that will never obey an order. */
#define ORDER_REFUSED "refused"

struct reply_check {
	const char *id;
	enum status status;
	const char *summary; /* "" for a check that is neither failing nor warning */
	int64_t faulted_ms;  /* the uptime at its newest fault; 0 if unknown */
};

struct reply_fact {
	const char *check; /* its id */
	const char *name;
	const char *value;
};

/* What a node says of its active tests. */
struct reply_tests {
	bool exist;
	bool are_owed;        /* it will run some before it returns, whatever else keeps it out */
	bool are_awaited;     /* only they keep it out, and some have yet to run */
	bool have_failed;     /* only they keep it out, and all have run */
	int64_t age_ms;       /* since the oldest of their last runs began; 0 if one has not run */
	const char *untested; /* as in the result's header */
};

/* Every field comes from another machine: do not trust it. */
struct reply {
	enum verdict verdict;
	const char *reason;   /* never NULL */
	const char *hold;     /* NULL unless the node is held */
	const char *kept_out; /* as in the result's header */
	const char *boot;     /* the boot id, even with no verdict */
	const char *history;  /* see event_lines_stamp(); "" from 0.1.0 */
	int64_t config_hash;  /* as in the result; 0 if it is not given */
	int64_t age_ms;       /* of the result; -1 if there is none */
	bool releases;        /* whether the result may put a drained node back in service */
	bool built_in;        /* its checks are those of the built-in default config */
	bool hold_released;
	bool offlined_without_comment;
	const char *caused_drains; /* see caused_drain.h; NULL for none */
	int64_t prolog_failed_ms;  /* these two as in struct health */
	int64_t epilog_failed_ms;
	bool unregistered;    /* it has just booted, and slurmd may not have registered */
	bool tells_scheduler; /* of a fault, by itself: see gate_calls.h */
	int64_t site_scripts; /* as in struct node_wiring */
	bool diskless;        /* a reboot would lose its new events and silences */
	bool signalled;       /* it has had news lately: see news_signal.h */
	int64_t uptime_ms;    /* the clock of `reboot_signs`; 0 if it is not given */
	struct reboot_signs reboot_signs;
	bool takes_orders;     /* false for 0.1.0, and if the launcher is not root there */
	bool knows_orders;     /* false also if it cannot read its hold */
	struct records orders; /* its last orders, for order_read() */
	struct reply_tests tests;
	const char *machine;   /* see inventory_machine(); NULL unless it counts its parts */
	const char *parts_had; /* these two as in the result's header */
	const char *parts_open;
	bool abridged;              /* checks or facts were left out, to stay within the limit */
	struct reply_check *checks; /* those that fail or warn, then those that have facts */
	size_t check_count;
	struct reply_fact *facts;
	size_t fact_count;
	char *text; /* what the strings point into */
};

/* Has no verdict, no checks, and empty strings. */
extern const struct reply no_reply;

/* Appends this node's reply: printable ASCII, without a newline. */
void reply_write(const struct result *result, struct buffer *line);

/* The same for `fleet try`.  It makes no file, as the first reply does to count the gate's calls.
 */
void reply_write_unpublished(const struct result *result, struct buffer *line);

/*
 * Parses a line, or sets *reply to `no_reply`.  The error has no node name, so it can be grouped.
 */
int reply_parse(const char *line, struct reply *reply, struct error *error);

/* Sets *reply to `no_reply`. */
void reply_free(struct reply *reply);

/* Whether the node itself gives a sync no reason to ask it again within the hour. */
bool reply_is_quiet(const struct reply *reply);

/* Returns a fact of the check with this id, or NULL. */
const char *reply_fact(const struct reply *reply, const char *check, const char *name);

/* Returns the title in the id of a `version` check, or NULL for any other kind of check. */
const char *reply_version_name(const char *check);

/* Fills in the input of decide() from a reply. */
void health_from_reply(struct health *health, const struct reply *reply);
