/* Values are validated when they are set, and are kept as text. */
#include "nodevet/check/section.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/util/cpus.h"
#include "nodevet/util/hostlist.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"
#include "nodevet/util/version.h"

struct value {
	const struct option_spec *option;
	bool set;
	struct strings texts; /* if not set, section_list() caches the default here */
};

struct section {
	size_t count;
	struct value items[];
};

/* A run makes thousands of these tests, and the first letter decides most. */
static bool is_named(const struct option_spec *option, const char *name)
{
	return *option->name == *name && strcmp(option->name, name) == 0;
}

const struct option_spec *option_find(const struct option_spec *table, const char *name)
{
	for (; table && table->name; table++)
		if (is_named(table, name))
			return table;
	return NULL;
}

char *option_type_name(const struct option_spec *option)
{
	static const char *const names[] = {
		[OPTION_TEXT] = "text",
		[OPTION_BOOL] = "true|false",
		[OPTION_COUNT] = "count",
		[OPTION_NUMBER] = "number",
		[OPTION_SIZE] = "size",
		[OPTION_DURATION] = "duration",
		[OPTION_PERCENT] = "percent",
		[OPTION_SIZE_OR_PERCENT] = "size or percent",
		[OPTION_COUNT_OR_PERCENT] = "count or percent",
		[OPTION_PATTERN] = "pattern",
		[OPTION_HOSTLIST] = "hostlist",
		[OPTION_VERSION_RULE] = "version rule",
		[OPTION_CPU_LIST] = "CPU list",
		[OPTION_PATH] = "path",
		[OPTION_COMMAND] = "command",
	};
	const char *name = option->type == OPTION_CHOICE ? option->choices : names[option->type];

	return xformat(option->list ? "{%s, ...}" : "%s", name);
}

static size_t table_length(const struct option_spec *table)
{
	size_t length = 0;

	while (table && table[length].name)
		length++;
	return length;
}

struct section *section_create(const struct option_spec *own, const struct option_spec *common)
{
	size_t own_count = table_length(own);
	size_t count = own_count + table_length(common);
	struct section *section = xcalloc(1, sizeof(*section) + count * sizeof(struct value));

	section->count = count;
	for (size_t i = 0; i < count; i++)
		section->items[i].option = i < own_count ? &own[i] : &common[i - own_count];
	return section;
}

void section_destroy(struct section *section)
{
	for (size_t i = 0; section && i < section->count; i++)
		strings_free(&section->items[i].texts);
	free(section);
}

static struct value *find(const struct section *section, const char *name)
{
	size_t i = 0;

	while (i < section->count && !is_named(section->items[i].option, name))
		i++;
	assert(i < section->count);
	return (struct value *)&section->items[i];
}

/* Also changes the text's letter case to that of the table. */
static int validate_choice(const char *choices, char *text, struct error *error)
{
	for (const char *choice = choices; *choice; choice += *choice == '|') {
		size_t length = strcspn(choice, "|");

		if (length == strlen(text) && strncasecmp(choice, text, length) == 0) {
			memcpy(text, choice, length);
			return 0;
		}
		choice += length;
	}
	return error_set(error, "\"%s\" is not one of %s", text, choices);
}

static int validate(const struct option_spec *option, char *text, struct error *error)
{
	struct amount amount = {0};
	int64_t duration_ms = 0;
	bool flag;

	switch (option->type) {
	case OPTION_TEXT:
		return 0;
	case OPTION_BOOL:
		return units_parse_bool(text, &flag, error);
	case OPTION_NUMBER:
		return units_parse_number(text, &amount.percent, error);
	case OPTION_SIZE:
		return units_parse_size(text, &amount.absolute, error);
	case OPTION_PERCENT:
		return units_parse_percent(text, &amount.percent, error);
	case OPTION_SIZE_OR_PERCENT:
		return units_parse_size_or_percent(text, &amount, error);
	case OPTION_COUNT_OR_PERCENT:
		return units_parse_count_or_percent(text, &amount, error);
	case OPTION_CHOICE:
		return validate_choice(option->choices, text, error);
	case OPTION_PATTERN:
		return pattern_validate(text, error);
	case OPTION_HOSTLIST:
		return hostlist_validate(text, error);
	case OPTION_VERSION_RULE:
		return version_rule_validate(text, error);
	case OPTION_CPU_LIST:
		return cpus_validate(text, error);
	case OPTION_PATH:
		return *text == '/' ? 0 : error_set(error, "\"%s\" is not an absolute path", text);
	case OPTION_COMMAND:
		return text[strspn(text, " \t")] ? 0 : error_set(error, "the command is empty");
	case OPTION_COUNT:
		if (units_parse_count(text, &amount.absolute, error) < 0)
			return -1;
		break;
	case OPTION_DURATION:
		if (units_parse_duration(text, &duration_ms, error) < 0)
			return -1;
		break;
	}
	if (option->positive && !amount.absolute && !duration_ms)
		return error_set(error, "must be more than 0");
	return 0;
}

