/*
 * The kernel's log.  A job chooses the names of its processes, files and cgroups, and the kernel
 * quotes them, so those are taken out before anything is matched: no job may drain a node by name.
 */
#include "nodevet/kmsg.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/text.h"

#define CURSOR_KEY "kmsg"

#define NAME_LENGTH 15

/* A name, each byte of which may be spelt \xNN, and a pid. */
#define LEADING_NAME_LIMIT (4 * NAME_LENGTH + 10)

/* Lines that open with a process's name, by the words that follow it. */
static const char *const after_leading_name[] = {
	"]: segfault at",
	"]: unhandled ",
	"]: potentially unexpected",
	" invoked oom-killer",
	": page allocation failure",
	": vmalloc error",
	") used greatest stack",
	"): /proc/",
};

/* Words that a job's text follows, and the kernel's words that end it, if any are worth keeping. */
static const struct quotation {
	const char *opening;
	const char *closing;
} quotations[] = {
	{"INFO: task ", " blocked for more than"},
	{"Killed process "},
	{"Kill process "},
	{"reaped process "},
	{" in process "},
	{"process '"},
	{"oom-kill:"},
	{"cgroup stats for "},
	{"Task in "},
	{"traps: "},
	{"audit: "},
	{"#AC: "},
	{"Comm: "},
	{" comm "},
	{" comm="},
	{"task:"},
	{", name="},
	{"s! ["},
};

/* A row of the table of processes that the OOM killer prints: "[  pid]  uid ... name". */
static bool is_task_row(const char *line)
{
	return line[0] == '[' && line[1 + strspn(line + 1, " 0123456789")] == ']';
}

static bool is_pid_between(const char *at, const char *opening, char closing)
{
	const char *digits = text_after(at, opening);
	size_t count = digits ? strspn(digits, "0123456789") : 0;

	return count && digits[count] == closing;
}

/* Many lines open with "NAME[PID]" or "NAME (PID)".  0 for any other. */
static size_t leading_name_length(const char *line)
{
	const char *at = line;
	size_t length = 0;

	for (size_t i = 0; i < NAME_LENGTH && *at; i++) {
		at += text_after(at, "\\x") ? strnlen(at, strlen("\\xNN")) : 1;
		if (is_pid_between(at, "[", ']') || is_pid_between(at, " (", ')'))
			length = (size_t)(at - line);
	}
	return length;
}

/* The first one decides, since later ones may be the job's.  With none, `first` is the end. */
static const struct quotation *find_quotation(const char *line, const char **first)
{
	const struct quotation *quotation = NULL;

	*first = line + strlen(line);
	for (size_t i = 0; i < COUNT_OF(quotations); i++) {
		const char *found = strstr(line, quotations[i].opening);

		if (found && found < *first) {
			*first = found;
			quotation = &quotations[i];
		}
	}
	return quotation;
}

/* A name that opens the line may itself hold the words of a quotation. */
void kmsg_add_kernel_words(struct buffer *text, const char *line)
{
	const char *first;
	const struct quotation *quotation = find_quotation(line, &first);

	if (is_task_row(line)) {
		buffer_add_char(text, '?');
		return;
	}
	for (size_t i = COUNT_OF(after_leading_name); i-- > 0;) {
		const char *found = strstr(line, after_leading_name[i]);

		if (found && found - line <= LEADING_NAME_LIMIT &&
		    (found < first || first - line < NAME_LENGTH)) {
			buffer_format(text, "?%s", after_leading_name[i]);
			return;
		}
	}

	size_t name_length = first > line ? leading_name_length(line) : 0;
	if (name_length) {
		buffer_add_char(text, '?');
		line += name_length;
		quotation = find_quotation(line, &first);
	}
	buffer_add(text, line, (size_t)(first - line));
	if (quotation) {
		bool closed = quotation->closing && strstr(first, quotation->closing);

		buffer_format(text, "%s?%s", quotation->opening, closed ? quotation->closing : "");
	}
}

/* "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;LINE\n", and then lines of properties. */
int kmsg_parse(char *raw, struct kmsg_record *record)
{
	uint64_t fields[3];
	char *cursor = raw;

	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		fields[i] = strtoull(cursor, &cursor, 10);
		if (*cursor++ != ',')
			return -1;
	}
	char *line = strchr(cursor, ';');
	if (!line)
		return -1;
	*strchrnul(++line, '\n') = '\0';
	*record = (struct kmsg_record){
		.facility = (int)MIN(fields[0] >> 3, 255),
		.level = (int)(fields[0] & 7),
		.sequence = fields[1],
		.logged_ms = (int64_t)(fields[2] / 1000),
		.line = line,
	};
	return 0;
}

struct cursor {
	uint64_t next_sequence;
	int64_t last_run_ms;
};

static void visit_record(struct kmsg_record *record, const struct cursor *cursor,
			 kmsg_visitor *visit, void *context)
{
	struct buffer text = {0};

	/* However far the log's clock has drifted, a new record is younger than the last run. */
	record->age_ms = clock_now_ms() - MAX(record->logged_ms, cursor->last_run_ms);
	record->age_ms = MAX(record->age_ms, 0);
	kmsg_add_kernel_words(&text, record->line);
	record->text = buffer_text(&text);
	visit(record, context);
	buffer_free(&text);
}

/* The device cannot seek to a record, so the old ones are read and passed over. */
static int read_records(int fd, struct probe *probe, struct cursor *cursor, kmsg_visitor *visit,
			void *context)
{
	char raw[KMSG_RECORD_LIMIT + 1];
	struct kmsg_record record;
	uint64_t lost = 0;
	ssize_t length;

	/* EPIPE says that the log has wrapped under us, and the next read goes on from there. */
	while ((length = read(fd, raw, KMSG_RECORD_LIMIT)) > 0 || (length < 0 && errno == EPIPE)) {
		raw[MAX(length, 0)] = '\0';
		if (kmsg_parse(raw, &record) < 0 || record.sequence < cursor->next_sequence)
			continue;
		if (cursor->next_sequence)
			lost += record.sequence - cursor->next_sequence;
		cursor->next_sequence = record.sequence + 1;
		if (record.facility == 0)
			visit_record(&record, cursor, visit, context);
	}
	if (length < 0 && errno != EAGAIN)
		return -1;
	if (lost)
		probe_detail(probe, "%" PRIu64 " kernel messages were overwritten unread", lost);
	return 0;
}

int kmsg_read_new(struct probe *probe, kmsg_visitor *visit, void *context)
{
	const char *remembered = probe_recall(probe, CURSOR_KEY);
	struct cursor cursor = {0};
	int64_t started_ms = clock_now_ms();

	if (remembered) {
		char *rest;

		cursor.next_sequence = strtoull(remembered, &rest, 10);
		cursor.last_run_ms = strtoll(rest, NULL, 10);
	}
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int status = fd < 0 ? -1 : read_records(fd, probe, &cursor, visit, context);
	if (status < 0)
		probe_unknown(probe, "cannot read /dev/kmsg: %m");
	else
		probe_remember(probe, CURSOR_KEY, "%" PRIu64 " %" PRId64, cursor.next_sequence,
			       started_ms);
	if (fd >= 0)
		close(fd);
	return status;
}
