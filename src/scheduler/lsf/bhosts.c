/*
 * Reads LSF's hosts from `bhosts -l`.  A closed host's comment holds the reason:
 *
 *     HOST  n1
 *     STATUS           CPUF  JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV DISPATCH_WINDOW
 *     closed_Adm     100.00     -      4      1      1      0      0      0      -
 *     ...
 *     ADMIN ACTION COMMENT: "nodevet: mount /home: not mounted [nv:6beae1]"
 *
 * volclava prints no quotes.  A comment in any other form, such as a table of lock ids, becomes a
 * reason of several lines, which is never taken for ours.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lsf.h"
#include "nodevet/scheduler/reason.h"
#include "nodevet/util/host.h"
#include "nodevet/util/hostlist.h"
#include "nodevet/util/text.h"
#include "scheduler/comment.h"

#define HOST_HEADING "HOST  "
#define COMMENT_LABEL "ADMIN ACTION COMMENT:"
#define UNKNOWN_HOST "Bad host name"

/* Not a host: it stands for the hosts of jobs that have left the cluster's config. */
#define LOST_AND_FOUND "lost_and_found"

/* bhosts shows one state.  unavail and unreach hide closed_Adm, which hides all the others. */
static const struct state_word states[] = {
	{"ok", 0},
	{"closed_Adm", NODE_DRAIN},
	{"closed_Busy", 0},
	{"closed_Excl", 0},
	{"closed_Full", 0},
	{"closed_LIM", 0},
	{"closed_Lock", 0},
	{"closed_LockM", 0},
	{"closed_Wind", 0},
	{"closed_Cu_Excl", 0},
	{"closed_EGO", 0},
	{"closed_Power", NODE_POWERED_OFF | NODE_DRAIN_HIDDEN},
	{"unavail", NODE_NOT_RESPONDING | NODE_DRAIN_HIDDEN},
	{"unreach", NODE_NOT_RESPONDING | NODE_DRAIN_HIDDEN},
	{"", 0},
};

/* Takes the values under the STATUS heading.  NJOBS counts the slots that waiting jobs reserve. */
static SLOW_PATH int parse_status(char *heading, char *values, struct node_state *state)
{
	const char *slots = NULL;
	const char *reserved = "0";

	if (!values || !text_after(heading, "STATUS "))
		return -1;
	for (char *name, *value; (name = strtok_r(heading, " ", &heading)) &&
				 (value = strtok_r(values, " ", &values));) {
		if (strcmp(name, "STATUS") == 0)
			state->flags = node_flags_parse(value, " ", states);
		else if (strcmp(name, "NJOBS") == 0)
			slots = value;
		else if (strcmp(name, "RSV") == 0)
			reserved = value;
	}
	if (!slots)
		return -1;
	if (state->flags & NODE_UNFAMILIAR)
		state->flags |= NODE_DRAIN_HIDDEN;
	if (strcmp(slots, reserved) != 0)
		state->flags |= NODE_BUSY;
	return 0;
}

static SLOW_PATH bool is_about_locks(const char *line)
{
	for (const char *at = line; (at = reason_find_words(at, "lock")); at++) {
		const char *next = at + strlen("lock");

		next += strspn(next, " _");
		if ((at == line || at[-1] == ' ') && reason_find_words(next, "id") == next)
			return true;
	}
	return false;
}

/* Whether the line starts a section that is not about a close, such as "GPU INFORMATION:". */
static SLOW_PATH bool is_other_heading(const char *line)
{
	size_t length = 0;

	while (isupper((unsigned char)line[length]) || line[length] == ' ')
		length++;
	return line[length] == ':' && memchr(line, ' ', length) &&
	       !reason_find_words(line, "admin") && !reason_find_words(line, "close");
}

/*
 * Appends all that may tell of a close: from a line about comments or lock ids to the next section.
 * Only the known label is left out, so any other form makes the reason an admin's.
 */
static SLOW_PATH void collect_comment(char *rest, struct buffer *comment)
{
	bool is_inside = false;
	bool follows_blank = false;

	for (char *line; (line = text_next_line(&rest)); follows_blank = !*line) {
		const char *labelled = text_after(line = text_trim(line), COMMENT_LABEL);

		if (reason_find_words(line, "comment") || is_about_locks(line))
			is_inside = true;
		else if (follows_blank && is_other_heading(line))
			is_inside = false;
		if (is_inside && *line) {
			buffer_separate(comment, "\n");
			buffer_add_text(comment,
					labelled ? labelled + strspn(labelled, " ") : line);
		}
	}
}

static SLOW_PATH char *unquote(char *text)
{
	if (*text != '"' || !text_ends_with(text + 1, "\""))
		return text;
	text[strlen(text) - 1] = '\0';
	return text + 1;
}

/* Joins the lines if they are one comment of ours that was wrapped, which its mark proves. */
static SLOW_PATH void unwrap(char *comment)
{
	char *joined = text_replace(comment, "\n", "");

	if (reason_after_mark(joined) && comment_is_nodevets(joined))
		memcpy(comment, joined, strlen(joined) + 1);
	free(joined);
}

