/* Syslog and the history, which is kept twice: whole for its owner, and without quotes for all. */
#include "nodevet/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/paths.h"
#include "nodevet/text.h"

#define HISTORY_HEADER "nodevet-history 1"
#define HISTORY_HALF_BYTES ((off_t)128 << 10)
#define LINE_LIMIT 900

struct history_file {
	char name[16];
	char older_name[20];
	mode_t mode;
};

static const struct history_file whole_history = {"history", "history.old", 0600};
static const struct history_file public_history = {"public-history", "public-history.old", 0644};

/* Not syslog(3), which waits without limit for a daemon that has stopped reading. */
static void send_to_syslog(int priority, const char *line)
{
	const struct sockaddr_un address = {AF_UNIX, "/dev/log"};
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return;
	char *message = xformat("<%d>nodevet[%d]: %s", LOG_DAEMON | priority, getpid(), line);
	sendto(fd, message, strlen(message), MSG_NOSIGNAL, (const struct sockaddr *)&address,
	       sizeof(address));
	free(message);
	close(fd);
}

static void append_to_history(const struct history_file *history, const char *line)
{
	struct path path;
	struct path older;
	struct stat status;
	struct buffer entry = {0};
	int fd = open(path_in_state(&path, history->name),
		      O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	char last = '\n';

	if (fd < 0)
		return;
	path_in_state(&older, history->older_name);
	if (fstat(fd, &status) == 0) {
		if ((status.st_mode & ALLPERMS) != history->mode) {
			fchmod(fd, history->mode);
			chmod(older.text, history->mode);
		}
		if (status.st_size == 0)
			buffer_add_text(&entry, HISTORY_HEADER "\n");
		else if (pread(fd, &last, 1, status.st_size - 1) == 1 && last != '\n')
			buffer_add_text(&entry, "...\n"); /* a full /run cut that event off */
		buffer_format(&entry, "%" PRId64 " %s\n", clock_wall_ms() / SECOND_MS, line);
		file_write_all(fd, entry.data, entry.length);
		if (status.st_size > HISTORY_HALF_BYTES)
			rename(path.text, older.text);
	}
	buffer_free(&entry);
	close(fd);
}

static void record(int priority, bool is_event, const char *quote, const char *format,
		   va_list arguments)
{
	char text[2 * LINE_LIMIT];

	vsnprintf(text, LINE_LIMIT, format, arguments);
	char *public_line = text_printable(text, CHARSET_ASCII);
	if (*quote)
		snprintf(text + strlen(text), LINE_LIMIT, ": %s", quote);
	char *line = text_printable(text, CHARSET_ASCII);

	send_to_syslog(priority, line);
	if (is_event) {
		append_to_history(&whole_history, line);
		append_to_history(&public_history, public_line);
	}
	free(line);
	free(public_line);
}

void journal_log(int priority, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(priority, false, "", format, arguments);
	va_end(arguments);
}

void journal_event(int priority, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(priority, true, "", format, arguments);
	va_end(arguments);
}

void journal_event_quoting(int priority, const char *quote, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(priority, true, quote, format, arguments);
	va_end(arguments);
}

static int read_half(const char *path, struct pairs *events, struct error *error)
{
	struct buffer contents = {0};
	int status = 0;

	if (file_read(path, 2 * HISTORY_HALF_BYTES, &contents) < 0 && errno != ENOENT)
		status = error_set(error, "cannot read %s: %m", path);

	char *cursor = contents.data;
	for (char *line; status == 0 && (line = text_next_line(&cursor));) {
		if (!text_after(line, "nodevet-history ")) {
			const char *time = strsep(&line, " ");

			pairs_add(events, time, line ? line : "");
		} else if (strcmp(line, HISTORY_HEADER) != 0) {
			status = error_set(error, "%s is from another version", path);
		}
	}
	buffer_free(&contents);
	return status;
}

int journal_read(struct pairs *events, struct error *error)
{
	struct path path;
	bool use_system = paths_are_personal() && access(path_in_state(&path, "result"), F_OK) < 0;
	bool is_owner =
		!use_system && (access(path_in_state(&path, whole_history.name), R_OK) == 0 ||
				access(path_in_state(&path, whole_history.older_name), R_OK) == 0);
	const struct history_file *history = is_owner ? &whole_history : &public_history;
	const char *const halves[] = {history->older_name, history->name};

	for (size_t i = 0; i < COUNT_OF(halves); i++)
		if (read_half(use_system ? path_join(&path, SYSTEM_STATE_DIR, halves[i])
					 : path_in_state(&path, halves[i]),
			      events, error) < 0)
			return -1;
	return 0;
}
