/* Holding what a check saw to its options. */
#include "nodevet/expect.h"

#include <stdio.h>
#include <stdlib.h>

#include "nodevet/pattern.h"

bool expect_lines(struct probe *probe, const struct strings *patterns, struct buffer *text,
		  struct error *problem)
{
	char *line = NULL;

	for (size_t i = 0; i < text->length; i++)
		if (!text->data[i])
			text->data[i] = ' ';
	const char *unmet = patterns_unmet_by_lines(patterns, buffer_text(text), &line);
	if (line) {
		error_set(problem, "has a line that matches %s", unmet + 1);
		probe_detail(probe, "%.200s", line);
	} else if (unmet) {
		error_set(problem, "has no line that matches %s", unmet);
	}
	free(line);
	return !unmet;
}

static uint64_t bound(const struct section *options, const char *name, enum option_type type)
{
	if (type == OPTION_DURATION)
		return (uint64_t)section_duration(options, name);
	return type == OPTION_SIZE ? section_size(options, name) : section_count(options, name);
}

int expect_ordered_bounds(const struct option_spec *table, const struct section *options,
			  const char *name, struct error *error)
{
	char low[64];
	char high[64];

	snprintf(low, sizeof(low), "min_%s", name);
	snprintf(high, sizeof(high), "max_%s", name);
	enum option_type type = option_find(table, low)->type;
	if (section_has(options, high) && bound(options, low, type) > bound(options, high, type))
		return error_set(error, "%s is above %s, so it could never pass", low, high);
	return 0;
}
