/* The sockets of this network namespace, from /proc/net. */
#ifndef NODEVET_SOCKETS_H
#define NODEVET_SOCKETS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "nodevet/names.h"

#define SOCKET_NO_OWNER ((uid_t)-1)

struct socket_table {
	const char *name;         /* in /proc/net: tcp, tcp6, udp, udp6 or unix */
	const char *protocols[5]; /* what it goes by, ending with NULL: tcp6 is tcp too */
};

/* Ends with {0}. */
extern const struct socket_table socket_tables[];

struct socket_entry {
	char local[128]; /* ADDRESS:PORT, as netstat -n has it, or a path */
	char remote[128];
	const char *const *state; /* its spellings, ending with NULL; all listeners have "listen" */
	const char *const *type;
	uid_t owner; /* a Unix socket has none */
	uint64_t inode;
};

/* Whether a valid pattern can match any socket's protocol, state or type. */
bool sockets_know_protocol(const char *pattern);
bool sockets_know_state(const char *pattern);
bool sockets_know_type(const char *pattern);

/* Returns whether it has seen enough. */
typedef bool socket_visitor(const struct socket_entry *entry, void *context);

/* 1 if the visitor stopped it, 0 at the end, -1 with errno.  A missing table, as IPv6's, is empty.
 */
int sockets_visit(const struct socket_table *table, socket_visitor *visit, void *context);

/* The inodes of the sockets that some processes hold.  Start from {0}, and free the items. */
struct socket_inodes {
	uint64_t *items;
	size_t count;
};

void sockets_held_by(const struct matcher *processes, struct socket_inodes *inodes);
bool socket_inodes_contain(const struct socket_inodes *inodes, uint64_t inode);

#endif
