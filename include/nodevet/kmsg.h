/* What the kernel has logged since a check's last run. */
#ifndef NODEVET_KMSG_H
#define NODEVET_KMSG_H

#include "nodevet/probe.h"

#define KMSG_RECORD_LIMIT 8192

struct kmsg_record {
	int facility; /* 0 is the kernel's, which no process can write under */
	int level;    /* as in syslog: 0 is emerg, 7 is debug */
	uint64_t sequence;
	int64_t logged_ms; /* on the kernel's own clock, which drifts */
	int64_t age_ms;
	const char *line; /* as logged, with other than printable ASCII as \xNN: for showing */
	const char *text; /* the same without the names that a job can choose: for matching */
};

typedef void kmsg_visitor(const struct kmsg_record *record, void *context);

/*
 * Visits, oldest first, each of the kernel's own records that this check has not yet seen: in its
 * first run, all that the log still holds.  Call it once in every run.  On -1 the log could not be
 * read, and that has been reported as unknown.
 */
int kmsg_read_new(struct probe *probe, kmsg_visitor *visit, void *context);

/* Parses one read of /dev/kmsg in place, leaving out `age_ms` and `text`.  -1 if it is no record.
 */
int kmsg_parse(char *raw, struct kmsg_record *record);

/* Adds the line to `text`, with a ? for what a job can choose in the kinds of line that we know. */
void kmsg_add_kernel_words(struct buffer *text, const char *line);

#endif
