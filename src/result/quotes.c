/*
 * The quotes of a result.  The first entry is the time of the result that they belong to, and each
 * later one is a check's id and its quote.  With no quote there is no file.
 */
#include "quotes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "nodevet/entries.h"
#include "nodevet/file.h"
#include "nodevet/index.h"
#include "nodevet/paths.h"

#define NAME "quotes"

void quotes_save(const struct result *result)
{
	char *published = xformat("%" PRId64, result->published.head.published_ms);
	struct pairs entries = {0};
	struct buffer text = {0};
	struct path path;

	pairs_add(&entries, "published_ms", published);
	for (size_t i = 0; i < result->count; i++)
		if (result->records[i].finding.quote.length)
			pairs_add(&entries, result->records[i].id,
				  result->records[i].finding.quote.data);

	path_in_state(&path, NAME);
	entries_format(NAME, &entries, &text);
	if (entries.count == 1 || file_replace(path.text, &text, 0600, FILE_VOLATILE) < 0)
		unlink(path.text);
	buffer_free(&text);
	pairs_free(&entries);
	free(published);
}

static void attach(struct result *result, const struct pairs *entries)
{
	struct index by_id = {0};

	for (size_t i = 1; i < entries->count; i++)
		index_add(&by_id, entries->items[i].name, entries->items[i].value);
	for (size_t i = 0; i < result->count; i++) {
		const char *quote = index_find(&by_id, result->records[i].id);

		if (quote)
			buffer_add_text(&result->records[i].finding.quote, quote);
	}
	index_free(&by_id);
}

void quotes_load(struct result *result)
{
	struct pairs entries = {0};
	struct buffer text = {0};
	struct path path;

	if (file_read(path_in_state(&path, NAME), ENTRIES_SIZE_LIMIT, &text) == 0 &&
	    entries_parse(NAME, &text, &entries) == 0 && entries.count &&
	    strtoll(entries.items[0].value, NULL, 10) == result->published.head.published_ms)
		attach(result, &entries);
	pairs_free(&entries);
	buffer_free(&text);
}
