/*
 * One section of the config, and the table that describes its options.  The parser's schema,
 * validation, `nodevet describe` and the reference are all made from that table.
 */
#pragma once

#include "nodevet/util/error.h"
#include "nodevet/util/list.h"
#include "nodevet/util/units.h"

enum option_type {
	OPTION_TEXT,
	OPTION_BOOL,
	OPTION_COUNT,
	OPTION_NUMBER,
	OPTION_SIZE,
	OPTION_DURATION,
	OPTION_PERCENT,
	OPTION_SIZE_OR_PERCENT,
	OPTION_COUNT_OR_PERCENT,
	OPTION_CHOICE,
	OPTION_PATTERN,
	OPTION_HOSTLIST,
	OPTION_VERSION_RULE,
	OPTION_CPU_LIST,
	OPTION_PATH,    /* absolute */
	OPTION_COMMAND, /* for /bin/sh */
};

/* A table of these ends with {0}. */
struct option_spec {
	const char *name;
	enum option_type type;
	const char *help;     /* one line, in lower case, without a full stop */
	const char *fallback; /* the default, as it would be typed; "a,b" for a list */
	const char *choices;  /* "fail|warn", for OPTION_CHOICE */
	bool list;
	bool required;
	bool positive; /* a count or duration that may not be 0 */
};

const struct option_spec *option_find(const struct option_spec *table, const char *name);

/* Returns text such as "size", "{pattern, ...}" or "fail|warn", for the caller to free. */
char *option_type_name(const struct option_spec *option);

struct section;

/* An option in `own` hides one of the same name in `common`, which may be NULL. */
struct section *section_create(const struct option_spec *own, const struct option_spec *common);
void section_destroy(struct section *section);

/* Validates the values and replaces the option's. */
int section_set(struct section *section, const char *name, const struct strings *values,
		struct error *error);

/* Copies every option that `newer` sets.  Both sections must have the same tables. */
void section_override(struct section *section, const struct section *newer);

/* Fails if a required option is not set. */
int section_check_required(const struct section *section, struct error *error);

/* Returns a hash of the values that are set. */
uint64_t section_fingerprint(const struct section *section);

/* Whether the kind has such an option.  The other functions take only one that it has. */
bool section_offers(const struct section *section, const char *name);

/* The first is true if the config sets the option.  The second is also true for a default. */
bool section_sets(const struct section *section, const char *name);
bool section_has(const struct section *section, const char *name);

/*
 * Return the value, or else the default, or else NULL, zero or an empty list.  The name must be in
 * the tables.  A choice is returned as its table spells it.
 */
const char *section_text(const struct section *section, const char *name);
const struct strings *section_list(const struct section *section, const char *name);
bool section_is(const struct section *section, const char *name, const char *choice);
bool section_bool(const struct section *section, const char *name);
uint64_t section_count(const struct section *section, const char *name);
double section_number(const struct section *section, const char *name);
uint64_t section_size(const struct section *section, const char *name);
int64_t section_duration(const struct section *section, const char *name);
double section_percent(const struct section *section, const char *name);
struct amount section_amount(const struct section *section, const char *name);
