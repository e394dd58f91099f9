/*
 * Named things that outlive a reboot: holds, silences, the last good config.  Where the disk is
 * read-only, full or absent they last for this boot.  Each starts with "nodevet-NAME VERSION".
 */
#ifndef NODEVET_STORE_H
#define NODEVET_STORE_H

#include "nodevet/error.h"
#include "nodevet/list.h"

/* Appends the entries; one that was never stored has none.  Another version is an error. */
int store_read(const char *name, struct pairs *entries, struct error *error);

/* Replaces them atomically; with none, forgets the name.  Writers of one name must take turns. */
int store_write(const char *name, const struct pairs *entries, struct error *error);

#endif
