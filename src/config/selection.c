/* Which nodes a `nodes` block is for: hostlists or regexes, each perhaps negated, joined by &. */
#include <stdlib.h>
#include <string.h>

#include "nodevet/host.h"
#include "nodevet/hostlist.h"
#include "nodevet/pattern.h"
#include "nodevet/text.h"
#include "private.h"

/* Cuts the next term from *cursor in place, without its !. */
static const char *next_term(char **cursor, bool *negated)
{
	char *term = text_trim(strsep(cursor, "&"));

	*negated = *term == '!';
	return text_trim(term + *negated);
}

int selection_validate(const char *selection, struct error *error)
{
	char *copy = xstrdup(selection);
	int status = 0;
	bool negated;

	for (char *cursor = copy; cursor && status == 0;) {
		const char *term = next_term(&cursor, &negated);

		status = pattern_is_regex(term) ? pattern_validate(term, error)
						: hostlist_validate(term, error);
	}
	free(copy);
	return status;
}

static bool term_holds(const char *term, const char *node)
{
	bool (*holds)(const char *, const char *) =
		pattern_is_regex(term) ? pattern_test : hostlist_contains;

	return holds(term, node) ||
	       (strcmp(node, host_short_name()) == 0 && holds(term, host_full_name()));
}

bool selection_holds(const char *selection, const char *node)
{
	char *copy = xstrdup(selection);
	bool holds = true;
	bool negated;

	for (char *cursor = copy; cursor && holds;) {
		const char *term = next_term(&cursor, &negated);

		holds = term_holds(term, node) != negated;
	}
	free(copy);
	return holds;
}
