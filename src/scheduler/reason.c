/* Writes and checks marks, and judges a reason that has none by its words. */
#include "nodevet/scheduler/reason.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "nodevet/state/part_counts.h"
#include "nodevet/state/result_header.h"
#include "nodevet/util/text.h"

#define MARK_START " [nv:"
#define MARK_LENGTH (sizeof(MARK_START "123456]") - 1)

/* Slurm's own words for it, which admins already search for. */
#define CRASH " : Node unexpectedly rebooted"
#define REBOOT_ISSUED " : reboot issued"

/* People may leave out the space that ends REASON_PREFIX. */
#define TYPED_PREFIX "nodevet:"

/* Bytes that PBS's qmgr may change, so comparisons and the checksum skip them. */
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

/* Finds the last valid mark.  There may be two, if a hold's text is a copy of a marked reason. */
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

/* As text_after(), for the first `length` bytes of the words, and ignoring LOOSE_BYTES. */
static const char *after_words(const char *text, const char *words, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		text += strspn(text, LOOSE_BYTES);
		if (!strchr(LOOSE_BYTES, words[i]) && *text++ != words[i])
			return NULL;
	}
	return text + strspn(text, LOOSE_BYTES);
}

/* Whether the text is empty, or only what Slurm or nodevet itself appends to a reason. */
static bool is_appended(const char *text)
{
	static const char suffixes[][32] = {
		REBOOT_ISSUED, " : reboot complete", " : reboot timed out", " : Not responding",
		CRASH,         SOME_VNODES,
	};

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		const char *rest = after_words(text, suffixes[i], strlen(suffixes[i]));

		if (rest)
			return is_appended(rest);
	}
	return !text[strspn(text, " ")];
}

int reason_words_length(const char *reason)
{
	const char *end = find_mark(reason);

	if (end)
		return (int)(end - reason) - (end > reason && end[-1] == ' ');
	for (end = reason; *end && !(*end == ' ' && is_appended(end));)
		end++;
	return (int)(end - reason);
}

bool reason_is(const char *reason, const char *text)
{
	const char *rest = after_words(reason, text, (size_t)reason_words_length(text));

	if (rest && rest == find_mark(reason))
		rest = reason_after_mark(reason);

	/* A host that is only partly offline lacks the reason on the rest of it. */
	return rest && is_appended(rest) && !text_ends_with(rest, SOME_VNODES + 1);
}

/* Whether the text after a reason's words only tells of parts, tests and other faults. */
static bool ends_reason(const char *rest)
{
	if (text_after(rest + strspn(rest, " "), PART_COUNTS_START) && strchr(rest, ')'))
		rest = strchr(rest, ')') + 1;

	const char *tests = text_after(rest + strspn(rest, " "), &TESTS_DUE[1]);

	rest = tests ? tests : rest;

	const char *count = text_after(rest + strspn(rest, " "), "(+");

	count = count ? text_after(count + strspn(count, "0123456789"), " more)") : NULL;
	return is_appended(count ? count : rest);
}

bool reason_extends(const char *reason, const char *text)
{
	const char *count = strstr(text, " (+");
	size_t length = (size_t)(count ? count - text : reason_words_length(text));
	const char *rest = length ? after_words(reason, text, length) : NULL;

	while (rest && rest > reason && strchr(LOOSE_BYTES, rest[-1]))
		rest--;
	rest = rest ? rest + strspn(rest, "'\"") : NULL;

	/* nodevet's own words can continue after a colon or a semicolon, or inside a word. */
	return rest && *rest && strchr(" ,!\n", *rest) && !ends_reason(rest);
}

bool reason_lacks_mark(const char *reason)
{
	return (text_after(reason, TYPED_PREFIX) || text_after(reason, HOLD_PREFIX)) &&
	       !find_mark(reason);
}

/* strcasestr would add 25 KB to the gate. */
const char *reason_find_words(const char *text, const char *words)
{
	for (; *text; text++) {
		size_t same = 0;

		while (words[same] && tolower((unsigned char)text[same]) == words[same])
			same++;
		if (!words[same])
			return text;
	}
	return NULL;
}

