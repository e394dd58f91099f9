/* What one try at one line gathers. */
#include "attempt.h"

#include <stdlib.h>

void attempt_snag(struct attempt *attempt, enum snag snag, const char *format, ...)
{
	va_list arguments;

	if (attempt->snag)
		return;
	va_start(arguments, format);
	char *why = xvformat(format, arguments);
	va_end(arguments);
	attempt->snag = snag;
	buffer_free(&attempt->why);
	buffer_add_text(&attempt->why, why);
	free(why);
}

void attempt_warn(struct attempt *attempt, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvformat(format, arguments);
	va_end(arguments);
	if (!strings_contain(&attempt->warnings, text))
		strings_add(&attempt->warnings, text);
	free(text);
}

struct entry *attempt_entry(struct attempt *attempt, const char *kind, const char *title)
{
	struct entry *entry = entry_create(kind, title);

	entries_add(&attempt->entries, entry);
	return entry;
}

void attempt_free(struct attempt *attempt)
{
	buffer_free(&attempt->why);
	entries_free(&attempt->entries);
	strings_free(&attempt->warnings);
}
