/*
 * Matches patterns against lines as they come.  What nobody sees in an editor hides no line: a
 * byte order mark, or blanks at the end.  A CR ends a line too, and a NUL byte counts as a space.
 */
#include "nodevet/sieve.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "nodevet/pattern.h"
#include "nodevet/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct watch {
	struct pattern *pattern;
	char *line; /* the first that it matches, less any ! */
};

struct sieve {
	const struct strings *sources;
	struct sieve_options options;
	size_t unmatched; /* watches that have no line yet */
	bool truncated;
	char *first_line;
	struct buffer line;
	struct watch watches[];
};

struct sieve *sieve_create(const struct strings *patterns, struct sieve_options options)
{
	struct sieve *sieve = xcalloc(1, sizeof(*sieve) + patterns->count * sizeof(struct watch));
	struct error unused;

	sieve->sources = patterns;
	sieve->options = options;
	sieve->unmatched = patterns->count;
	for (size_t i = 0; i < patterns->count; i++) {
		const char *source = patterns->items[i];
		bool shows_trouble = (*source == '!') != options.inverted;

		sieve->watches[i].pattern = pattern_create_in(
			source, shows_trouble ? PATTERN_SEARCH : PATTERN_LINE, &unused);
	}
	return sieve;
}

void sieve_destroy(struct sieve *sieve)
{
	for (size_t i = 0; i < sieve->sources->count; i++) {
		pattern_destroy(sieve->watches[i].pattern);
		free(sieve->watches[i].line);
	}
	buffer_free(&sieve->line);
	free(sieve->first_line);
	free(sieve);
}

static void match_line(struct sieve *sieve, const char *line)
{
	for (size_t i = 0; i < sieve->sources->count; i++) {
		struct watch *watch = &sieve->watches[i];

		if (!watch->line &&
		    pattern_matches(watch->pattern, line) != pattern_is_negated(watch->pattern)) {
			watch->line = xstrdup(line);
			sieve->unmatched--;
		}
	}
}

static void take_line(struct sieve *sieve, char *line)
{
	if (text_after(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	if (sieve->options.trim)
		line = text_trim(line);
	match_line(sieve, line);

	size_t length = strlen(line);
	const char *text = text_trim(line);
	if (*text && strlen(line) < length)
		match_line(sieve, line);
	if (*text && !sieve->first_line)
		sieve->first_line = xstrdup(text);
}

static void end_line(struct sieve *sieve)
{
	char *cursor = sieve->line.data;
	const char *end = cursor + sieve->line.length;

	for (char *at = cursor; (at = memchr(at, '\0', (size_t)(end - at)));)
		*at = ' ';
	for (char *rest = text_next_line(&cursor); rest;)
		take_line(sieve, strsep(&rest, "\r"));
	sieve->line.length = 0;
}

static bool wants_more(const struct sieve *sieve)
{
	return sieve->unmatched || !sieve->first_line;
}

bool sieve_add(struct sieve *sieve, const char *bytes, size_t length)
{
	while (length && wants_more(sieve)) {
		const char *newline = memchr(bytes, '\n', length);
		size_t taken = newline ? (size_t)(newline - bytes) + 1 : length;
		size_t room = sieve->options.line_limit - sieve->line.length;

		buffer_add(&sieve->line, bytes, MIN(taken, room));
		sieve->truncated |= taken > room;
		if (newline)
			end_line(sieve);
		bytes += taken;
		length -= taken;
	}
	return wants_more(sieve);
}

struct sieve_result sieve_finish(struct sieve *sieve)
{
	if (sieve->line.length)
		end_line(sieve);

	struct sieve_result result = {sieve->first_line, .truncated = sieve->truncated};
	for (size_t i = 0; i < sieve->sources->count && !result.unmet; i++) {
		const struct watch *watch = &sieve->watches[i];

		if (pattern_is_negated(watch->pattern) == (watch->line != NULL)) {
			result.unmet = sieve->sources->items[i];
			result.unmet_index = i;
			result.offender = watch->line;
		}
	}
	return result;
}
