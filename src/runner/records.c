/* Matching records to checks, and to what an admin types. */
#include <string.h>

#include "nodevet/index.h"
#include "nodevet/pattern.h"
#include "private.h"

/* Leaves the old record with nothing but its id. */
static void move_record(struct record *to, struct record *from)
{
	char *id = to->id;

	*to = *from;
	*from = (struct record){.id = from->id};
	to->id = id;
}

void records_carry_over(struct result *result, const struct check *checks, size_t count,
			struct result *previous)
{
	struct index old = {0};

	for (size_t i = 0; i < previous->count; i++)
		index_add(&old, previous->records[i].id, &previous->records[i]);
	for (size_t i = 0; i < count; i++) {
		struct record *record = result_add(result, checks[i].id);
		struct record *before = index_find(&old, checks[i].id);

		if (before)
			move_record(record, before);
		record->track.warn_only = checks[i].warn_only;
	}
	index_free(&old);
}

void records_keep_all(struct result *result, struct result *previous)
{
	for (size_t i = 0; i < previous->count; i++) {
		struct record *old = &previous->records[i];

		if (strcmp(old->id, CONFIG_RECORD) != 0 && strcmp(old->id, CRON_RECORD) != 0)
			move_record(result_add(result, old->id), old);
	}
}

void records_add_own(struct result *result, struct result *previous, const char *id,
		     enum status status, const char *summary)
{
	struct record *record = result_add(result, id);

	for (size_t i = 0; i < previous->count; i++)
		if (strcmp(previous->records[i].id, id) == 0)
			record->status = previous->records[i].status;
	record->finding.status = status;
	record->track.failing = status == STATUS_FAIL;
	buffer_add_text(&record->finding.summary, summary);
}

bool check_id_matches(const char *typed, const char *id)
{
	size_t kind_length = strcspn(id, ":");
	struct error ignored;

	if (strncasecmp(typed, id, kind_length) == 0 &&
	    (!typed[kind_length] || strcmp(typed + kind_length, id + kind_length) == 0))
		return true;
	return !pattern_is_literal(typed) && pattern_validate(typed, &ignored) == 0 &&
	       pattern_test(typed, id);
}
