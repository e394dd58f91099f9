/*
 * One syntax for matching text: a glob over the whole text, or /REGEX/ (extended, unanchored).
 * A leading ! turns either round.
 */
#ifndef NODEVET_PATTERN_H
#define NODEVET_PATTERN_H

#include <stdbool.h>

#include "nodevet/error.h"
#include "nodevet/list.h"

/* Compiled once, for many texts. */
struct pattern;

struct pattern *pattern_create(const char *source, struct error *error);
void pattern_destroy(struct pattern *pattern);
bool pattern_matches(const struct pattern *pattern, const char *text);
bool pattern_is_negated(const struct pattern *pattern);

/* The rest take sources that have been validated. */
int pattern_validate(const char *source, struct error *error);

/* Whether it can match only its own text. */
bool pattern_is_literal(const char *source);
bool pattern_test(const char *source, const char *text);

/* Whether the text matches one of the plain patterns, if any, and none of those with a !. */
bool patterns_accept(const struct strings *sources, const char *text);

/*
 * Each plain pattern must match some line, and none with a ! may match any.  Returns the first
 * source that is not met, or NULL.  If a line offended, *line is a copy for the caller to free.
 */
const char *patterns_unmet_by_lines(const struct strings *sources, const char *text, char **line);

#endif
