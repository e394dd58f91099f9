/*
 * A marker stores one short value for this boot, as the name of an empty file: FOLDER/KEY/VALUE in
 * the state folder.  So one system call tests it, and a full /run can still take it.  The value ""
 * is stored as the empty file FOLDER/KEY.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the marker has this value, which is not "".  Allocates nothing. */
bool marker_is(const char *folder, const char *key, const char *value);

/* Returns the value for the caller to free, or NULL if there is no marker. */
char *marker_read(const char *folder, const char *key);

/* The same for a number, with 0 for no marker. */
int64_t marker_read_number(const char *folder, const char *key);

/* Replaces the value, or removes the marker if `value` is NULL.  Returns false on failure. */
bool marker_set(const char *folder, const char *key, const char *value);
