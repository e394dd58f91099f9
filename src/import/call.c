/* Finding a check's converter, and reading its flags as getopts does. */
#include "call.h"

#include <string.h>

static const struct built_in {
	const char *name;
	const char *flags;
	size_t min_operands;
	converter *convert;
	const char *variant;
} built_ins[] = {
#define CHECK(name, flags, operands, function, variant) \
	{"check_" #name, flags, operands, function, variant},
#include "checks.def"
#undef CHECK
};

static const struct built_in *find_built_in(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(built_ins); i++)
		if (strcmp(built_ins[i].name, name) == 0)
			return &built_ins[i];
	return NULL;
}

bool call_is_built_in(const char *name)
{
	return find_built_in(name);
}

/* Reads one word of flags, such as -rS or -uroot.  Returns how many words that took. */
static size_t read_flags(struct call *call, const char *known, const char *word, const char *next)
{
	for (const char *at = word + 1; *at; at++) {
		const char *flag = *at == ':' ? NULL : strchr(known, *at);
		const char letter[] = {*at, '\0'};

		if (!flag) {
			attempt_snag(call->attempt, SNAG_NEEDS_NHC,
				     "-%s is not a flag of NHC 1.4's", letter);
		} else if (flag[1] != ':') {
			pairs_add(&call->flags, letter, "");
		} else if (at[1] || next) {
			pairs_add(&call->flags, letter, at[1] ? at + 1 : next);
			return at[1] ? 1 : 2;
		} else {
			attempt_snag(call->attempt, SNAG_WRONG, "-%s lacks its argument", letter);
		}
	}
	return 1;
}

void call_convert(struct attempt *attempt, const struct strings *words)
{
	const struct built_in *check = find_built_in(words->items[0]);
	struct call call = {attempt, check->variant};
	size_t i = 1;

	while (check->flags && i < words->count && *words->items[i] == '-' && words->items[i][1]) {
		if (strcmp(words->items[i], "--") == 0) {
			i++;
			break;
		}
		i += read_flags(&call, check->flags, words->items[i],
				i + 1 < words->count ? words->items[i + 1] : NULL);
	}
	for (; i < words->count; i++)
		strings_add(&call.operands, words->items[i]);
	if (call.operands.count < check->min_operands)
		attempt_snag(attempt, SNAG_WRONG, "%s lacks an argument", check->name);
	if (!attempt->snag)
		check->convert(&call);
	pairs_free(&call.flags);
	strings_free(&call.operands);
}

const char *call_flag(const struct call *call, char letter)
{
	for (size_t i = call->flags.count; i-- > 0;)
		if (*call->flags.items[i].name == letter)
			return call->flags.items[i].value;
	return NULL;
}

const char *call_operand(const struct call *call, size_t number)
{
	bool given = number < call->operands.count && *call->operands.items[number];

	return given ? call->operands.items[number] : NULL;
}

void call_needs_nhc(struct call *call, const char *what)
{
	attempt_snag(call->attempt, SNAG_NEEDS_NHC, "nodevet has nothing like %s", what);
}
