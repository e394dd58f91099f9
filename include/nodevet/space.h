/* Holding a filesystem's space and inodes to the options of a `mount` section. */
#ifndef NODEVET_SPACE_H
#define NODEVET_SPACE_H

#include <sys/vfs.h>

#include "nodevet/probe.h"

struct space {
	struct statfs figures;
	const char *item;    /* for measurements; NULL where the title names the filesystem */
	const char *prefix;  /* starts each report: "" or "/mount/point: " */
	enum status if_full; /* what running low is */
};

/* Whether the section sets any limit on space. */
bool space_is_limited(const struct section *options);

uint64_t space_free_bytes(const struct statfs *figures);

/* Measures, and reports each limit that is broken.  Percentages are those of df. */
void space_judge(struct probe *probe, const struct space *space);

#endif
