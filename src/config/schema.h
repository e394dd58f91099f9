/* The parser proper. */
#ifndef NODEVET_CONFIG_SCHEMA_H
#define NODEVET_CONFIG_SCHEMA_H

#include <confuse.h>

#include "private.h"

/* A tree for cfg_free, in which every name is known.  No value has been validated yet. */
cfg_t *schema_parse(const char *path, const struct normalised *input, struct error *error);

#endif
