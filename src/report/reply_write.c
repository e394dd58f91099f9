/* Writes this node's reply. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/check/inventory.h"
#include "nodevet/checks/shared_path.h"
#include "nodevet/report/event_lines.h"
#include "nodevet/runner/last_orders.h"
#include "nodevet/runner/running_scheduler.h"
#include "nodevet/scheduler/caused_drain.h"
#include "nodevet/scheduler/gate_calls.h"
#include "nodevet/scheduler/label.h"
#include "nodevet/scheduler/news_signal.h"
#include "nodevet/scheduler/sync.h"
#include "nodevet/state/history.h"
#include "nodevet/state/kept_events.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"
#include "reply_format.h"

/* Leaves room for the last field and the hash. */
#define CHECKS_LIMIT (WIRE_LINE_LIMIT - 64)

/* Returns whether the check fitted. */
static bool add_check(struct buffer *line, const struct check_record *record)
{
	const struct pairs *facts = &record->finding.facts;
	struct buffer fields = {0};

	wire_add_field(&fields, "check", record->id);
	if (record->status != STATUS_OK)
		wire_add_field(&fields, "status", status_name(record->status));
	if (record->status > STATUS_OK)
		wire_add_field(&fields, "summary", record->finding.summary.data);
	if (record->status > STATUS_OK && record->history.faulted_ms)
		buffer_format(&fields, "|faulted=%" PRId64, record->history.faulted_ms);
	FOR_EACH(fact, facts)
		wire_add_field(&fields, TEXT("%c%s", FACT_MARK, fact->name), fact->value);
	bool fits = line->length + fields.length <= CHECKS_LIMIT;
	if (fits)
		buffer_add(line, fields.data, fields.length);
	buffer_free(&fields);
	return fits;
}

static void add_checks(struct buffer *line, const struct result *result)
{
	bool whole = true;

	FOR_EACH_IN(record, result->records, result->count)
		if (record->status > STATUS_OK)
			whole &= add_check(line, record);
	FOR_EACH_IN(record, result->records, result->count)
		if (record->status <= STATUS_OK && record->finding.facts.count)
			whole &= add_check(line, record);
	wire_add_field(line, "abridged", whole ? NULL : "1");
}

static void add_reboot_signs(struct buffer *line)
{
	struct reboot_signs signs;

	buffer_format(line, "|uptime=%" PRId64, clock_now_ms());
	reboot_signs_read(&signs);
	wire_add_field(line, "shutdown", signs.shutdown_scheduled ? "1" : NULL);
	for (size_t i = 0; i < REBOOT_SIGN_COUNT; i++)
		if (signs.since_ms[i])
			buffer_format(line, "|%s=%" PRId64, sign_keys[i], signs.since_ms[i]);
}

/* All or none, since a head node puts back an order that is missing. */
static void add_orders(struct buffer *line, const struct result_header *header)
{
	struct orders orders = {0};
	struct records sent = {0};
	struct buffer fields = {0};

	wire_add_field(line, "takes_orders", paths_are_personal() ? NULL : "1");
	if (last_orders_read(&orders, header))
		wire_add_field(&fields, "knows_orders", "1");
	FOR_EACH(order, &orders)
		order_send(order, &sent);
	FOR_EACH(record, &sent) {
		FOR_EACH(field, record) {
			buffer_format(&fields, "|" ORDER_MARK "%s=", field->name);
			wire_add_text(&fields, field->value, ORDER_TEXT_LIMIT);
		}
	}
	if (fields.length <= CHECKS_LIMIT / 2)
		buffer_add_text(line, buffer_text(&fields));
	buffer_free(&fields);
	records_free(&sent);
	free(orders.items);
}

static void add_tests(struct buffer *line, const struct result *result)
{
	int64_t oldest_ms = INT64_MAX;
	bool are_owed = false;
	bool are_awaited = false;
	bool have_failed = false;
	bool has_other_fault = result->published.header.hold;

	FOR_EACH_IN(record, result->records, result->count) {
		if (record->history.is_test) {
			oldest_ms = MIN(oldest_ms, record->history.tested_ms);
			are_owed |= record->history.due_ms != 0;
			have_failed |= record->status == STATUS_FAIL;
		} else if (strcmp(record->id, TESTS_RECORD) == 0) {
			are_awaited = true;
		} else {
			has_other_fault |= record->status == STATUS_FAIL;
		}
	}
	if (oldest_ms == INT64_MAX)
		return;
	wire_add_field(line, "has_tests", "1");
	wire_add_field(line, "owes_tests", are_owed ? "1" : NULL);
	wire_add_field(line, "awaits_tests", are_awaited ? "1" : NULL);
	wire_add_field(line, "failed_tests",
		       have_failed && !are_awaited && !has_other_fault ? "1" : NULL);
	wire_add_field(line, "untested", result->published.header.untested);
	if (oldest_ms)
		buffer_format(line, "|tested_age=%" PRId64, MAX(clock_now_ms() - oldest_ms, 1));
}

static void add_parts(struct buffer *line, const struct result_header *header)
{
	if (!header->parts_had && !header->parts_open)
		return;
	buffer_format(line, "|machine=%016" PRIx64 "|parts_had=", inventory_machine());
	wire_add_text(line, header->parts_had ? header->parts_had : "", PART_COUNTS_LIMIT);
	buffer_add_text(line, "|parts_open=");
	wire_add_text(line, header->parts_open ? header->parts_open : "", PART_COUNTS_LIMIT);
}

