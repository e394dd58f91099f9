/*
 * Finds an admin's close on top of ours.  IBM's LSF logs each close, even of a closed host, but its
 * manual does not say whose comment `bhosts -l` then shows.  `badmin hhist` has them all:
 *
 *     Mon Jan  4 01:54:17: Host <n1> closed by administrator <root>. nodevet: ... [nv:6beae1].
 *     Mon Jan  4 02:10:03: Host <n1> closed by administrator <ann>.
 *
 * volclava logs nothing for such a close.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lsf.h"
#include "nodevet/scheduler/reason.h"
#include "nodevet/util/text.h"

#define EVENT_START ":Host<"

/* LSF wraps long lines, even within a word. */
static SLOW_PATH char *remove_spaces(char *text)
{
	char *end = text;

	for (const char *at = text; *at; at++)
		if (!isspace((unsigned char)*at))
			*end++ = *at;
	*end = '\0';
	return text;
}

/* Our comment ends with a mark, and LSF adds a full stop. */
static SLOW_PATH bool has_comment(const char *event, const char *reason)
{
	return strstr(event, reason) && strstr(event, "].");
}

/* LSF also logs a close of ours with a newer comment, even if `bhosts -l` keeps the first. */
static SLOW_PATH bool has_valid_mark(const char *event)
{
	const char *comment = strstr(event, ">.");
	const char *rest = comment ? reason_after_mark(comment + strlen(">.")) : NULL;

	return rest && *rest == '.';
}

bool lsf_was_closed_again(const struct scheduler_settings *settings, const struct node_state *state)
{
	char *history =
		scheduler_ask(&lsf_scheduler, settings, ARGV("badmin", "hhist", state->name),
			      SCHEDULER_READ_MS, &(struct error){0});
	char *reason = remove_spaces(xstrdup(state->reason));
	bool has_ours = false;
	bool has_later = false;

	for (char *event = history ? strstr(remove_spaces(history), EVENT_START) : NULL; event;) {
		char *next = strstr(++event, EVENT_START);

		if (next)
			*next = '\0';

		const char *verb = strchrnul(event, '>');
		if (text_after(verb, ">opened")) {
			has_ours = has_later = false;
		} else if (text_after(verb, ">closed")) {
			bool is_shown = has_comment(event, reason);

			has_later |= has_ours && !is_shown && !has_valid_mark(event);
			has_ours |= is_shown;
		}
		event = next;
	}
	free(reason);
	free(history);
	return has_later;
}
