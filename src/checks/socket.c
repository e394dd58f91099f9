/* socket: something listens on a port or a path, or nothing does. */
#include <stdlib.h>
#include <string.h>

#include "nodevet/check.h"
#include "nodevet/network.h"
#include "nodevet/sockets.h"
#include "nodevet/text.h"

static const struct option_spec options[] = {
	{"protocol", OPTION_PATTERN,
	 "tcp, udp or unix, or tcp6 or udp6 for IPv6 alone; by default tcp, or unix for a path",
	 .list = true},
	{"local", OPTION_PATTERN, "its own ADDRESS:PORT or path, in place of the title"},
	{"remote", OPTION_PATTERN, "the ADDRESS:PORT that it is connected to"},
	{"state", OPTION_PATTERN,
	 "listen, established, close_wait and so on; by default listen, or established with remote",
	 .list = true},
	{"type", OPTION_PATTERN, "stream, dgram or seqpacket"},
	{"user", OPTION_PATTERN, "who opened a TCP or UDP socket, by name or uid", .list = true},
	{"process", OPTION_PATTERN, "a process that must hold it, by name or executable"},
	{"absent", OPTION_BOOL, "true fails if there is such a socket", "false"},
	{0},
};

struct search {
	struct matcher *protocol;
	struct matcher *local;
	struct matcher *remote;
	struct matcher *state;
	struct matcher *type;
	struct matcher *user;
	struct matcher *process;
	bool inodes_listed;
	struct socket_inodes inodes;
	bool held_by_other; /* one matched in all but its user or process */
	struct socket_entry found;
};

/* The pattern for the local end, for the caller to free.  NULL if the title must give it and
 * cannot. */
static char *local_source(const char *title, const struct section *section)
{
	struct endpoint endpoint;
	struct error unused;

	if (section_has(section, "local"))
		return xstrdup(section_text(section, "local"));
	if (title[0] == '/' || title[0] == '@')
		return xstrdup(title);

	bool only_port = !title[strspn(title, "0123456789")];
	char *text = xformat("%s%s", only_port ? "any:" : "", title);
	int status = network_parse_endpoint(text, &endpoint, &unused);
	free(text);
	if (status == 0 && endpoint.port)
		return xformat("%s:%u", only_port ? "*" : endpoint.host, endpoint.port);
	return section_has(section, "remote") ? xstrdup("*") : NULL;
}

static struct matcher *matcher_or(const struct section *section, const char *name,
				  const char *fallback)
{
	return section_has(section, name) ? matcher_create(section_list(section, name))
					  : matcher_create_one(fallback);
}

static struct search search_create(const struct probe *probe)
{
	const struct section *section = probe->options;
	char *local = local_source(probe->title, section);
	bool is_path = local[0] == '@' || (local[0] == '/' && !text_ends_with(local, "/"));
	struct search search = {
		.protocol = matcher_or(section, "protocol", is_path ? "unix" : "tcp"),
		.local = matcher_create_one(local),
		.remote = matcher_or(section, "remote", NULL),
		.state = matcher_or(section, "state",
				    section_has(section, "remote") ? "established" : "listen"),
		.type = matcher_or(section, "type", NULL),
		.user = matcher_or(section, "user", NULL),
		.process = matcher_or(section, "process", NULL),
	};

	free(local);
	return search;
}

static void search_free(struct search *search)
{
	struct matcher *matchers[] = {search->protocol, search->local, search->remote,
				      search->state,    search->type,  search->user,
				      search->process};

	for (size_t i = 0; i < COUNT_OF(matchers); i++)
		matcher_destroy(matchers[i]);
	free(search->inodes.items);
}

static bool has_wanted_holder(struct search *search, const struct socket_entry *entry)
{
	if (!matcher_is_empty(search->user) &&
	    (entry->owner == SOCKET_NO_OWNER || !matcher_accepts_user(search->user, entry->owner)))
		return false;
	if (matcher_is_empty(search->process))
		return true;
	if (!search->inodes_listed)
		sockets_held_by(search->process, &search->inodes);
	search->inodes_listed = true;
	return socket_inodes_contain(&search->inodes, entry->inode);
}

static bool is_wanted(const struct socket_entry *entry, void *context)
{
	struct search *search = context;

	if (!matcher_accepts(search->state, entry->state) ||
	    !matcher_accepts(search->type, entry->type) ||
	    !matcher_accepts_text(search->local, entry->local) ||
	    !matcher_accepts_text(search->remote, entry->remote))
		return false;
	search->found = *entry;
	search->held_by_other = !has_wanted_holder(search, entry);
	return !search->held_by_other;
}

static void report(struct probe *probe, const struct search *search, const char *protocol)
{
	const struct section *section = probe->options;
	const struct socket_entry *found = &search->found;
	bool listener = !section_has(section, "state") && !section_has(section, "remote");
	bool absent = section_bool(section, "absent");

	if (protocol && absent)
		probe_fail(probe, "%s, and must not be", listener ? "listening" : "open");
	else if (protocol)
		probe_ok(probe, listener ? "listening" : "open");
	else if (search->held_by_other && !absent)
		probe_fail(probe, "held by another user or process");
	else
		probe_report(probe, absent ? STATUS_OK : STATUS_FAIL,
			     listener ? "nothing is listening" : "no such socket");
	if (protocol)
		probe_detail(probe, "%s %s%s%s", protocol, found->local,
			     listener || !*found->remote ? "" : " to ",
			     listener ? "" : found->remote);
}

static void observe(struct probe *probe)
{
	struct search search = search_create(probe);
	const struct socket_table *table = socket_tables;
	int status = 0;

	for (; table->name; table++)
		if (matcher_accepts(search.protocol, table->protocols) &&
		    (status = sockets_visit(table, is_wanted, &search)) != 0)
			break;
	if (status < 0)
		probe_unknown(probe, "cannot read /proc/net/%s: %m", table->name);
	else
		report(probe, &search, table->name);
	search_free(&search);
}

/* With `absent`, a misspelt word would otherwise pass for good. */
static int validate_words(const struct section *section, const char *option,
			  bool (*is_known)(const char *source), struct error *error)
{
	const struct strings *sources = section_list(section, option);

	for (size_t i = 0; i < sources->count; i++)
		if (!is_known(sources->items[i]))
			return error_set(error, "%s: \"%s\" matches no socket's %s", option,
					 sources->items[i], option);
	return 0;
}

static int validate(const char *title, const struct section *section, struct error *error)
{
	char *local = local_source(title, section);

	if (!local)
		return error_set(error, "\"%s\" is not a PORT, ADDRESS:PORT or path, so set local",
				 title);
	int status = pattern_validate(local, error);
	free(local);
	if (status < 0 || validate_words(section, "protocol", sockets_know_protocol, error) < 0 ||
	    validate_words(section, "state", sockets_know_state, error) < 0)
		return -1;
	return validate_words(section, "type", sockets_know_type, error);
}

const struct check_kind socket_kind = {
	.name = "socket",
	.help = "something listens on a port or a path, or nothing does",
	.description =
		"With no options, something must be listening on that TCP port, over IPv4 or "
		"IPv6, or on that Unix socket.  Nothing is sent to it.  Addresses are numeric, "
		"as netstat -n shows them: 0.0.0.0:22 and :::22.",
	.title = TITLE_REQUIRED,
	.title_help = "PORT, ADDRESS:PORT or a path; only a label if local is set",
	.options = options,
	.validate = validate,
	.observe = observe,
};
