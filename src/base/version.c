/* The order of versions, which is rpm's, and the rules that they are held to. */
#include "nodevet/version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/pattern.h"
#include "nodevet/text.h"

#define SPACES " \t\r\n"

struct span {
	const char *at;
	const char *end;
};

/* [EPOCH:]NUMBER[-RELEASE].  A field that is absent is empty. */
struct version {
	struct span epoch;
	struct span number;
	struct span release;
};

/* Oldest first. */
enum part_kind {
	PART_TILDE,
	PART_END,
	PART_CARET,
	PART_LETTERS,
	PART_DIGITS,
};

struct part {
	enum part_kind kind;
	const char *text; /* digits come without their leading zeros */
	size_t length;
};

static bool is_empty(struct span span)
{
	return span.at == span.end;
}

static struct version split(const char *at, const char *end)
{
	struct version version = {.epoch = {at, at}, .release = {end, end}};
	const char *colon = at;

	while (colon < end && isdigit((unsigned char)*colon))
		colon++;
	if (colon > at && colon < end && *colon == ':') {
		version.epoch.end = colon;
		at = colon + 1;
	}
	if (end - at > 1 && tolower((unsigned char)*at) == 'v' && isdigit((unsigned char)at[1]))
		at++;
	/* The first dash, where rpm takes the last: Ubuntu's kernels are 5.15.0-91-generic. */
	const char *dash = memchr(at, '-', (size_t)(end - at));
	version.number = (struct span){at, dash ? dash : end};
	if (dash)
		version.release.at = dash + 1;
	return version;
}

static struct version split_text(const char *text)
{
	return split(text, text + strlen(text));
}

/* PART_END for a separator. */
static enum part_kind kind_of(char c)
{
	if (isdigit((unsigned char)c))
		return PART_DIGITS;
	if (isalpha((unsigned char)c))
		return PART_LETTERS;
	if (c == '~')
		return PART_TILDE;
	return c == '^' ? PART_CARET : PART_END;
}

static struct part next_part(struct span *span)
{
	while (!is_empty(*span) && kind_of(*span->at) == PART_END)
		span->at++;
	if (is_empty(*span))
		return (struct part){PART_END, span->at, 0};
	struct part part = {kind_of(*span->at), span->at, 0};
	span->at++;
	while (part.kind >= PART_LETTERS && !is_empty(*span) && kind_of(*span->at) == part.kind)
		span->at++;
	while (part.text < span->at && *part.text == '0')
		part.text++;
	part.length = (size_t)(span->at - part.text);
	return part;
}

static int compare_parts(struct part left, struct part right)
{
	int by_length = (left.length > right.length) - (left.length < right.length);

	if (left.kind != right.kind)
		return (int)left.kind - (int)right.kind;
	if (left.kind == PART_DIGITS && by_length)
		return by_length;
	int order = memcmp(left.text, right.text, MIN(left.length, right.length));
	return order ? order : by_length;
}

/* What does not count as a difference. */
enum leeway {
	IGNORE_ZEROS = 1, /* parts that are 0, past the end of either side */
	IGNORE_WORDS = 2, /* the left side going on with a word: .el9, -generic */
	IGNORE_REST = 4,  /* the left side going on at all */
};

static bool is_zero(struct part part)
{
	return part.kind == PART_DIGITS && !part.length;
}

static int compare_spans(struct span left, struct span right, unsigned leeway)
{
	for (;;) {
		struct part ours = next_part(&left);
		struct part theirs = next_part(&right);

		if (theirs.kind == PART_END &&
		    (ours.kind == PART_END || (leeway & IGNORE_REST) ||
		     ((leeway & IGNORE_WORDS) && ours.kind == PART_LETTERS)))
			return 0;
		if ((leeway & IGNORE_ZEROS) && ((theirs.kind == PART_END && is_zero(ours)) ||
						(ours.kind == PART_END && is_zero(theirs))))
			continue;
		int order = compare_parts(ours, theirs);
		if (order)
			return order;
	}
}

int version_compare(const char *left, const char *right)
{
	struct version ours = split_text(left);
	struct version theirs = split_text(right);
	int order = compare_spans(ours.epoch, theirs.epoch, IGNORE_ZEROS);

	if (!order)
		order = compare_spans(ours.number, theirs.number, 0);
	if (!order)
		order = is_empty(theirs.release) - is_empty(ours.release);
	return order ? order : compare_spans(ours.release, theirs.release, 0);
}

/* As version_compare, but fields that the bound leaves out are not compared. */
static int compare_to_bound(const struct version *version, const struct version *bound,
			    unsigned leeway)
{
	bool has_release = !is_empty(bound->release);
	int order = 0;

	if (!is_empty(version->epoch) && !is_empty(bound->epoch))
		order = compare_spans(version->epoch, bound->epoch, 0);
	if (!order)
		order = compare_spans(version->number, bound->number,
				      IGNORE_ZEROS | (has_release ? 0 : leeway));
	if (!order && has_release)
		order = compare_spans(version->release, bound->release, IGNORE_WORDS | leeway);
	return order;
}

/* One comparison: on which sides of its bound a version may lie. */
struct term {
	bool below;
	bool at;
	bool above;
	struct version bound;
};

struct terms {
	struct term *items;
	size_t count;
};

static bool starts_with_digit(const struct version *version)
{
	return isdigit((unsigned char)*version->number.at);
}

static bool term_holds(const struct term *term, const struct version *version)
{
	/* "unknown" is older than any number, and must not pass as that. */
	if (starts_with_digit(&term->bound) && !starts_with_digit(version))
		return false;
	int order =
		compare_to_bound(version, &term->bound, term->below && term->at ? IGNORE_REST : 0);
	if (!order)
		return term->at;
	return order < 0 ? term->below : term->above;
}

