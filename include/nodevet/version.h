/* Versions, in rpm's order, and the rules that they are held to. */
#ifndef NODEVET_VERSION_H
#define NODEVET_VERSION_H

#include <stdbool.h>

#include "nodevet/error.h"
#include "nodevet/list.h"

/* Below, at or above zero as `left` is older than, the same as or newer than `right`. */
int version_compare(const char *left, const char *right);

/*
 * A rule is exact (24.05.3), a pattern (23.11.*), a comparison (>= 1.10, != 2.0), or a range:
 * comparisons that must all hold (>= 1.2, < 2), or LOW..HIGH.
 */
int version_rule_validate(const char *rule, struct error *error);

/* Whether the version meets any of these valid rules. */
bool version_meets(const char *version, const struct strings *rules);

#endif
