/*
 * Chooses the field in which nodevet keeps its note on a node: Comment, or Extra if the site uses
 * that.  Extra must be JSON where jobs select on it, so there the note is {"nodevet":"TEXT"}.
 */
#include <string.h>

#include "nodevet/scheduler/news_signal.h"
#include "slurm.h"

#define EXTRA_START "{\"nodevet\":\""
#define EXTRA_END "\"}"

static bool is_unset(const char *field)
{
	return !*field || strcmp(field, "(null)") == 0;
}

/* Returns our note in an Extra, and changes the text.  NULL if the Extra is the site's. */
static const char *unwrap(char *extra)
{
	if (!text_after(extra, EXTRA_START))
		return NULL;

	char *note = extra + strlen(EXTRA_START);
	char *out = note;
	for (const char *in = note; *in; *out++ = *in++) {
		if (*in == '"') {
			bool is_all = strcmp(in, EXTRA_END) == 0;

			*out = '\0';
			return is_all ? note : NULL;
		}
		in += *in == '\\' && in[1];
	}
	return NULL;
}

void slurm_parse_comment(char *comment, char *extra, struct node_state *state)
{
	const char *added_to_signal = text_after(comment, NEWS_SIGNAL);
	bool is_sites = added_to_signal ? *added_to_signal != '\0'
					: !is_unset(comment) && !text_after(comment, "nodevet:") &&
						  !text_after(comment, "nodevet-");
	const char *spare = NULL;

	if (extra && is_unset(extra))
		spare = is_sites ? "" : NULL;
	else if (extra)
		spare = unwrap(extra);
	state->comment_is_known = true;
	state->comment_is_spare = spare;
	text_copy(state->comment, sizeof(state->comment),
		  spare ? spare : (is_unset(comment) ? "" : comment));
	state->has_news_signal = strcmp(state->comment, NEWS_SIGNAL) == 0;
	if (state->has_news_signal)
		*state->comment = '\0';
}

int slurm_set_comment(const struct scheduler_settings *settings, const char *nodes, bool is_spare,
		      const char *comment, struct error *error)
{
	bool is_wrapped = is_spare && *comment;
	struct buffer setting = {0};

	buffer_format(&setting, "%s=%s", is_spare ? "extra" : "comment",
		      is_wrapped ? EXTRA_START : "");
	for (; *comment; comment++) {
		if (is_wrapped && strchr("\"\\", *comment))
			buffer_add_char(&setting, '\\');
		buffer_add_char(&setting, *comment);
	}
	buffer_add_text(&setting, is_wrapped ? EXTRA_END : "");

	int status = slurm_update(settings, nodes, setting.data, NULL, error);
	buffer_free(&setting);
	return status;
}