static void assign(struct value *value, const struct strings *texts)
{
	strings_free(&value->texts);
	FOR_EACH_STRING(text, texts)
		strings_add(&value->texts, text);
	value->set = true;
}

int section_set(struct section *section, const char *name, const struct strings *values,
		struct error *error)
{
	struct value *value = find(section, name);

	if (!value->option->list && values->count != 1)
		return error_set(error, "%s takes one value, not a list", name);
	struct value checked = {.option = value->option};
	int status = 0;
	assign(&checked, values);
	FOR_EACH_STRING(text, &checked.texts)
		if (status == 0)
			status = validate(value->option, text, error);
	if (status == 0 && value->option->type == OPTION_VERSION_RULE)
		status = version_list_validate(values, error);
	if (status == 0)
		SWAP(struct value, *value, checked);
	strings_free(&checked.texts);
	return status < 0 ? error_prefix(error, "%s", name) : 0;
}

void section_override(struct section *section, const struct section *newer)
{
	for (size_t i = 0; i < newer->count; i++)
		if (newer->items[i].set)
			assign(&section->items[i], &newer->items[i].texts);
}

int section_check_required(const struct section *section, struct error *error)
{
	FOR_EACH(value, section)
		if (value->option->required && !value->set)
			return error_set(error, "%s must be set", value->option->name);
	return 0;
}

uint64_t section_fingerprint(const struct section *section)
{
	uint64_t fingerprint = 0;

	FOR_EACH(value, section) {
		fingerprint = fingerprint * 31 + value->set;
		FOR_EACH_STRING(text, &value->texts)
			if (value->set)
				fingerprint = fingerprint * 31 + text_hash(text, strlen(text));
	}
	return fingerprint;
}

bool section_sets(const struct section *section, const char *name)
{
	return find(section, name)->set;
}

bool section_offers(const struct section *section, const char *name)
{
	FOR_EACH(value, section)
		if (is_named(value->option, name))
			return true;
	return false;
}

bool section_has(const struct section *section, const char *name)
{
	return section_text(section, name);
}

const char *section_text(const struct section *section, const char *name)
{
	const struct value *value = find(section, name);

	if (!value->set)
		return value->option->fallback;
	return value->texts.count ? value->texts.items[0] : NULL;
}

const struct strings *section_list(const struct section *section, const char *name)
{
	struct value *value = find(section, name);

	if (!value->set && !value->texts.count && value->option->fallback) {
		char *fallback = xstrdup(value->option->fallback);

		for (char *rest = fallback; rest;)
			strings_add(&value->texts, strsep(&rest, ","));
		free(fallback);
	}
	return &value->texts;
}

bool section_is(const struct section *section, const char *name, const char *choice)
{
	const char *text = section_text(section, name);

	return text && strcmp(text, choice) == 0;
}

/* Defines the accessor that reads a validated value with one of the parsers in units.h. */
#define PARSED_ACCESSOR(type, accessor, parse) \
	type accessor(const struct section *section, const char *name) \
	{ \
		const char *text = section_text(section, name); \
		struct error unused; \
		type value = {0}; \
\
		if (text) \
			parse(text, &value, &unused); \
		return value; \
	}

PARSED_ACCESSOR(bool, section_bool, units_parse_bool)
PARSED_ACCESSOR(uint64_t, section_count, units_parse_count)
PARSED_ACCESSOR(double, section_number, units_parse_number)
PARSED_ACCESSOR(uint64_t, section_size, units_parse_size)
PARSED_ACCESSOR(int64_t, section_duration, units_parse_duration)
PARSED_ACCESSOR(double, section_percent, units_parse_percent)

struct amount section_amount(const struct section *section, const char *name)
{
	const char *text = section_text(section, name);
	struct amount amount = {0};
	struct error unused;

	if (text && find(section, name)->option->type == OPTION_SIZE_OR_PERCENT)
		units_parse_size_or_percent(text, &amount, &unused);
	else if (text)
		units_parse_count_or_percent(text, &amount, &unused);
	return amount;
}
