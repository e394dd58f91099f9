/* Marks the reasons that we write, and tells them from those that somebody has changed.  Pure. */
#include "nodevet/reason.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "nodevet/text.h"

#define MARK_START " [nv:"
#define MARK_LENGTH (sizeof(MARK_START "123456]") - 1)

/* These do not all survive PBS's qmgr. */
#define LOOSE_BYTES " '\"&+"

static void format_mark(char mark[MARK_LENGTH + 1], const char *words, size_t length)
{
	char *end = stpcpy(mark, MARK_START);
	unsigned sum = 0;

	for (size_t i = 0; i < length; i++)
		if (!strchr(LOOSE_BYTES, words[i]))
			sum = (sum * 131 + (unsigned char)words[i]) % 16777213;
	for (int shift = 20; shift >= 0; shift -= 4)
		*end++ = "0123456789abcdef"[sum >> shift & 0xf];
	memcpy(end, "]", sizeof("]"));
}

void reason_write(char *reason, size_t size, const char *prefix, const char *words)
{
	snprintf(reason, size - MARK_LENGTH, "%s%s", prefix, words);
	format_mark(reason + strlen(reason), reason, strlen(reason));
}

/* The last mark that fits, since the text of a hold may be a copy of a marked reason. */
static const char *find_mark(const char *reason)
{
	const char *found = NULL;
	char mark[MARK_LENGTH + 1];

	for (const char *at = reason; (at = strstr(at, MARK_START + 1)); at++) {
		format_mark(mark, reason, (size_t)(at - reason));
		if (text_after(at, mark + 1))
			found = at;
	}
	return found;
}

const char *reason_after_mark(const char *reason)
{
	const char *mark = find_mark(reason);

	return mark ? mark + MARK_LENGTH - 1 : NULL;
}

int reason_words_length(const char *reason)
{
	const char *mark = find_mark(reason);

	return (int)(mark ? mark - reason - (mark > reason && mark[-1] == ' ')
			  : (long)strlen(reason));
}

/* As text_after, for the first `length` bytes of the words, and blind to the loose bytes. */
static const char *after_words(const char *text, const char *words, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		text += strspn(text, LOOSE_BYTES);
		if (!strchr(LOOSE_BYTES, words[i]) && *text++ != words[i])
			return NULL;
	}
	return text + strspn(text, LOOSE_BYTES);
}

/* Whether the text is empty, or only what Slurm and our reader of PBS append to a reason. */
static bool is_appended(const char *text)
{
	static const char suffixes[][20] = {
		" : reboot issued",  " : reboot complete", " : reboot timed out",
		" : Not responding", SOME_VNODES,
	};

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		const char *rest = after_words(text, suffixes[i], strlen(suffixes[i]));

		if (rest)
			return is_appended(rest);
	}
	return !text[strspn(text, " ")];
}

bool reason_is(const char *reason, const char *text)
{
	const char *rest = after_words(reason, text, (size_t)reason_words_length(text));

	if (rest && rest == find_mark(reason))
		rest = reason_after_mark(reason);

	/* A host that is only partly offline lacks the reason on the rest of it. */
	return rest && is_appended(rest) && !text_ends_with(rest, SOME_VNODES + 1);
}

/* Whether text that carries no mark has the signs by which people set off a note of their own. */
static bool shows_note(const char *text)
{
	static const char signs[][12] = {" -- ", "do not", "don't", "ticket"};

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (strcasestr(text, signs[i]))
			return true;
	return strstr(text, MARK_START + 1) || strchr(text, '\n');
}

/* 0.1.0 wrote ASCII without commas, of a limited length, and nothing after "(+N more)". */
static bool fits_unmarked_format(const char *words)
{
	const char *count = strstr(words, " more)");
	size_t length = 0;

	for (; !is_appended(words + length); length++)
		if (!isprint((unsigned char)words[length]) || words[length] == ',')
			return false;
	if (count && strstr(words, " (+") && !is_appended(count + strlen(" more)")))
		return false;
	return length <= REASON_LIMIT && !strstr(words, MARK_START + 1);
}

/* The words after our prefix, if the reason has that prefix and is unchanged.  Otherwise NULL. */
static const char *unchanged_words(const char *reason, const char *prefix)
{
	const char *words = text_after(reason, prefix);
	const char *rest = reason_after_mark(reason);

	return words && (rest ? is_appended(rest) : fits_unmarked_format(words)) ? words : NULL;
}

/* Whether unmarked words are "KIND [TITLE]: SUMMARY", or one of the few others that we have used.
 */
static bool names_fault(const char *words)
{
	size_t kind = strspn(words, "abcdefghijklmnopqrstuvwxyz_");

	return (kind && strchr(" :", words[kind]) && strstr(words, ": ")) || !*words ||
	       reason_is(words, "unhealthy") || text_after(words, COMMENT_LOST) ||
	       text_after(words, "offlined by the hook") ||
	       text_after(words, "went down while it waited for rollout ");
}

bool reason_is_ours(const char *reason, const struct scheduler_settings *settings)
{
	const char *words = unchanged_words(reason, REASON_PREFIX);

	if (words)
		return find_mark(reason) || (names_fault(words) && !shows_note(words));

	/* No adopted prefix makes a hold, a rollout's drain or a changed reason ours to release. */
	if (text_after(reason, REASON_PREFIX) || text_after(reason, HOLD_PREFIX) ||
	    text_after(reason, ROLLOUT_PREFIX))
		return false;
	for (size_t i = 0; i < settings->adopt_count; i++)
		if (text_after(reason, settings->adopt[i]))
			return !shows_note(reason + strlen(settings->adopt[i]));
	return false;
}

bool reason_is_hold(const char *reason)
{
	return unchanged_words(reason, HOLD_PREFIX);
}

bool reason_is_rollout(const char *reason)
{
	const char *name = unchanged_words(reason, ROLLOUT_PREFIX);

	return name && (find_mark(reason) || is_appended(name + strcspn(name, " ")));
}

bool reason_is_for_version(const char *reason)
{
	return text_after(reason, REASON_PREFIX "version ") &&
	       reason_is_ours(reason, &(struct scheduler_settings){0});
}