static int add_term(struct terms *terms, const char *sign, struct span text, struct error *error)
{
	int length = (int)(text.end - text.at);

	if (!length)
		return error_set(error, "a version is missing");
	for (const char *at = text.at; at < text.end; at++)
		if (!isalnum((unsigned char)*at) && (at == text.at || !strchr("._-+~^:", *at)))
			return error_set(error, "\"%.*s\" is not a version", MIN(length, 80),
					 text.at);
	if (memmem(text.at, (size_t)length, "..", 2) || !isalnum((unsigned char)text.end[-1]))
		if (text.end[-1] != '~')
			return error_set(error, "write a comparison, such as >= 1.2, or LOW..HIGH");
	if (length > 2 && strncasecmp(text.end - 2, ".x", 2) == 0)
		return error_set(error, "write .* for .x");
	bool differs = *sign == '!';
	*ARRAY_APPEND(terms->items, terms->count) = (struct term){
		.below = differs || *sign == '<',
		.at = !differs && strchr(sign, '='),
		.above = differs || *sign == '>',
		.bound = split(text.at, text.end),
	};
	return 0;
}

static struct span trimmed(const char *at, const char *end)
{
	while (at < end && isspace((unsigned char)*at))
		at++;
	while (at < end && isspace((unsigned char)end[-1]))
		end--;
	return (struct span){at, end};
}

static int read_comparisons(const char *at, struct terms *terms, struct error *error)
{
	static const char *const signs[] = {">=", "<=", "!=", "==", ">", "<", "="};

	while (*at) {
		size_t i = 0;

		while (i < COUNT_OF(signs) && !text_after(at, signs[i]))
			i++;
		if (i == COUNT_OF(signs))
			return error_set(error, "expected >=, >, <=, <, = or != at \"%.24s\"", at);
		at += strlen(signs[i]);
		at += strspn(at, SPACES);
		const char *end = at + strcspn(at, "," SPACES);
		if (add_term(terms, signs[i], (struct span){at, end}, error) < 0)
			return -1;
		at = end + strspn(end, "," SPACES);
	}
	return 0;
}

static bool is_comparison(const char *rule)
{
	return strspn(rule, "<>=") || text_after(rule, "!=");
}

static bool is_pattern(const char *rule)
{
	return !is_comparison(rule) && !pattern_is_literal(rule);
}

static int read_terms(const char *rule, struct terms *terms, struct error *error)
{
	const char *end = rule + strlen(rule);
	const char *dots = strstr(rule, "..");

	if (is_comparison(rule))
		return read_comparisons(rule, terms, error);
	if (!dots)
		return add_term(terms, "=", trimmed(rule, end), error);
	if (add_term(terms, ">=", trimmed(rule, dots), error) < 0)
		return -1;
	return add_term(terms, "<=", trimmed(dots + 2, end), error);
}

/* A rule that nothing can meet would drain every node. */
static int check_possible(const struct terms *terms, struct error *error)
{
	for (const struct term *low = terms->items; low < terms->items + terms->count; low++)
		for (const struct term *high = terms->items; high < terms->items + terms->count;
		     high++)
			if (low != high && !low->below && !high->above &&
			    !term_holds(high, &low->bound) && !term_holds(low, &high->bound))
				return error_set(error, "no version can meet it");
	return 0;
}

static int check_rule(const char *rule, struct error *error)
{
	struct terms terms = {0};

	if (strlen(rule) > PATTERN_SIZE_LIMIT)
		return error_set(error, "it is longer than %d characters", PATTERN_SIZE_LIMIT);
	if (!is_comparison(rule) && !strchr(rule, '/') && strpbrk(rule, ",|"))
		return error_set(error, "write alternatives as a list: {\"1.2\", \"1.3\"}");
	if (is_pattern(rule) && !strchr(rule, '/') && strstr(rule, ".."))
		return error_set(error, "the ends of a range cannot be patterns");
	if (is_pattern(rule))
		return pattern_validate(rule, error);
	int result = read_terms(rule, &terms, error) < 0 ? -1 : check_possible(&terms, error);
	free(terms.items);
	return result;
}

int version_rule_validate(const char *rule, struct error *error)
{
	char *copy = xstrdup(rule);
	int result = check_rule(text_trim(copy), error);

	free(copy);
	return result < 0 ? error_prefix(error, "\"%.80s\" is not a version rule", rule) : 0;
}

static bool meets_pattern(const char *text, const char *rule)
{
	struct version version = split_text(text);
	char *number =
		xstrndup(version.number.at, (size_t)(version.number.end - version.number.at));
	char *with_v = xformat("v%s", version.number.at);
	const char *spellings[] = {text, version.number.at, number, with_v};
	size_t count = COUNT_OF(spellings) - !starts_with_digit(&version);
	size_t matches = 0;

	for (size_t i = 0; i < count; i++)
		matches += pattern_test(rule, spellings[i]);
	free(number);
	free(with_v);
	return *rule == '!' ? matches == count : matches > 0;
}

static bool meets_terms(const char *text, const char *rule)
{
	struct version version = split_text(text);
	struct terms terms = {0};
	struct error unused;
	bool holds = read_terms(rule, &terms, &unused) == 0;

	for (size_t i = 0; holds && i < terms.count; i++)
		holds = term_holds(&terms.items[i], &version);
	free(terms.items);
	return holds;
}

bool version_meets(const char *version, const struct strings *rules)
{
	bool met = false;

	for (size_t i = 0; *version && !met && i < rules->count; i++) {
		char *copy = xstrdup(rules->items[i]);
		const char *rule = text_trim(copy);

		met = is_pattern(rule) ? meets_pattern(version, rule) : meets_terms(version, rule);
		free(copy);
	}
	return met;
}
