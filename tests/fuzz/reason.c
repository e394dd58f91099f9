/*
 * A drain's reason, then a form feed and a site's remark.  They are read as a scheduler's text, and
 * then written with marks.  What nodevet writes is its own until somebody adds to it.
 */
#include "nodevet/scheduler/reason.h"
#include "fuzz.h"
#include "nodevet/state/part_counts.h"
#include "nodevet/util/text.h"
#include "scheduler/comment.h"
#include "scheduler/pbs_common/error_lines.h"

SEEDS("nodevet: mount /home: not mounted [nv:6beae1] | was: rack 4 [nv:f139b6]\frack 4",
      "nodevet: mount /home: not mounted [nv:6beae1] : reboot issued\fnodevet: mount /home",
      "nodevet: a: missing (+2 more) | was: do not touch - ERROR nodevet: a: missing\fa & 'b'",
      "nodevet: gpu: found 7; had 8 (+had GPUs=8; GPU links=144) (+tests due) (+1 more)\f",
      "nodevet-hold: fan -- ticket 7 - ERROR nodevet: held: fan\f",
      "ERROR nodevet: command a: failed to resume (some vnodes)\fnodevet-rollout: os",
      "NHC: check_fs: please keep\fnodevet: went down while it waited for rollout os")

static const struct scheduler_settings settings = {.adopt = {"NHC:"}, .adopt_count = 1};

static void read_as_found(const char *text, const char *other)
{
	char *comment = xstrdup(text);
	char *note = xstrdup(text);

	assert(reason_is_ours(text, &settings) + reason_is_hold(text) + reason_is_rollout(text) <=
	       1);
	assert(!reason_is_for_version(text) || reason_is_ours(text, &settings));
	assert(!reason_lacks_mark(text) || !reason_after_mark(text));
	assert((size_t)reason_words_length(text) <= strlen(text));
	reason_is(text, other);
	reason_extends(text, other);

	const char *remark = comment_split(comment);
	assert(text_after(text, comment) && strstr(text, remark));
	comment_remove_errors(note);
	assert(strcmp(note, text) == 0 || strstr(text, "ERROR " REASON_PREFIX));
	free(comment);
	free(note);
}

static void write_comment(const char *reason, const char *remark)
{
	char *comment = comment_join(reason, remark);
	char *changed = xformat("%s see me", comment);
	char *note = xformat("%s - ERROR %s", comment, reason);

	assert(comment_is_nodevets(comment) && !comment_is_nodevets(changed));
	comment_remove_errors(note);
	assert(strcmp(note, comment) == 0);

	/* A remark that is itself a reason of nodevet's is dropped on purpose. */
	const char *kept = comment_split(comment);
	assert(strcmp(comment, reason) == 0);
	assert(strstr(remark, "nodevet") || strcmp(kept, remark) == 0);
	free(comment);
	free(changed);
	free(note);
}

static void write_reason(const char *words, const char *remark)
{
	char reason[REASON_SIZE];

	reason_write(reason, sizeof(reason), HOLD_PREFIX, words);
	assert(reason_is_hold(reason));
	reason_write(reason, sizeof(reason), REASON_PREFIX, words);

	char *rebooted = xformat("%s : reboot issued", reason);
	char *changed = xformat("%s see me", reason);
	assert(reason_is_ours(reason, &settings) && reason_is(reason, reason));
	assert(reason_is_ours(rebooted, &settings) && reason_is(rebooted, reason));
	assert(!reason_is_ours(changed, &settings) && !reason_is(changed, reason));
	if (!strstr(words, "[nv:")) /* a valid mark among the words could end the reason early */
		write_comment(reason, remark);
	free(rebooted);
	free(changed);
}

/* Counts of parts that are written again read back the same. */
static void read_part_counts(const char *reason)
{
	struct pairs counts = {0};
	struct pairs again = {0};
	struct buffer text = {0};

	part_counts_add_from_reason(&counts, reason);
	part_counts_format(&counts, PART_COUNTS_LIMIT, &text);
	part_counts_add(&again, text.data);
	assert(text.length <= PART_COUNTS_LIMIT && !part_counts_fall_short(text.data, &counts));
	assert(strlen(reason) > PART_COUNTS_LIMIT / 2 || pairs_are_equal(&counts, &again));
	buffer_free(&text);
	pairs_free(&again);
	pairs_free(&counts);
}

static void fuzz(char *text, size_t length)
{
	const char *reason = strsep(&text, "\f");

	(void)length;
	read_as_found(reason, text ? text : "");
	read_part_counts(reason);
	write_reason(reason, text ? text : "");
}
