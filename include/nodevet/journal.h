/* What happened: a line in syslog, and for events one in this boot's history.  Never blocks. */
#ifndef NODEVET_JOURNAL_H
#define NODEVET_JOURNAL_H

#include <syslog.h>

#include "nodevet/error.h"
#include "nodevet/list.h"

/* To syslog alone, at LOG_ERR, LOG_NOTICE or the like. */
void journal_log(int priority, const char *format, ...) PRINTF_LIKE(2);

/* To syslog and the history, which every user can read.  A full history drops its older half. */
void journal_event(int priority, const char *format, ...) PRINTF_LIKE(2);

/* The same with a quote, such as a command's error, that only syslog and root's history get. */
void journal_event_quoting(int priority, const char *quote, const char *format, ...) PRINTF_LIKE(3);

/* Appends the history, oldest first: each name is seconds since 1970, and each value an event. */
int journal_read(struct pairs *events, struct error *error);

#endif
