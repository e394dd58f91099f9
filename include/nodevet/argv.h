/* A command line as words, with no shell. */
#ifndef NODEVET_ARGV_H
#define NODEVET_ARGV_H

#include "nodevet/error.h"
#include "nodevet/list.h"

/*
 * Appends the words, of which there must be one.  Spaces part them, and '...' or "..." keeps them
 * together.  Nothing is expanded; what only a shell would understand, such as |, must be quoted.
 */
int argv_split(const char *line, struct strings *words, struct error *error);

#endif
