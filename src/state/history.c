/* The history is kept twice: whole for its owner, and without quotes and jobs for every user. */
#include "nodevet/state/history.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "migrations.h"
#include "nodevet/state/paths.h"
#include "nodevet/state/spared.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"
#include "nodevet/util/text.h"

#define HISTORY_HEADER "nodevet-history 2\n"
#define HISTORY_HALF_BYTES ((off_t)256 << 10)

/* While this file exists, a record takes the events, and so many more can wait for it. */
#define RECORDED_MARK "history-is-recorded"
#define RECORDED_HALF_BYTES ((off_t)32 << 20)

#define LINE_LIMIT 900

struct history_file {
	char name[16];
	mode_t mode;
};

static const struct history_file whole_history = {"history", 0600};
static const struct history_file public_history = {"public-history", 0644};

static const struct field public_fields[] = {
	FIELD(struct event, kind),
	FIELD(struct event, check),
	FIELD(struct event, node),
	FIELD(struct event, old_state),
	FIELD(struct event, new_state),
	FIELD(struct event, reason),
	{""},
};

/* Not syslog(3), which waits without limit for a daemon that has stopped reading. */
static void send_to_syslog(int priority, const char *line, const char *quote)
{
	const struct sockaddr_un address = {AF_UNIX, "/dev/log"};
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return;
	char *message = xformat("<%d>nodevet[%d]: %s%s%s", LOG_DAEMON | priority, getpid(), line,
				*quote ? ": " : "", quote);
	sendto(fd, message, strlen(message), MSG_NOSIGNAL, (const struct sockaddr *)&address,
	       sizeof(address));
	free(message);
	close(fd);
}

static bool is_recorded(void)
{
	return state_has_file(RECORDED_MARK);
}

static bool is_full(off_t size)
{
	return size > HISTORY_HALF_BYTES && (size > RECORDED_HALF_BYTES || !is_recorded());
}

static void append(const struct history_file *history, const struct buffer *event)
{
	struct path path;
	struct path older;
	struct stat status;
	struct buffer text = {0};
	int fd = open(path_in_state(&path, history->name),
		      O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	char last = '\n';

	if (fd < 0)
		return;
	path_in_state(&older, TEXT("%s.old", history->name));
	if (fstat(fd, &status) == 0) {
		/* 0.1.0 left both halves open to all, and may have left only the older. */
		if ((status.st_mode & ALLPERMS) != history->mode || status.st_size == 0) {
			fchmod(fd, history->mode);
			chmod(older.text, history->mode);
		}
		if (status.st_size == 0)
			buffer_add_text(&text, HISTORY_HEADER);
		else if (pread(fd, &last, 1, status.st_size - 1) == 1 && last != '\n')
			buffer_add_text(&text, "...\n"); /* a full /run cut that event off */
		buffer_add_text(&text, event->data);
		file_write_all(fd, text.data, text.length);

		/* A file that version 1 began goes on as version 2. */
		if (fcntl(fd, F_SETFL, 0) == 0)
			(void)!pwrite(fd, HISTORY_HEADER, strlen(HISTORY_HEADER), 0);
		if (is_full(status.st_size))
			rename(path.text, older.text);
	}
	buffer_free(&text);
	close(fd);
}

/* One line of ASCII, for the caller to free. */
static char *short_line(const char *text)
{
	return text_printable(TEXT("%.*s", LINE_LIMIT - 1, text), CHARSET_ASCII);
}

void log_message(int priority, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);
	char *line = short_line(text);

	send_to_syslog(priority, line, "");
	free(line);
	free(text);
}

void history_add(int priority, struct event event, const char *format, ...)
{
	struct buffer record = {0};
	struct buffer whole = {0};
	FORMAT_ARGUMENTS(text, format);
	char *line = short_line(text);
	char *quote = short_line(event.quote ? event.quote : "");
	send_to_syslog(priority, line, quote);

	buffer_format(&record, "\ntime %" PRId64 "\n", clock_wall_ms() / SECOND_MS);
	buffer_format(&record, "uptime_us %" PRId64 "\n", clock_now_us());
	field_write(&record, "text", line);
	fields_write(public_fields, &event, &record);
	buffer_add_text(&whole, record.data);
	field_write(&whole, "jobs", event.jobs);
	field_write(&whole, "quote", *quote ? quote : NULL);

	/* The public one last, so that a reader who sees its new stamp finds the event in both. */
	append(&whole_history, &whole);
	append(&public_history, &record);

	/* A head node knows its own orders, and its own events about thousands of nodes. */
	if (!event.node || !is_recorded())
		spared_note_event(strcmp(event.kind, "delivered") != 0);
	buffer_free(&whole);
	buffer_free(&record);
	free(quote);
	free(line);
	free(text);
}

void history_keep_for_record(void)
{
	struct path mark;
	int fd = open(path_in_state(&mark, RECORDED_MARK),
		      O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);

	if (fd >= 0)
		close(fd);
}

static void trim(const struct history_file *history)
{
	struct path path;
	struct path older;
	struct stat status;

	if (stat(path_in_state(&path, history->name), &status) == 0 &&
	    status.st_size > HISTORY_HALF_BYTES)
		rename(path.text, path_in_state(&older, TEXT("%s.old", history->name)));
}

void history_trim(void)
{
	trim(&whole_history);
	trim(&public_history);
}

struct short_text history_stamp(void)
{
	struct short_text stamp = {""};
	struct path path;
	struct stat status;

	if (stat(path_in_state(&path, public_history.name), &status) == 0 ||
	    stat(path_in_state(&path, TEXT("%s.old", public_history.name)), &status) == 0)
		snprintf(stamp.text, sizeof(stamp.text), "%" PRIx32 "-%" PRIx32 "-%" PRIx32,
			 (uint32_t)status.st_size, (uint32_t)status.st_mtim.tv_sec,
			 (uint32_t)status.st_mtim.tv_nsec);
	return stamp;
}

static int read_half(const char *path, struct records *events, struct error *error)
{
	struct buffer contents = {0};
	struct pairs *event = NULL;
	char *value;
	int status = 0;

	if (file_read(path, RECORDS_SIZE_LIMIT, &contents) < 0 && errno != ENOENT)
		status = error_set(error, "cannot read %s: %m", path);
	for (char *cursor = contents.data, *key;
	     status == 0 && (key = field_next(&cursor, &value));) {
		if (!value) {
			event = NULL;
		} else if (strcmp(key, "nodevet-history") == 0) {
			if (strcmp(value, "1") != 0 && strcmp(value, "2") != 0)
				status = error_set(error, "%s is from another version", path);
		} else if (text_is_digits(key)) {
			migrate_event(key, value, events);
			event = NULL;
		} else if (event) {
			pairs_add(event, key, text_unescape(value));
		} else {
			event = records_add(events, key, value);
		}
	}
	buffer_free(&contents);
	return status;
}

int history_read(struct records *events, struct error *error)
{
	struct path path;
	bool use_system = paths_are_personal() && !state_has_file("result");
	bool is_owner =
		!use_system && (access(path_in_state(&path, whole_history.name), R_OK) == 0 ||
				access(path_in_state(&path, "history.old"), R_OK) == 0);
	const struct history_file *history = is_owner ? &whole_history : &public_history;
	const char *const halves[] = {TEXT("%s.old", history->name), history->name};

	for (size_t i = 0; i < COUNT_OF(halves); i++)
		if (read_half(use_system ? path_join(&path, SYSTEM_STATE_DIR, halves[i])
					 : path_in_state(&path, halves[i]),
			      events, error) < 0)
			return -1;
	return 0;
}