/* Such a node tells its scheduler by its gate's answer.  The head node checks that it arrives. */
static bool is_polled(const struct result_header *header)
{
	const struct scheduler *scheduler = scheduler_named(header->scheduler.type);

	if (paths_are_personal() || !header->releases)
		return false;
	if (!scheduler)
		scheduler = scheduler_find_running();
	return scheduler && !scheduler->change && scheduler->list;
}

static bool has_labels(const struct result *result)
{
	FOR_EACH_IN(record, result->records, result->count)
		if (strcmp(record->id, PLACEMENT_RECORD) == 0 && record->finding.facts.count)
			return true;
	return false;
}

/* If such a mount fails, the node is sick and cannot tell the scheduler, which sees no change. */
static bool needs_shared_mount(const struct scheduler_settings *settings)
{
	const struct scheduler *named = scheduler_find(settings->type);
	bool needs = settings->conf && path_is_shared(settings->conf);

	/* Without a type, the gate serves whichever scheduler calls it. */
	FOR_EACH_SCHEDULER(scheduler) {
		if (named ? scheduler != named : !scheduler->usual_conf)
			continue;

		char *folders = scheduler_search_path(scheduler, settings);
		for (char *rest = folders, *folder; !needs && (folder = strsep(&rest, ":"));)
			needs = path_is_shared(folder);
		free(folders);
		if (!settings->conf && scheduler->usual_conf)
			needs = needs || path_is_shared(scheduler->usual_conf);
	}
	return needs;
}

static bool lacks_drain_command(const struct scheduler_settings *settings)
{
	const struct scheduler *named = scheduler_find(settings->type);

	FOR_EACH_SCHEDULER(scheduler)
		if ((!named || scheduler == named) && scheduler->lacks_drain_command &&
		    scheduler->lacks_drain_command(settings))
			return true;
	return false;
}

static struct node_wiring read_wiring(const struct scheduler_settings *settings)
{
	const struct scheduler *named = scheduler_find(settings->type);

	FOR_EACH_SCHEDULER(scheduler)
		if ((!named || scheduler == named) && scheduler->read_node_wiring)
			return scheduler->read_node_wiring(settings, path_is_shared);
	return (struct node_wiring){0};
}

/* The tests for shared mounts come first, since a read or a command could hang on one. */
static bool tells_scheduler(const struct result *result, unsigned *site_scripts)
{
	const struct result_header *header = &result->published.header;

	if (!node_tells_scheduler(header, has_labels(result)) ||
	    needs_shared_mount(&header->scheduler))
		return false;

	struct node_wiring wiring = read_wiring(&header->scheduler);
	*site_scripts = wiring.site_scripts;
	return !wiring.includes_shared_file && !lacks_drain_command(&header->scheduler);
}

static void add_flag_time(struct buffer *line, const char *key, const char *flag)
{
	int64_t set_ms = sync_flag_time_ms(flag);

	if (set_ms)
		buffer_format(line, "|%s=%" PRId64, key, set_ms);
}

static void write_reply(const struct result *result, bool tells, unsigned site_scripts,
			const char *history, struct buffer *line)
{
	const struct result_header *header = &result->published.header;
	char *caused_drains = caused_drain_list();

	buffer_format(line, REPLY_START "verdict=%s", verdict_name(header->verdict));
	wire_add_field(line, "reason", header->reason);
	wire_add_field(line, "hold", header->hold);
	wire_add_field(line, "kept_out", header->kept_out);
	wire_add_field(line, "releases", header->releases ? "1" : NULL);
	wire_add_field(line, "built_in", header->built_in ? "1" : NULL);
	wire_add_field(line, "released", sync_has_flag(SYNC_HOLD_ENDED) ? "1" : NULL);
	wire_add_field(line, "uncommented",
		       sync_has_flag(SYNC_OFFLINED_WITHOUT_COMMENT) ? "1" : NULL);
	wire_add_field(line, "caused", caused_drains);
	free(caused_drains);
	add_flag_time(line, "prolog_failed_ms", SYNC_CAUSED_PROLOG_ERROR);
	add_flag_time(line, "epilog_failed_ms", SYNC_CAUSED_EPILOG_ERROR);
	wire_add_field(line, "unregistered", scheduler_awaits_registration() ? "1" : NULL);
	wire_add_field(line, "tells_scheduler", tells ? "1" : NULL);
	wire_add_field(line, "site_scripts", site_scripts ? TEXT("%u", site_scripts) : NULL);
	wire_add_field(line, "diskless", tells && kept_events_lack_disk() ? "1" : NULL);
	wire_add_field(line, "signalled", sync_has_flag(SIGNAL_IS_SENT) ? "1" : NULL);
	if (header->published_ms)
		buffer_format(line, "|age=%" PRId64, clock_now_ms() - header->published_ms);
	if (header->config_hash)
		buffer_format(line, "|config_hash=%" PRId64, header->config_hash);
	add_tests(line, result);
	add_parts(line, header);
	wire_add_field(line, "boot", clock_boot_id());
	wire_add_field(line, "history", history);
	wire_add_field(line, "node", sync_node_name(header));
	add_reboot_signs(line);
	add_orders(line, header);
	add_checks(line, result);
	wire_seal(line);
}

void reply_write(const struct result *result, struct buffer *line)
{
	unsigned site_scripts = 0;
	bool tells = tells_scheduler(result, &site_scripts) || is_polled(&result->published.header);

	write_reply(result, tells, site_scripts, event_lines_stamp().text, line);
}

void reply_write_unpublished(const struct result *result, struct buffer *line)
{
	write_reply(result, false, 0, history_stamp().text, line);
}
