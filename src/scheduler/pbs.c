/*
 * OpenPBS and PBS Professional.  A host is read and changed through qmgr, vnode by vnode.
 * pbsnodes would fetch the whole cluster to show one host, would change an admin's vnode along
 * with ours, and cuts a comment at 79 bytes.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/decision.h"
#include "nodevet/file.h"
#include "nodevet/paths.h"
#include "nodevet/text.h"
#include "vnodes.h"

/* The hook writes both: "HOST VNODE" lines at the mom's start, and HOST/VNODE for each offline. */
#define VNODES_FILE "pbs-vnodes"
#define VNODES_HEADER "nodevet-pbs-vnodes 1\n"
#define VNODES_LIMIT ((size_t)1 << 20)
#define OFFLINED_FOLDER "pbs-offlined"

/* Whose an offline was when last seen.  It is its file's size, which the hook leaves as it is. */
enum owner {
	OWNER_UNKNOWN = -1,
	OWNER_FAULT,
	OWNER_HOLD,
	OWNER_ANOTHER,
};

/* The last listing, kept for its names alone, so that changing many hosts needs only one. */
static struct vnodes cluster;

static int read_cluster(const struct scheduler_settings *settings, struct error *error)
{
	const char *argv[] = {"pbsnodes", "-av", NULL};

	vnodes_free(&cluster);
	return vnodes_read(settings, argv, SCHEDULER_LIST_MS, &cluster, error);
}

void pbs_add_names_from_hook(const char *host, struct strings *names)
{
	struct buffer text = {0};
	struct path path;

	if (file_read(path_in_state(&path, VNODES_FILE), VNODES_LIMIT, &text) == 0) {
		char *cursor = (char *)text_after(buffer_text(&text), VNODES_HEADER);

		for (char *line; (line = text_next_line(&cursor));)
			if (strcmp(strsep(&line, " "), host) == 0 && line)
				strings_add(names, line);
	}
	buffer_free(&text);
}

static int add_names_from_server(const struct scheduler_settings *settings, const char *host,
				 struct strings *names, struct error *error)
{
	if (!cluster.count && read_cluster(settings, error) < 0)
		return -1;
	for (size_t i = 0; i < cluster.count; i++)
		if (strcasecmp(cluster.items[i].host, host) == 0)
			strings_add(names, cluster.items[i].name);
	return names->count ? 0 : error_set(error, "PBS has no host %s", host);
}

static int read_named(const struct scheduler_settings *settings, const struct strings *names,
		      struct vnodes *host, struct error *error)
{
	for (size_t i = 0; i < names->count; i++)
		if (!vnode_is_name(names->items[i]))
			return error_set(error, "\"%s\" is not a vnode's name", names->items[i]);

	char *list = strings_join(names, ",");
	char *command = xformat("list node %s", list);
	int status = vnodes_read(settings, (const char *[]){"qmgr", "-c", command, NULL},
				 SCHEDULER_READ_MS, host, error);

	free(command);
	free(list);
	return status;
}

static const char *offlined_folder(struct path *folder, const char *host)
{
	struct path parent;

	return path_join(folder, path_in_state(&parent, OFFLINED_FOLDER), host);
}

static enum owner owner_of(const struct vnode *vnode, const struct scheduler_settings *settings)
{
	if (!(vnode->flags & NODE_DRAIN) || !*vnode->comment)
		return OWNER_UNKNOWN;
	if (reason_is_hold(vnode->comment))
		return OWNER_HOLD;
	return reason_is_ours(vnode->comment, settings) ? OWNER_FAULT : OWNER_ANOTHER;
}

static void remember_owner(const struct vnode *vnode, const struct scheduler_settings *settings)
{
	enum owner owner = owner_of(vnode, settings);
	struct path folder;
	struct path mark;

	path_join(&mark, offlined_folder(&folder, vnode->host), vnode->name);
	if (owner != OWNER_UNKNOWN) {
		mkdir(path_in_state(&folder, OFFLINED_FOLDER), 0755);
		mkdir(offlined_folder(&folder, vnode->host), 0755);
		mknod(mark.text, S_IFREG | 0644, 0);
	}
	if (owner == OWNER_UNKNOWN || truncate(mark.text, owner) < 0)
		unlink(mark.text);
}

