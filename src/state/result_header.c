/*
 * The header of a result: its one writer and its one reader.  A reader passes over keys that it
 * does not know, so a key can be added without leaving an older gate with no verdict.
 */
#include "nodevet/state/result_header.h"

#include <inttypes.h>
#include <string.h>

#include "nodevet/state/record.h"
#include "nodevet/util/text.h"

#define FIRST_LINE "nodevet-result 1\n"

static const char verdict_names[][5] = {"ok", "warn", "fail", "none"};

static const struct field fields[] = {
	FIELD(struct result_header, releases),
	FIELD(struct result_header, reason),
	FIELD(struct result_header, hold),
	FIELD(struct result_header, kept_out),
	FIELD(struct result_header, node),
	FIELD(struct result_header, node_was_given),
	FIELD(struct result_header, trial_since_ms),
	FIELD(struct result_header, config),
	FIELD(struct result_header, config_hash),
	FIELD(struct result_header, built_in),
	FIELD(struct result_header, missed_daemon),
	FIELD(struct result_header, untested),
	FIELD(struct result_header, tests_are_due),
	FIELD(struct result_header, parts_had),
	FIELD(struct result_header, parts_open),
	FIELD(struct result_header, boot),
	FIELD(struct result_header, published_ms),
	FIELD(struct result_header, published_wall_ms),
	FIELD(struct result_header, max_age_ms),
	FIELD(struct result_header, duration_us),
	FIELD_AS("scheduler", struct result_header, scheduler.type),
	FIELD_AS("scheduler_node", struct result_header, scheduler.node),
	FIELD_AS("scheduler_bin_dir", struct result_header, scheduler.bin_dir),
	FIELD_AS("scheduler_conf", struct result_header, scheduler.conf),
	FIELD_AS("scheduler_resume_down", struct result_header, scheduler.resume_down),
	{""},
};

const char *verdict_name(enum verdict verdict)
{
	return verdict_names[verdict];
}

int verdict_parse(const char *name, enum verdict *verdict)
{
	for (size_t i = 0; i < COUNT_OF(verdict_names); i++) {
		if (strcmp(name, verdict_names[i]) == 0) {
			*verdict = (enum verdict)i;
			return 0;
		}
	}
	return -1;
}

const char *result_why_closed(const struct result_header *header)
{
	if (verdict_is_healthy(header->verdict))
		return header->kept_out;
	return header->reason ? header->reason : "unhealthy";
}

int result_header_write(const struct result_header *header, const struct buffer *body,
			struct buffer *out, struct error *error)
{
	struct buffer lines = {0};

	field_write(&lines, "verdict", verdict_name(header->verdict));
	field_write(&lines, "releases", header->releases ? NULL : "no");
	fields_write(fields, header, &lines);
	for (size_t i = 0; i < header->scheduler.adopt_count; i++)
		field_write(&lines, "scheduler_adopt", header->scheduler.adopt[i]);
	buffer_format(&lines, "body_version 2\nbody %zu %" PRIu64 "\n", body->length,
		      text_hash(body->data, body->length));

	buffer_format(out, FIRST_LINE "head %zu %" PRIu64 "\n%s", lines.length,
		      text_hash(lines.data, lines.length), lines.data);
	buffer_free(&lines);
	if (out->length >= HEADER_SIZE_LIMIT)
		return error_set(error, "the config's path and scheduler section are too long");
	buffer_add(out, buffer_text(body), body->length);
	return 0;
}

static void parse_line(const char *key, char *value, struct result_header *header,
		       struct body_checksum *checksum)
{
	struct scheduler_settings *scheduler = &header->scheduler;

	if (strcmp(key, "verdict") == 0) {
		verdict_parse(value, &header->verdict);
	} else if (strcmp(key, "body_version") == 0) {
		header->body_version = (int64_t)text_take_number(&value);
	} else if (strcmp(key, "body") == 0) {
		checksum->length = text_take_number(&value);
		checksum->hash = text_take_number(&value);
	} else if (strcmp(key, "scheduler_adopt") == 0 && scheduler->adopt_count < ADOPT_LIMIT) {
		scheduler->adopt[scheduler->adopt_count++] = text_unescape(value);
	} else {
		fields_set(fields, header, key, value);
	}
}

int result_header_parse(char *text, size_t length, struct result_header *header,
			struct body_checksum *checksum)
{
	*header = (struct result_header){.verdict = VERDICT_NONE, .body_version = 1};
	*checksum = (struct body_checksum){0};

	char *cursor = (char *)text_after(text, FIRST_LINE "head ");
	if (!cursor)
		return -1;
	uint64_t lines_length = text_take_number(&cursor);
	uint64_t hash = text_take_number(&cursor);
	if (*cursor++ != '\n')
		return -1;
	size_t start = (size_t)(cursor - text);
	if (!lines_length || lines_length > length - start ||
	    text_hash(cursor, lines_length) != hash)
		return -1;

	checksum->offset = start + lines_length;
	text[checksum->offset - 1] = '\0';
	for (char *key, *value; (key = field_next(&cursor, &value));) {
		if (!value)
			return -1;
		parse_line(key, value, header, checksum);
	}
	return 0;
}
