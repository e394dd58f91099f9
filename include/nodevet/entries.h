/*
 * The text of a stored file: "nodevet-NAME 2", a NAME<tab>VALUE line for each entry, and "end".
 * Version 1 had no end mark, and is still read.
 */
#ifndef NODEVET_ENTRIES_H
#define NODEVET_ENTRIES_H

#include "nodevet/buffer.h"
#include "nodevet/list.h"

#define ENTRIES_SIZE_LIMIT ((size_t)256 << 20)

void entries_format(const char *name, const struct pairs *entries, struct buffer *out);

/* Fills an empty list.  -1, with the list empty, if the text is cut off, damaged or too new. */
int entries_parse(const char *name, const struct buffer *text, struct pairs *entries);

#endif
