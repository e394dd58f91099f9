/* Reads and writes lists of part counts. */
#include "nodevet/state/part_counts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "nodevet/state/paths.h"
#include "nodevet/state/record.h"
#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define FILE_NAME "parts-of-last-boot"
#define MOST_COUNTS 100 /* more than fit in PART_COUNTS_LIMIT */

uint64_t part_counts_get(const struct pairs *counts, const char *name)
{
	const char *number = pairs_get(counts, name);

	return number ? strtoull(number, NULL, 10) : 0;
}

void part_counts_raise(struct pairs *counts, const char *name, uint64_t number)
{
	if (number >= part_counts_get(counts, name))
		pairs_set(counts, name, TEXT("%" PRIu64, number));
}

void part_counts_add(struct pairs *counts, const char *text)
{
	if (!text)
		return;

	char *copy = xstrdup(text);

	copy[strcspn(copy, ")")] = '\0';
	for (char *rest = copy, *number;
	     counts->count < MOST_COUNTS && (number = strsep(&rest, ";"));) {
		char *name = text_trim(strsep(&number, "="));

		if (*name && number && text_is_digits(number))
			part_counts_raise(counts, name, strtoull(number, NULL, 10));
	}
	free(copy);
}

const char *part_counts_find(const char *reason)
{
	const char *start = strstr(reason, PART_COUNTS_START);

	return start && strchr(start, ')') ? start : NULL;
}

void part_counts_add_from_reason(struct pairs *counts, const char *reason)
{
	const char *start = part_counts_find(reason);

	if (start)
		part_counts_add(counts, start + strlen(PART_COUNTS_START));
}

void part_counts_format(const struct pairs *counts, size_t limit, struct buffer *text)
{
	size_t start = text->length;

	FOR_EACH(count, counts) {
		const char *next = TEXT("%s%s=%s", text->length > start ? "; " : "", count->name,
					count->value);

		if (text->length - start + strlen(next) <= limit)
			buffer_add_text(text, next);
	}
}

bool part_counts_fall_short(const char *text, const struct pairs *had)
{
	struct pairs counts = {0};
	bool is_short = false;

	part_counts_add(&counts, text);
	FOR_EACH(count, &counts)
		is_short |=
			part_counts_get(&counts, count->name) < part_counts_get(had, count->name);
	pairs_free(&counts);
	return is_short;
}

void part_counts_recall(struct pairs *counts)
{
	struct records records = {0};
	struct path path;

	records_read_trusted(FILE_NAME, path_in_state(&path, FILE_NAME), &records);
	FOR_EACH(record, &records)
		part_counts_add(counts, record_text(record, "counts"));
	records_free(&records);
}

int part_counts_restore(const struct pairs *counts, struct error *error)
{
	struct pairs all = {0};
	struct records records = {0};
	struct buffer text = {0};
	struct path path;
	int status = paths_prepare_state(error);

	part_counts_recall(&all);
	FOR_EACH(count, counts)
		part_counts_raise(&all, count->name, part_counts_get(counts, count->name));
	part_counts_format(&all, PART_COUNTS_LIMIT, &text);
	records_add(&records, "counts", buffer_text(&text));
	buffer_free(&text);
	records_format(FILE_NAME, &records, &text);
	if (status == 0 &&
	    file_replace(path_in_state(&path, FILE_NAME), &text, 0644, FILE_VOLATILE) < 0)
		status = error_set(error, "cannot write %s: %m", path.text);
	buffer_free(&text);
	records_free(&records);
	pairs_free(&all);
	return status;
}
