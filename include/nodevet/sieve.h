/* Matches patterns against lines as they come, so that a whole log needs the room of one line. */
#ifndef NODEVET_SIEVE_H
#define NODEVET_SIEVE_H

#include "nodevet/buffer.h"
#include "nodevet/list.h"

struct sieve_options {
	size_t line_limit; /* the rest of a longer line is dropped */
	bool trim;         /* lines lose the blanks at both ends */
	bool inverted;     /* the check passes if a pattern is not met */
};

struct sieve_result {
	const char *first_line; /* that has any text; NULL if none has */
	const char *unmet;      /* the first pattern that is not met; NULL if all are */
	size_t unmet_index;
	const char *offender; /* the line, if that pattern has a ! */
	bool truncated;       /* a line was over the limit */
};

struct sieve;

/*
 * Each plain pattern must match some line, and none with a ! may match any.  A pattern whose
 * match fails the check is a search, and the others cover a line: see enum pattern_scope.  The
 * patterns must be valid, and must outlive the sieve.
 */
struct sieve *sieve_create(const struct strings *patterns, struct sieve_options options);
void sieve_destroy(struct sieve *sieve);

/* Takes the next piece of the text.  Returns false once more text cannot change the result. */
bool sieve_add(struct sieve *sieve, const char *bytes, size_t length);

/* Ends the text.  The result's lines belong to the sieve. */
struct sieve_result sieve_finish(struct sieve *sieve);

#endif
