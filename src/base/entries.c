/* The text of a stored file: its one writer and its one reader. */
#include "nodevet/entries.h"

#include <stdlib.h>
#include <string.h>

#include "nodevet/text.h"

#define END_MARK "end"

void entries_format(const char *name, const struct pairs *entries, struct buffer *out)
{
	buffer_format(out, "nodevet-%s 2\n", name);
	for (size_t i = 0; i < entries->count; i++) {
		text_add_escaped(out, entries->items[i].name);
		buffer_add_char(out, '\t');
		text_add_escaped(out, entries->items[i].value);
		buffer_add_char(out, '\n');
	}
	buffer_add_text(out, END_MARK "\n");
}

/* What follows "nodevet-NAME ", or "" if the line is no such header. */
static const char *version_in(const char *header, const char *name)
{
	const char *rest = text_after(header, "nodevet-");

	rest = rest ? text_after(rest, name) : NULL;
	return rest && *rest == ' ' ? rest + 1 : "";
}

static bool parse_lines(const char *name, char *cursor, struct pairs *entries)
{
	const char *version = version_in(text_next_line(&cursor), name);
	char *line;

	while ((line = text_next_line(&cursor)) && strchr(line, '\t')) {
		char *key = strsep(&line, "\t");

		pairs_add(entries, text_unescape(key), text_unescape(line));
	}

	/* Version 1 removed a file from the disk once it was empty, so an empty one was cut off. */
	if (strcmp(version, "1") == 0)
		return !line && entries->count;
	return strcmp(version, "2") == 0 && line && strcmp(line, END_MARK) == 0 &&
	       !text_next_line(&cursor);
}

int entries_parse(const char *name, const struct buffer *text, struct pairs *entries)
{
	char *copy = xstrdup(buffer_text(text));
	bool whole = strlen(copy) == text->length && text_ends_with(copy, "\n") &&
		     parse_lines(name, copy, entries);

	free(copy);
	if (!whole)
		pairs_free(entries);
	return whole ? 0 : -1;
}
