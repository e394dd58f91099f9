/*
 * The head of a result: its one writer and its one reader.  A reader passes over keys that it does
 * not know, so a key can be added without leaving an older gate with no verdict.
 */
#include "nodevet/head.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#include "nodevet/text.h"

#define FIRST_LINE "nodevet-result 1\n"

static const char verdict_names[][5] = {"ok", "warn", "fail", "none"};

static const struct field {
	char key[24];
	bool is_number;
	size_t offset;
} fields[] = {
	{"reason", false, offsetof(struct head, reason)},
	{"hold", false, offsetof(struct head, hold)},
	{"node", false, offsetof(struct head, node)},
	{"node_was_given", true, offsetof(struct head, node_was_given)},
	{"trial_since_ms", true, offsetof(struct head, trial_since_ms)},
	{"config", false, offsetof(struct head, config)},
	{"built_in", true, offsetof(struct head, built_in)},
	{"boot", false, offsetof(struct head, boot)},
	{"published_ms", true, offsetof(struct head, published_ms)},
	{"published_wall_ms", true, offsetof(struct head, published_wall_ms)},
	{"max_age_ms", true, offsetof(struct head, max_age_ms)},
	{"duration_us", true, offsetof(struct head, duration_us)},
	{"scheduler", false, offsetof(struct head, scheduler.type)},
	{"scheduler_node", false, offsetof(struct head, scheduler.node)},
	{"scheduler_bin_dir", false, offsetof(struct head, scheduler.bin_dir)},
	{"scheduler_conf", false, offsetof(struct head, scheduler.conf)},
	{"scheduler_resume_down", false, offsetof(struct head, scheduler.resume_down)},
};

static void *field_in(const struct head *head, const struct field *field)
{
	return (char *)head + field->offset;
}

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

static void write_text(struct buffer *out, const char *key, const char *value)
{
	if (!value)
		return;
	buffer_add_text(out, key);
	buffer_add_char(out, ' ');
	text_add_escaped(out, value);
	buffer_add_char(out, '\n');
}

int head_write(const struct head *head, const struct buffer *body, struct buffer *out,
	       struct error *error)
{
	struct buffer lines = {0};

	write_text(&lines, "verdict", verdict_name(head->verdict));
	write_text(&lines, "releases", head->releases ? "yes" : "no");
	for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
		if (field->is_number)
			buffer_format(&lines, "%s %" PRId64 "\n", field->key,
				      *(int64_t *)field_in(head, field));
		else
			write_text(&lines, field->key, *(const char **)field_in(head, field));
	}
	for (size_t i = 0; i < head->scheduler.adopt_count; i++)
		write_text(&lines, "scheduler_adopt", head->scheduler.adopt[i]);
	buffer_format(&lines, "body %zu %" PRIu64 "\n", body->length,
		      text_hash(body->data, body->length));

	buffer_format(out, FIRST_LINE "head %zu %" PRIu64 "\n%s", lines.length,
		      text_hash(lines.data, lines.length), lines.data);
	buffer_free(&lines);
	if (out->length >= HEAD_SIZE_LIMIT)
		return error_set(error, "the config's path and scheduler section are too long");
	buffer_add(out, buffer_text(body), body->length);
	return 0;
}

/* Takes digits and a space after them.  Not strtoull, whose locale tables cost the gate a page. */
static uint64_t take_number(char **cursor)
{
	uint64_t number = 0;

	for (; **cursor >= '0' && **cursor <= '9'; (*cursor)++)
		number = 10 * number + (uint64_t)(**cursor - '0');
	*cursor += **cursor == ' ';
	return number;
}

static void parse_line(const char *key, char *value, struct head *head, struct body_seal *seal)
{
	struct scheduler_settings *scheduler = &head->scheduler;

	if (strcmp(key, "verdict") == 0) {
		verdict_parse(value, &head->verdict);
	} else if (strcmp(key, "releases") == 0) {
		head->releases = strcmp(value, "yes") == 0;
	} else if (strcmp(key, "body") == 0) {
		seal->length = take_number(&value);
		seal->hash = take_number(&value);
	} else if (strcmp(key, "scheduler_adopt") == 0 && scheduler->adopt_count < ADOPT_LIMIT) {
		scheduler->adopt[scheduler->adopt_count++] = text_unescape(value);
	}
	for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
		if (strcmp(key, field->key) != 0)
			continue;
		if (field->is_number)
			*(int64_t *)field_in(head, field) =
				(int64_t)(take_number(&value) & INT64_MAX);
		else
			*(const char **)field_in(head, field) = text_unescape(value);
	}
}

int head_parse(char *text, size_t length, struct head *head, struct body_seal *seal)
{
	*head = (struct head){.verdict = VERDICT_NONE};
	*seal = (struct body_seal){0};

	char *cursor = (char *)text_after(text, FIRST_LINE "head ");
	if (!cursor)
		return -1;
	uint64_t lines_length = take_number(&cursor);
	uint64_t hash = take_number(&cursor);
	if (*cursor++ != '\n')
		return -1;
	size_t start = (size_t)(cursor - text);
	if (!lines_length || lines_length > length - start ||
	    text_hash(cursor, lines_length) != hash)
		return -1;

	seal->offset = start + lines_length;
	text[seal->offset - 1] = '\0';
	for (char *line; (line = text_next_line(&cursor));) {
		char *space = strchr(line, ' ');

		if (!space)
			return -1;
		*space = '\0';
		parse_line(line, space + 1, head, seal);
	}
	return 0;
}
