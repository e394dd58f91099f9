/*
 * Lists the execution hosts, each with its sensor's last report.  qhost prints whole names only in
 * XML, which has one element on each line.
 */
#include <stdlib.h>
#include <string.h>

#include "gridengine.h"
#include "nodevet/scheduler/polled.h"
#include "nodevet/util/text.h"

/* If the line starts so, returns the element's text and ends the line there.  Or NULL. */
static const char *element_text(char *line, const char *start)
{
	char *text = text_after(line, start) ? strchr(line, '>') : NULL;

	if (!text)
		return NULL;
	*strchrnul(text, '<') = '\0';
	return text + 1;
}

static void set_reason(struct node_state *state, const char *escaped)
{
	/* 8.1.9 writes "%lt;" for "&lt;". */
	static const char *const entities[][2] = {{"%lt;", "<"},    {"&lt;", "<"},
						  {"&gt;", ">"},    {"&apos;", "'"},
						  {"&quot;", "\""}, {"&amp;", "&"}};
	char *reason = xstrdup(escaped);

	for (size_t i = 0; i < COUNT_OF(entities); i++) {
		char *next = text_replace(reason, entities[i][0], entities[i][1]);

		free(reason);
		reason = next;
	}
	polled_node_set_answer(state, reason);
	free(reason);
}

static void read_host(struct node_state *state, char *lines)
{
	const char *unhealthy = NULL;
	const char *reason = "unhealthy";

	for (char *line; (line = text_next_line(&lines));) {
		const char *text;

		line = text_trim(line);
		if ((text = element_text(line, "<resourcevalue name='" UNHEALTHY_VALUE "'")))
			unhealthy = text;
		else if ((text = element_text(line, "<resourcevalue name='" REASON_VALUE "'")))
			reason = text;
		else if (text_after(line, "<hostvalue name='mem_used'>-<"))
			state->flags |= NODE_NOT_RESPONDING;
	}
	if (!unhealthy || state->flags & NODE_NOT_RESPONDING)
		return;
	if (*unhealthy == '0')
		polled_node_set_answer(state, NULL);
	else
		set_reason(state, reason);
}

int gridengine_list_nodes(const struct scheduler_settings *settings, struct node_states *states,
			  struct error *error)
{
	static const char start[] = "<host name='";
	static const char values[] = UNHEALTHY_VALUE "," REASON_VALUE;
	char *xml = scheduler_ask(&gridengine_scheduler, settings,
				  ARGV("qhost", "-xml", "-F", values), SCHEDULER_LIST_MS, error);

	if (!xml)
		return -1;

	int status = strstr(xml, "</qhost>") ? 0 : error_set(error, "qhost's answer is cut off");
	for (char *host = xml, *end;
	     status == 0 && (host = strstr(host, start)) && (end = strstr(host, "</host>"));
	     host = end + 1) {
		char *rest = host + strlen(start);

		*end = '\0';

		const char *name = strsep(&rest, "'");
		struct node_state *state =
			rest && strcmp(name, "global") != 0 ? polled_node_add(states, name) : NULL;
		if (state)
			read_host(state, rest);
	}
	free(xml);
	return status;
}
