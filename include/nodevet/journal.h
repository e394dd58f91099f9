/* What happened: a line in syslog, and for events one in this boot's history.  Never blocks. */
#ifndef NODEVET_JOURNAL_H
#define NODEVET_JOURNAL_H

#include <syslog.h>

#include "nodevet/error.h"
#include "nodevet/list.h"

/* To syslog alone, at LOG_ERR, LOG_NOTICE or the like. */
void journal_log(int priority, const char *format, ...) PRINTF_LIKE(2);

/* To syslog and the history, which drops its older half when it is full. */
void journal_event(int priority, const char *format, ...) PRINTF_LIKE(2);

/* Appends the history, oldest first: each name is seconds since 1970, and each value an event. */
int journal_read(struct pairs *events, struct error *error);

#endif
