/* Every time is in milliseconds since 1970, by the head node's clock.  0 means never or not yet. */
#include "schema.h"

#include <stddef.h>

/* What happened.  `node` is "" for the whole cluster, and `source` is node, head or scheduler. */
static const char events[] =
	"CREATE TABLE events (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, node TEXT NOT NULL,"
	" event TEXT NOT NULL, source TEXT NOT NULL, check_id TEXT, reason TEXT, detail TEXT,"
	" jobs TEXT);"
	"CREATE INDEX events_by_time ON events (time);"
	"CREATE INDEX configs_by_time ON events (time) WHERE event = 'reconfigured';"
	"CREATE INDEX repeats_by_node ON events (node, time) WHERE event = 'repeat_offender';";

/*
 * Ask the view `node_events` for one node's events.  Its index starts with the fortnight, so that
 * news from every node goes to a few pages, and not to one page for each node.
 */
#define FORTNIGHT "1209600000"
static const char node_events[] =
	"CREATE INDEX events_by_node ON events (time / " FORTNIGHT ", node, time);"
	"CREATE VIEW node_events AS WITH RECURSIVE fortnights (fortnight) AS ("
	" SELECT (SELECT min(time) FROM events) / " FORTNIGHT " UNION ALL"
	" SELECT (SELECT min(time) FROM events WHERE time >= (fortnight + 1) * " FORTNIGHT
	") / " FORTNIGHT " FROM fortnights WHERE fortnight NOT NULL)"
	" SELECT events.* FROM fortnights CROSS JOIN events INDEXED BY events_by_node"
	" ON time / " FORTNIGHT " = fortnight;";

/* Each time that a node could take no job.  The cause and the reason are those it began with. */
static const char outages[] =
	"CREATE TABLE outages (id INTEGER PRIMARY KEY, node TEXT NOT NULL, began INTEGER NOT NULL,"
	" ended INTEGER NOT NULL, cause TEXT NOT NULL, reason TEXT NOT NULL,"
	" is_planned INTEGER NOT NULL);"
	"CREATE INDEX outages_by_end ON outages (ended);";

/* Each node that the scheduler has listed, as the last sync saw it.  `outage` is its open one. */
static const char nodes[] =
	"CREATE TABLE nodes (name TEXT PRIMARY KEY, added INTEGER NOT NULL,"
	" removed INTEGER NOT NULL, changed INTEGER NOT NULL, is_out INTEGER NOT NULL,"
	" reason TEXT NOT NULL, is_not_responding INTEGER NOT NULL,"
	" unreachable_since INTEGER NOT NULL, outage INTEGER NOT NULL) WITHOUT ROWID;";

/*
 * How far each node's own history has been read.  The head node's has the name "".  The record may
 * lack events from `behind_since` on.
 */
static const char cursors[] =
	"CREATE TABLE cursors (node TEXT PRIMARY KEY, boot TEXT NOT NULL, stamp TEXT NOT NULL,"
	" uptime_us INTEGER NOT NULL, behind_since INTEGER NOT NULL,"
	" config_hash INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;";

/*
 * Each time from the last that was heard of a node until its next boot.  Its events are lost unless
 * the node has kept them.  `boot` is the one that ended, and `uptime_us` its last event on record.
 */
static const char reboot_gaps[] =
	"CREATE TABLE reboot_gaps (node TEXT NOT NULL, boot TEXT NOT NULL,"
	" uptime_us INTEGER NOT NULL, began INTEGER NOT NULL, ended INTEGER NOT NULL,"
	" PRIMARY KEY (node, boot)) WITHOUT ROWID;"
	"CREATE INDEX reboot_gaps_by_end ON reboot_gaps (ended);";

/*
 * The incidents that have not ended, and their nodes.  `grew` is when a node last joined, and
 * `told` is how many nodes the last message named.
 */
static const char incidents[] =
	"CREATE TABLE incidents (id INTEGER PRIMARY KEY AUTOINCREMENT, cause TEXT NOT NULL,"
	" reason TEXT NOT NULL, began INTEGER NOT NULL, grew INTEGER NOT NULL,"
	" told INTEGER NOT NULL);"
	"CREATE TABLE members (node TEXT NOT NULL, incident INTEGER NOT NULL,"
	" joined INTEGER NOT NULL, parted INTEGER NOT NULL, is_back INTEGER NOT NULL,"
	" was_reconfigured INTEGER, PRIMARY KEY (node, incident)) WITHOUT ROWID;"
	"CREATE INDEX members_by_incident ON members (incident);";

/* The messages that `notify` has not yet taken. */
static const char messages[] =
	"CREATE TABLE messages (id INTEGER PRIMARY KEY, time INTEGER NOT NULL,"
	" incident INTEGER NOT NULL, json TEXT NOT NULL);";

/* What a vendor asks for, for each hardware fault.  `text` is NULL until the node has sent it. */
static const char evidence[] =
	"CREATE TABLE evidence (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, node TEXT NOT NULL,"
	" boot TEXT NOT NULL, check_id TEXT NOT NULL, reason TEXT, attempts INTEGER NOT NULL,"
	" text TEXT);"
	"CREATE INDEX evidence_by_time ON evidence (time);"
	"CREATE INDEX evidence_to_fetch ON evidence (node) WHERE text IS NULL;";

/* One row, with the time of the last sync that was stored. */
static const char syncs[] = "CREATE TABLE last_sync (time INTEGER NOT NULL);"
			    "INSERT INTO last_sync VALUES (0);";

/* Each stretch of time in which syncs ran, and each in which a node was removed and came back. */
static const char spans[] =
	"CREATE TABLE coverage (began INTEGER NOT NULL, ended INTEGER NOT NULL);"
	"CREATE TABLE absences (node TEXT NOT NULL, began INTEGER NOT NULL,"
	" ended INTEGER NOT NULL);";

/* At most one row: the last `fleet compare`, as its JSON without the list of outliers. */
static const char comparison[] = "CREATE TABLE comparison (json TEXT NOT NULL);";

const char *const schema[] = {events,      node_events, outages,  nodes,    cursors,
			      reboot_gaps, incidents,   messages, evidence, syncs,
			      spans,       comparison,  NULL};
