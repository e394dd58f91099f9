/* Slurm's hostlists: n[001-064,070],rack[1-2]n[1-4],viz*.  Globs match, but cannot be expanded. */
#ifndef NODEVET_HOSTLIST_H
#define NODEVET_HOSTLIST_H

#include <stdbool.h>

#include "nodevet/error.h"
#include "nodevet/list.h"

#define HOSTLIST_EXPAND_LIMIT 1000000

int hostlist_validate(const char *hostlist, struct error *error);

/* For a valid hostlist.  Ignores letter case, and expands nothing, so no range is too large. */
bool hostlist_contains(const char *hostlist, const char *name);

/* Appends the names in the order given.  Refuses more than the limit before making any. */
int hostlist_expand(const char *hostlist, struct strings *names, struct error *error);

/* The shortest plain spelling of a set of names, for the caller to free. */
char *hostlist_fold(const struct strings *names);

/* Whether it is safe as one node's name in a command line or a file name. */
bool hostlist_is_name(const char *name);

#endif
