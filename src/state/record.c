/* Writes and parses records. */
#include "nodevet/state/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "migrations.h"
#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

struct pairs *records_add(struct records *records, const char *key, const char *value)
{
	struct pairs *record = ARRAY_APPEND(records->items, records->count);

	pairs_add(record, key, value);
	return record;
}

struct pairs *records_find(const struct records *records, const char *key, const char *value)
{
	FOR_EACH(record, records) {
		const char *found = pairs_get(record, key);

		if (found && (!value || strcmp(found, value) == 0))
			return record;
	}
	return NULL;
}

bool records_are_equal(const struct records *left, const struct records *right)
{
	bool equal = left->count == right->count;

	for (size_t i = 0; equal && i < left->count; i++)
		equal = pairs_are_equal(&left->items[i], &right->items[i]);
	return equal;
}

void records_free(struct records *records)
{
	FOR_EACH(record, records)
		pairs_free(record);
	free(records->items);
	*records = (struct records){0};
}

void records_add_pairs(struct records *records, const char *name_key, const char *value_key,
		       const struct pairs *pairs)
{
	FOR_EACH(pair, pairs)
		pairs_add(records_add(records, name_key, pair->name), value_key, pair->value);
}

void records_get_pairs(const struct records *records, const char *name_key, const char *value_key,
		       struct pairs *pairs)
{
	FOR_EACH(record, records) {
		const char *name = pairs_get(record, name_key);

		if (name)
			pairs_add(pairs, name, record_text(record, value_key));
	}
}

const char *record_text(const struct pairs *record, const char *key)
{
	const char *value = record ? pairs_get(record, key) : NULL;

	return value ? value : "";
}

int64_t record_number(const struct pairs *record, const char *key)
{
	return (int64_t)strtoull(record_text(record, key), NULL, 0);
}

void record_set_number(struct pairs *record, const char *key, int64_t number)
{
	pairs_set(record, key, TEXT("%" PRId64, number));
}

void records_format(const char *name, const struct records *records, struct buffer *out)
{
	buffer_format(out, "nodevet-%s 2\n", name);
	FOR_EACH(record, records) {
		buffer_add_char(out, '\n');
		FOR_EACH(field, record)
			field_write(out, field->name, field->value);
	}
	buffer_add_text(out, "end\n");
}

static bool parse_version_2(char *cursor, struct records *records)
{
	struct pairs *record = NULL;
	char *value;

	for (char *key; (key = field_next(&cursor, &value));) {
		if (!value && *key)
			return strcmp(key, "end") == 0 && !field_next(&cursor, &value);
		if (!value)
			record = ARRAY_APPEND(records->items, records->count);
		else if (record)
			pairs_add(record, key, text_unescape(value));
		else
			return false;
	}
	return false;
}

int records_parse(const char *name, const struct buffer *text, struct records *records)
{
	char *copy = xstrdup(buffer_text(text));
	const char *header = TEXT("nodevet-%s ", name);
	char *version = (char *)text_after(copy, header);
	bool is_whole = version && strlen(copy) == text->length;

	if (is_whole && text_after(version, "2\n"))
		is_whole = text_ends_with(copy, "\n") && parse_version_2(version + 2, records);
	else
		is_whole = is_whole && *version == '1' && migrate_file(name, version + 1, records);
	free(copy);
	if (!is_whole)
		records_free(records);
	return is_whole ? 0 : -1;
}

void field_write(struct buffer *out, const char *key, const char *value)
{
	if (!value)
		return;
	buffer_add_text(out, key);
	buffer_add_char(out, ' ');
	text_add_escaped(out, value);
	buffer_add_char(out, '\n');
}

char *field_next(char **cursor, char **value)
{
	char *key = text_next_line(cursor);

	*value = key ? strchr(key, ' ') : NULL;
	if (*value)
		*(*value)++ = '\0';
	return key;
}

void fields_write(const struct field *table, const void *object, struct buffer *out)
{
	for (const struct field *field = table; *field->key; field++) {
		const void *member = (const char *)object + field->offset;
		const struct buffer *buffer = field->type == FIELD_BUFFER ? member : NULL;

		if (field->type == FIELD_TEXT)
			field_write(out, field->key, *(const char *const *)member);
		else if (buffer && buffer->length)
			field_write(out, field->key, buffer->data);
		else if (field->type == FIELD_FLAG && *(const bool *)member)
			field_write(out, field->key, "yes");
		else if (field->type == FIELD_NUMBER && *(const int64_t *)member)
			buffer_format(out, "%s %" PRId64 "\n", field->key,
				      *(const int64_t *)member);
	}
}

bool fields_set(const struct field *table, void *object, const char *key, char *value)
{
	const struct field *field = table;

	while (*field->key && (*field->key != *key || strcmp(field->key, key) != 0))
		field++;
	if (!*field->key)
		return false;

	void *member = (char *)object + field->offset;
	if (field->type == FIELD_TEXT) {
		*(const char **)member = text_unescape(value);
	} else if (field->type == FIELD_BUFFER) {
		buffer_add_text(member, text_unescape(value));
	} else if (field->type == FIELD_FLAG) {
		*(bool *)member = strcmp(value, "yes") == 0 || strcmp(value, "1") == 0;
	} else {
		bool is_negative = *value == '-';

		value += is_negative;
		uint64_t digits = text_take_number(&value);
		*(int64_t *)member = (int64_t)(is_negative ? -digits : digits);
	}
	return true;
}

bool records_read_trusted(const char *name, const char *path, struct records *records)
{
	struct buffer text = {0};
	bool is_read = file_read_trusted(path, RECORDS_SIZE_LIMIT, &text) &&
		       records_parse(name, &text, records) == 0;

	buffer_free(&text);
	return is_read;
}
