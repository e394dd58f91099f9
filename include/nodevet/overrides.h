/* An admin's word over the checks': a hold, and silences.  To change one, hold the runner's lock.
 */
#ifndef NODEVET_OVERRIDES_H
#define NODEVET_OVERRIDES_H

#include <stdint.h>

#include "nodevet/error.h"
#include "nodevet/list.h"

/* *text is for the caller to free, and NULL if the node is not held. */
int hold_read(char **text, struct error *error);

/* NULL ends the hold. */
int hold_write(const char *text, struct error *error);

/* Appends each silence in force: what it names, and the time that it has left. */
int silences_read(struct pairs *silences, struct error *error);

/* Starts or replaces a silence; a duration of 0 ends it. */
int silence_write(const char *id, int64_t duration_ms, struct error *error);

#endif
