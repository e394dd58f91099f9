/*
 * The format of stored state, which docs/result.md describes.  A record is a blank line and then
 * its fields, one "KEY VALUE" on each line.  A reader ignores keys that it does not know.
 */
#pragma once

#include <stdint.h>

#include "nodevet/util/buffer.h"
#include "nodevet/util/list.h"

#define RECORDS_SIZE_LIMIT ((size_t)256 << 20)

/* Each record is a list of its fields.  Start from {0}. */
struct records {
	struct pairs *items;
	size_t count;
};

/* Appends a record with this one field.  The pointer is valid until the next record is added. */
struct pairs *records_add(struct records *records, const char *key, const char *value);

/* The first record that has this field, or NULL.  A `value` of NULL matches any value. */
struct pairs *records_find(const struct records *records, const char *key, const char *value);
bool records_are_equal(const struct records *left, const struct records *right);
void records_free(struct records *records);

/* Convert between a list of pairs and records that hold each name and value in these two fields. */
void records_add_pairs(struct records *records, const char *name_key, const char *value_key,
		       const struct pairs *pairs);
void records_get_pairs(const struct records *records, const char *name_key, const char *value_key,
		       struct pairs *pairs);

/* The field's value; "" or 0 if there is no such field, or `record` is NULL. */
const char *record_text(const struct pairs *record, const char *key);
int64_t record_number(const struct pairs *record, const char *key);
void record_set_number(struct pairs *record, const char *key, int64_t number);

/* Appends a whole file: "nodevet-NAME 2", the records, and "end". */
void records_format(const char *name, const struct records *records, struct buffer *out);

/* Parses a file of any release.  -1, with no records, if it is cut off, damaged or newer. */
int records_parse(const char *name, const struct buffer *text, struct records *records);

/* Reads and parses a file.  False if that fails, or if others could have written it. */
bool records_read_trusted(const char *name, const char *path, struct records *records);

/* Appends one field, unless `value` is NULL. */
void field_write(struct buffer *out, const char *key, const char *value);

/* Reads the next line and advances *cursor.  Returns its key, or NULL. *value may be NULL. */
char *field_next(char **cursor, char **value);

/* A table of these, ending with {""}, maps the members of a struct to the fields of a record. */
struct field {
	char key[22];
	enum {
		FIELD_TEXT,
		FIELD_BUFFER,
		FIELD_NUMBER,
		FIELD_FLAG
	} type : 8;
	uint16_t offset;
};

/* For a member that is a `const char *`, a `struct buffer`, an `int64_t` or a `bool`. */
#define FIELD_AS(key, type, member) \
	{ \
		key,                                                                                   \
	 _Generic(((type *)0)->member, const char *: FIELD_TEXT, struct buffer: FIELD_BUFFER,   \
		  int64_t: FIELD_NUMBER, bool: FIELD_FLAG),                                     \
	 offsetof(type, member) \
	}
#define FIELD(type, member) FIELD_AS(#member, type, member)

/* Appends each member that is not empty, zero or false. */
void fields_write(const struct field *table, const void *object, struct buffer *out);

/* Sets the member with this key, and returns whether there is one.  Text points into `value`. */
bool fields_set(const struct field *table, void *object, const char *key, char *value);