/* The comment is that of the last close or open, and we never open a host under our own. */
static SLOW_PATH void take_comment(char *comment, struct lsf_host *host)
{
	struct node_state *state = &host->state;

	unwrap(comment);
	bool is_ours = comment_is_nodevets(comment);
	const char *remark = comment_split(comment);

	/* What is cut off may be an admin's words, so the cut must show. */
	if (strlen(comment) >= sizeof(state->reason) && state->flags & NODE_DRAIN)
		memcpy(comment + sizeof(state->reason) - sizeof("..."), "...", sizeof("..."));
	if (state->flags & NODE_DRAIN_HIDDEN && is_ours)
		state->flags |= NODE_DRAIN;
	if (state->flags & NODE_DRAIN)
		text_copy(state->reason, sizeof(state->reason), comment);
	else if (!is_ours && !strchr(comment, '\n'))
		remark = comment;
	text_copy(host->remark, sizeof(host->remark), remark);
}

/* A * marks each threshold that the host's load has passed. */
static SLOW_PATH bool is_over_threshold(const char *text)
{
	for (const char *row = text; row && (row = strstr(row, "\n loadSched ")); row++)
		if (row[1 + strcspn(row + 1, "*\n")] == '*')
			return true;
	return false;
}

/* Cuts the next host from the text, which starts with its heading. */
static SLOW_PATH int parse_host(char **cursor, struct lsf_host *host, struct error *error)
{
	char *rest = *cursor;
	char *next = strstr(rest, "\n" HOST_HEADING);
	struct buffer comment = {0};

	*cursor = next ? next + 1 : NULL;
	if (next)
		*next = '\0';
	*host = (struct lsf_host){0};

	const char *first = text_next_line(&rest);
	char *name = first ? (char *)text_after(first, HOST_HEADING) : NULL;
	char *heading = name ? text_next_line(&rest) : NULL;
	if (!heading || !hostlist_is_name(name = text_trim(name)) ||
	    strlen(name) >= sizeof(host->state.name) ||
	    parse_status(heading, text_next_line(&rest), &host->state) < 0)
		return error_set(error, "bhosts's answer was not understood");
	text_copy(host->state.name, sizeof(host->state.name), name);
	host->is_over_threshold = is_over_threshold(rest);
	collect_comment(rest, &comment);
	if (comment.length)
		take_comment(unquote(comment.data), host);
	buffer_free(&comment);
	return 0;
}

static SLOW_PATH char *ask_about(const struct scheduler_settings *settings, const char *node,
				 struct error *error)
{
	return scheduler_ask(&lsf_scheduler, settings, ARGV("bhosts", "-l", node),
			     node ? SCHEDULER_READ_MS : SCHEDULER_LIST_MS, error);
}

int lsf_read_host(const struct scheduler_settings *settings, const char *node,
		  struct lsf_host *host, struct error *error)
{
	char *text = ask_about(settings, node, error);

	/* LSF may know this host by its full name alone. */
	if (!text && strstr(error->text, UNKNOWN_HOST) && strcmp(node, host_short_name()) == 0 &&
	    strcmp(node, host_full_name()) != 0)
		text = ask_about(settings, host_full_name(), error);
	if (!text)
		return strstr(error->text, UNKNOWN_HOST)
			       ? error_set(error, "host %s not found in LSF", node)
			       : -1;

	char *rest = text_trim(text);
	int status = parse_host(&rest, host, error);
	if (status == 0 && rest)
		status = error_set(error, "%s is a group of hosts in LSF", node);
	if (status == 0)
		lsf_recall_comment(settings, &host->state);
	free(text);
	return status;
}

int lsf_read_node(const struct scheduler_settings *settings, const char *node,
		  struct node_state *state, struct error *error)
{
	struct lsf_host host;

	if (lsf_read_host(settings, node, &host, error) < 0)
		return -1;
	*state = host.state;
	return 0;
}

static int list_hosts(const struct scheduler_settings *settings, struct node_states *list,
		      struct error *error)
{
	char *text = ask_about(settings, NULL, error);
	int status = text ? 0 : -1;
	struct lsf_host host;

	for (char *rest = text ? text_trim(text) : NULL; rest && status == 0;)
		if ((status = parse_host(&rest, &host, error)) == 0 &&
		    strcmp(host.state.name, LOST_AND_FOUND) != 0)
			*ARRAY_APPEND(list->items, list->count) = host.state;
	free(text);
	return status;
}

int lsf_list_nodes(const struct scheduler_settings *settings, struct node_states *list,
		   struct error *error)
{
	if (list_hosts(settings, list, error) < 0)
		return -1;

	/* A history that hangs must cost one wait, not one for each host. */
	FOR_EACH(state, list)
		if (lsf_recall_comment(settings, state) < 0)
			break;
	return 0;
}

/*
 * A host's count of slots shows its jobs, also those that began on another host.  LSF scales a run
 * limit by the host's CPU factor, and lists none in a form that all versions share, so each job
 * counts as unlimited.
 */
int lsf_list_jobs(const struct scheduler_settings *settings, job_visitor *visit, void *context,
		  struct error *error)
{
	struct node_states list = {0};
	int status = list_hosts(settings, &list, error);

	FOR_EACH(state, &list)
		if (state->flags & NODE_BUSY)
			visit(context, state->name, JOB_UNLIMITED_MS, false);
	free(list.items);
	return status;
}