/* A server restart loses comments, and the hook writes none when the server is silent. */
static void recall_owner(struct vnode *vnode, const struct scheduler_settings *settings)
{
	struct path folder;
	struct path mark;
	struct stat status;

	path_join(&mark, offlined_folder(&folder, vnode->host), vnode->name);
	if (!(vnode->flags & NODE_DRAIN) || *vnode->comment)
		remember_owner(vnode, settings);
	else if (stat(mark.text, &status) == 0 && status.st_size != OWNER_ANOTHER)
		vnode->comment = status.st_size == OWNER_HOLD ? HOLD_PREFIX COMMENT_LOST
							      : REASON_PREFIX COMMENT_LOST;
}

/* The vnode of the host's own name, and those last seen offline: enough to decide on. */
static void add_telling_names(const char *host, struct strings *names)
{
	struct path folder;

	file_list(names, "%s", offlined_folder(&folder, host));
	if (!strings_contain(names, host))
		strings_add(names, host);
}

/* The mom's start does not show vnodes that a hook makes, as the cgroups hook does. */
static bool lacks_vnodes(const struct vnodes *host)
{
	return host->count == 1 && !host->items->has_cpus;
}

static int read_host(const struct scheduler_settings *settings, const char *node, bool whole,
		     struct vnodes *host, struct error *error)
{
	struct strings names = {0};
	int status = -1;

	*host = (struct vnodes){0};
	pbs_add_names_from_hook(node, &names);
	if (!names.count && !whole && !cluster.count)
		add_telling_names(node, &names);
	if (names.count)
		status = read_named(settings, &names, host, error);
	if (!names.count || (status < 0 && strstr(error->text, "Unknown node")) ||
	    (whole && lacks_vnodes(host))) {
		strings_free(&names);
		vnodes_free(host);
		status = add_names_from_server(settings, node, &names, error);
		if (status == 0)
			status = read_named(settings, &names, host, error);
	}
	strings_free(&names);
	for (size_t i = 0; status == 0 && i < host->count; i++)
		recall_owner(&host->items[i], settings);
	return status;
}

static int read_node(const struct scheduler_settings *settings, const char *node,
		     struct node_state *state, struct error *error)
{
	struct vnodes host;
	int status = read_host(settings, node, false, &host, error);

	if (status == 0)
		vnodes_summarize(host.items, host.count, settings, state);
	vnodes_free(&host);
	return status;
}

static int list_nodes(const struct scheduler_settings *settings, struct node_states *states,
		      struct error *error)
{
	if (read_cluster(settings, error) < 0)
		return -1;
	vnodes_list_hosts(&cluster, settings, states);
	return 0;
}

/* qmgr has no escapes: a value is ASCII without &, between quotes of a kind that it lacks. */
static char *quote(const char *comment)
{
	char *text = text_printable(comment, CHARSET_ASCII);
	char mark = strchr(text, '"') && !strchr(text, '\'') ? '\'' : '"';

	for (char *c = text; *c; c++) {
		if (*c == '&')
			*c = '+';
		else if (*c == mark)
			*c = '\'';
	}
	char *quoted = xformat("%c%s%c", mark, text, mark);
	free(text);
	return quoted;
}

static int mark(const struct scheduler_settings *settings, const struct vnode *vnode, bool offline,
		const char *comment, struct error *error)
{
	char *value = quote(comment);
	char *command = xformat("set node %s state %s offline, comment = %s", vnode->name,
				offline ? "+=" : "-=", value);
	struct child_result answer;
	int status = scheduler_run(settings, (const char *[]){"qmgr", "-c", command, NULL},
				   SCHEDULER_CHANGE_MS, &answer, error);

	if (status == 0)
		remember_owner(&(struct vnode){vnode->name, vnode->host, comment,
					       offline ? NODE_DRAIN : 0},
			       settings);
	child_result_free(&answer);
	free(command);
	free(value);
	return status;
}

static int change_node(const struct scheduler_settings *settings, const char *node,
		       enum action action, const char *reason, struct error *error)
{
	struct vnodes host;
	int status = read_host(settings, node, true, &host, error);

	/* The host's own vnode sorts first and goes last, so that work left undone shows in it. */
	for (size_t i = host.count; status == 0 && i-- > 0;) {
		char *comment = vnodes_next_comment(&host, i, action, reason, settings);

		if (comment)
			status = mark(settings, &host.items[i], action == ACTION_DRAIN, comment,
				      error);
		free(comment);
	}
	vnodes_free(&host);
	return status;
}

const struct scheduler pbs_scheduler = {
	.name = "pbs",
	.read = read_node,
	.list = list_nodes,
	.change = change_node,
	.forgets_at_restart = true,
};