/* Whether the word at `at` is part of a phrase by which programs report a fault. */
static bool is_in_error_phrase(const char *text, const char *at)
{
	static const char phrases[][20] = {"do not match",     "do not exist",     "cannot resume",
					   "could not resume", "failed to resume", "resume failed",
					   "ticket expired",   "kerberos ticket"};

	for (size_t i = 0; i < COUNT_OF(phrases); i++) {
		const char *phrase = reason_find_words(text, phrases[i]);

		if (phrase && phrase <= at && at < phrase + strlen(phrases[i]))
			return true;
	}
	return false;
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = reason_find_words(at, word)); at++)
		if ((at == text || strchr(" ([", at[-1])) &&
		    !isalpha((unsigned char)at[strlen(word)]) && !is_in_error_phrase(text, at))
			return true;
	return false;
}

/* Whether unmarked text has the words or the punctuation that people use for a note. */
static bool shows_note(const char *text)
{
	static const char words[][8] = {"do not", "don't",   "dont", "ticket", "resume",
					"please", "undrain", "keep", "leave",  "rma"};

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (has_word(text, words[i]))
			return true;
	return strstr(text, " -- ") || strstr(text, " // ") || strstr(text, MARK_START + 1) ||
	       strchr(text, '\n');
}

/* Whether the words continue after a phrase that always ends a summary, or contain " - ". */
static bool continues_summary(const char *words)
{
	static const char endings[][24] = {
		": missing",    ": not mounted", ": not loaded",           ": read-only",
		": not active", " nodevet?",     ": nothing is listening", "; restart it",
	};

	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		const char *ending = strstr(words, endings[i]);

		if (ending && !ends_reason(ending + strlen(endings[i])))
			return true;
	}
	return strstr(words, " - ") && !strchr(words, '"');
}

/* 0.1.0 wrote ASCII without commas, of a limited length, and nothing follows a "(+...)". */
static bool fits_unmarked_format(const char *words)
{
	const char *count = strstr(words, " (+");
	size_t length = 0;

	for (; !is_appended(words + length); length++)
		if (!isprint((unsigned char)words[length]) || words[length] == ',')
			return false;
	if (count && (strstr(count, " more)") || strstr(count, TESTS_DUE)) && !ends_reason(count))
		return false;
	return length <= REASON_LIMIT && !strstr(words, MARK_START + 1);
}

/* Returns the words after the prefix, or NULL if the prefix differs or the reason was changed. */
static const char *unchanged_words(const char *reason, const char *prefix)
{
	const char *words = text_after(reason, prefix);
	const char *rest = reason_after_mark(reason);

	return words && (rest ? is_appended(rest) : fits_unmarked_format(words)) ? words : NULL;
}

/* Whether the unmarked words after our prefix show that somebody has added to them. */
static bool shows_addition(const char *words)
{
	const char *rollout = text_after(words, "went down while it waited for rollout ");
	const char *summary = strstr(words, ": ");

	if (rollout)
		return !is_appended(rollout + strcspn(rollout, " "));

	/* The PBS hook writes this for a hold, whose text always looks like a note. */
	if (text_after(words, "held: "))
		return false;

	/* These reasons quote other programs, after a title that the site chose. */
	if (summary && (text_after(words, "command ") || text_after(words, "kernel_log") ||
			text_after(words, "config: ")))
		return shows_note(summary);
	return shows_note(words) || continues_summary(words);
}

bool reason_is_ours(const char *reason, const struct scheduler_settings *settings)
{
	const char *words = unchanged_words(
		reason, text_after(reason, REASON_PREFIX) ? REASON_PREFIX : TYPED_PREFIX);

	if (words)
		return find_mark(reason) || !shows_addition(words);

	/* An adopted prefix never covers a hold, a rollout's drain or a changed reason. */
	if (text_after(reason, TYPED_PREFIX) || text_after(reason, HOLD_PREFIX) ||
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

bool reason_is_nodevets(const char *reason, const struct scheduler_settings *settings)
{
	return reason_is_ours(reason, settings) || reason_is_hold(reason) ||
	       reason_is_rollout(reason);
}

void reason_add_crash(char *reason, size_t size)
{
	const char *rest = reason_after_mark(reason);
	size_t length = (size_t)(rest ? rest - reason : reason_words_length(reason));

	if (length > size - sizeof(CRASH))
		length = size - sizeof(CRASH);
	memcpy(reason + length, CRASH, sizeof(CRASH));
}

bool reason_shows_crash(const char *reason)
{
	const char *crash = strstr(reason + reason_words_length(reason), CRASH);

	return crash && !strstr(crash, REBOOT_ISSUED);
}

bool reason_is_for_version(const char *reason)
{
	return text_after(reason, REASON_PREFIX "version ") &&
	       reason_is_ours(reason, &(struct scheduler_settings){0});
}
