/* A command's output, matched as it comes, so that a whole journal takes no more room than a line.
 */
#include "nodevet/sieve.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/pattern.h"
#include "nodevet/text.h"

struct sieve {
	struct pattern **patterns; /* each is NULL once it has its line */
	size_t count;
	bool has_text;
	bool truncated;
	struct buffer line;
	struct buffer kept;
	struct buffer errors;
};

/* False if not all of them fit. */
static bool add_within_limit(struct buffer *buffer, const char *bytes, size_t length)
{
	size_t room = CHILD_OUTPUT_LIMIT - buffer->length;

	buffer_add(buffer, bytes, MIN(length, room));
	return length <= room;
}

static void end_line(struct sieve *sieve)
{
	for (size_t i = 0; i < sieve->line.length; i++)
		if (!sieve->line.data[i])
			sieve->line.data[i] = ' ';

	char *cursor = sieve->line.data;
	const char *line = text_next_line(&cursor);
	bool keep = !sieve->has_text && line[strspn(line, " \t\r")];

	sieve->has_text |= keep;
	for (size_t i = 0; i < sieve->count; i++) {
		struct pattern *pattern = sieve->patterns[i];

		if (pattern && pattern_matches(pattern, line) != pattern_is_negated(pattern)) {
			pattern_destroy(pattern);
			sieve->patterns[i] = NULL;
			keep = true;
		}
	}
	if (keep)
		buffer_format(&sieve->kept, "%s\n", line);
	buffer_free(&sieve->line);
}

static void consume(void *context, int fd, const char *bytes, size_t length)
{
	struct sieve *sieve = context;

	if (fd == STDERR_FILENO) {
		add_within_limit(&sieve->errors, bytes, length);
		return;
	}
	while (length) {
		const char *newline = memchr(bytes, '\n', length);
		size_t taken = newline ? (size_t)(newline - bytes) + 1 : length;

		sieve->truncated |= !add_within_limit(&sieve->line, bytes, taken);
		if (newline)
			end_line(sieve);
		bytes += taken;
		length -= taken;
	}
}

int sieve_run(struct probe *probe, const char *command, const struct strings *patterns,
	      struct child_result *result)
{
	const char *const argv[] = {"/bin/sh", "-c", command, NULL};

	if (!patterns->count)
		return probe_run(probe, argv, result);

	struct sieve sieve = {(struct pattern **)xcalloc(patterns->count, sizeof(void *))};
	struct error unused;
	for (; sieve.count < patterns->count; sieve.count++)
		sieve.patterns[sieve.count] = pattern_create(patterns->items[sieve.count], &unused);

	int status = probe_run_request(
		probe, (struct child_request){argv, .consume = consume, .context = &sieve}, result);
	if (sieve.line.length)
		end_line(&sieve);
	child_result_free(result);
	result->output = sieve.kept;
	result->errors = sieve.errors;
	result->truncated = sieve.truncated;

	for (size_t i = 0; i < sieve.count; i++)
		pattern_destroy(sieve.patterns[i]);
	free((void *)sieve.patterns);
	return status;
}
