/* String helpers, and the one place where text from outside is made safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nodevet/util/buffer.h"

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* The list ends with NULL. */
bool text_is_one_of(const char *text, const char *const *list);

/* Whether it is decimal digits alone, and at least one. */
bool text_is_digits(const char *text);

/* The decimal number after the label's first occurrence, or `absent` if it has none. */
uint64_t text_number_after(const char *text, const char *label, uint64_t absent);

/* Takes decimal digits and one space.  Not strtoull, whose locale tables cost the gate a page. */
uint64_t text_take_number(char **cursor);

/* The ending of a regular noun for that many: "" or "s". */
const char *text_plural(size_t count);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Cuts the next line, without its LF or CRLF, from *cursor in place.  NULL after the last. */
char *text_next_line(char **cursor);

/* A copy with every `mark` replaced, for the caller to free. */
char *text_replace(const char *text, const char *mark, const char *replacement);

/* Copies as much as fits, and always terminates. */
void text_copy(char *destination, size_t size, const char *text);

enum charset {
	CHARSET_ASCII, /* for reasons and syslog */
	CHARSET_UTF8,  /* for terminals, JSON and metrics */
};

/* One printable line, for the caller to free: every other byte is spelt as \n, \t or \xNN. */
char *text_printable(const char *text, enum charset charset);

/* Stored formats keep any string on one line with these two.  Unescaping works in place. */
void text_add_escaped(struct buffer *buffer, const char *text);
char *text_unescape(char *text);

/* Quick and the same on every machine; no defence against anyone. */
uint64_t text_hash(const void *bytes, size_t length);

/* Finds what a misspelt word meant: start from {.typed = WORD} and offer every known word. */
struct suggestion {
	const char *typed;
	const char *nearest; /* NULL while nothing is near */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
