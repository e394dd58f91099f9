/* The records of a result, and their lines in its body. */
#include "nodevet/result.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/text.h"
#include "quotes.h"

/* A track is written as its numbers in order, so a new one may only be added at its end. */
#define TRACK_NUMBERS (sizeof(struct track) / sizeof(int64_t))
#define TRACK_NUMBERS_IN_0_1 12

struct record *result_add(struct result *result, const char *id)
{
	struct record *record = ARRAY_APPEND(result->records, result->count);

	record->id = xstrdup(id);
	return record;
}

struct record *result_add_dormant(struct result *result, const char *id)
{
	struct record *record = ARRAY_APPEND(result->dormant, result->dormant_count);

	record->id = xstrdup(id);
	return record;
}

void result_swap_records(struct result *left, struct result *right)
{
	SWAP(struct record *, left->records, right->records);
	SWAP(size_t, left->count, right->count);
	SWAP(struct record *, left->dormant, right->dormant);
	SWAP(size_t, left->dormant_count, right->dormant_count);
}

const char *result_keep(struct result *result, const char *text)
{
	if (!text)
		return NULL;
	strings_add(&result->owned, text);
	return result->owned.items[result->owned.count - 1];
}

void record_free(struct record *record)
{
	free(record->id);
	buffer_free(&record->note);
	finding_free(&record->finding);
}

void result_free(struct result *result)
{
	for (size_t i = 0; i < result->count; i++)
		record_free(&result->records[i]);
	for (size_t i = 0; i < result->dormant_count; i++)
		record_free(&result->dormant[i]);
	free(result->records);
	free(result->dormant);
	result->records = result->dormant = NULL;
	result->count = result->dormant_count = 0;
	strings_free(&result->owned);
	result->published.head = (struct head){.verdict = VERDICT_NONE};
}

char *record_detail(const struct record *record, enum audience audience)
{
	const char *parts[] = {buffer_text(&record->finding.detail),
			       audience == FOR_OWNER ? buffer_text(&record->finding.quote) : "",
			       buffer_text(&record->note), record->silenced ? "silenced" : ""};
	struct buffer detail = {0};

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (*parts[i]) {
			buffer_separate(&detail, "; ");
			buffer_add_text(&detail, parts[i]);
		}
	}
	return buffer_take(&detail);
}

char *record_describe(const struct record *record, enum audience audience)
{
	char *detail = record_detail(record, audience);
	char *line = xformat("%s: %s: %s%s%s%s", record->id, status_name(record->status),
			     buffer_text(&record->finding.summary), *detail ? " (" : "", detail,
			     *detail ? ")" : "");

	free(detail);
	return line;
}

static void write_record(const char *key, const struct record *record, struct buffer *body)
{
	int64_t numbers[TRACK_NUMBERS];

	buffer_format(body, "\n%s ", key);
	text_add_escaped(body, record->id);
	buffer_format(body, "\nstatus %s%s\n", status_name(record->status),
		      record->silenced ? " silenced" : "");
	if (record->note.length) {
		buffer_add_text(body, "note ");
		text_add_escaped(body, record->note.data);
		buffer_add_char(body, '\n');
	}
	finding_write(&record->finding, body);

	memcpy(numbers, &record->track, sizeof(numbers));
	buffer_add_text(body, "track");
	for (size_t i = 0; i < TRACK_NUMBERS; i++) {
		if (numbers[i])
			buffer_format(body, " %" PRId64, numbers[i]);
		else
			buffer_add_text(body, " 0");
	}
	buffer_add_char(body, '\n');
}

void result_write_body(const struct result *result, struct buffer *body)
{
	for (size_t i = 0; i < result->count; i++)
		write_record("check", &result->records[i], body);
	for (size_t i = 0; i < result->dormant_count; i++)
		write_record("dormant", &result->dormant[i], body);
}

static int parse_record_line(struct record *record, const char *key, char *value)
{
	int64_t numbers[TRACK_NUMBERS];

	if (strcmp(key, "status") == 0) {
		const char *name = strsep(&value, " ");

		record->silenced = value;
		return status_parse(name, &record->status);
	}
	if (strcmp(key, "note") == 0) {
		buffer_add_text(&record->note, text_unescape(value));
		return 0;
	}
	if (strcmp(key, "track") != 0)
		return finding_read_line(&record->finding, key, value);
	size_t count = 0;
	while (*value && count < TRACK_NUMBERS)
		numbers[count++] = strtoll(value, &value, 10);
	memcpy(&record->track, numbers, count * sizeof(*numbers));

	/* 0.1.0 quoted in public, and judged by other rules, so each check is due again. */
	if (count == TRACK_NUMBERS_IN_0_1) {
		SWAP(struct buffer, record->finding.detail, record->finding.quote);
		record->track.fingerprint = 0;
		record->is_from_0_1 = true;
	}
	return 0;
}

int result_parse_body(struct result *result, char *body)
{
	struct record *record = NULL;

	for (char *line; (line = text_next_line(&body));) {
		const char *key = strsep(&line, " ");

		if (!*key)
			continue;
		if (line && strcmp(key, "check") == 0)
			record = result_add(result, text_unescape(line));
		else if (line && strcmp(key, "dormant") == 0)
			record = result_add_dormant(result, text_unescape(line));
		else if (!line || !record || parse_record_line(record, key, line) < 0)
			return -1;
	}
	return 0;
}

/* Frees the body. */
static bool take_body(struct result *result, struct buffer *body)
{
	bool understood = result_parse_body(result, body->data) == 0;

	if (!understood) {
		result_free(result);
		result->published.head.reason = "no verdict: the result is from another version";
	}
	if (result->count)
		quotes_load(result);
	buffer_free(body);
	return understood;
}

void result_load(struct result *result)
{
	struct buffer body = {0};

	published_read(&result->published, &body);
	take_body(result, &body);
}

bool result_load_own(struct result *result)
{
	struct buffer body = {0};

	return published_read_own(&result->published, &body) && take_body(result, &body);
}

int result_publish(const struct result *result, struct error *error)
{
	struct buffer body = {0};

	quotes_save(result);
	result_write_body(result, &body);
	int status = published_write(&result->published.head, &body, error);
	buffer_free(&body);
	return status;
}

int result_set_aside(const struct result *result, struct error *error)
{
	struct buffer body = {0};

	result_write_body(result, &body);
	int status = published_set_aside(&result->published.head, &body, error);
	buffer_free(&body);
	return status;
}

bool result_load_aside(struct result *result)
{
	struct buffer body = {0};

	return published_read_aside(&result->published, &body) && take_body(result, &body);
}
