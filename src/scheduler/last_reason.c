/*
 * The last reason that this machine gave a node.  It shows a change to a reason that has no mark,
 * because somebody replaced ours or because 0.1.0 wrote it.  0.1.0 left only its history.
 */
#include "last_reason.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/journal.h"
#include "nodevet/paths.h"
#include "nodevet/sync.h"
#include "nodevet/text.h"

/* The record is a link whose text is the reason, so that it is never read in part. */
static const char *record_path(struct path *path, const char *node)
{
	char *name = xformat("reason-%s", node);

	path_in_state(path, name);
	free(name);
	return path->text;
}

void sync_remember_reason(const char *node, const char *reason)
{
	struct path path;

	unlink(record_path(&path, node));
	if (reason && symlink(reason, path.text) < 0)
		journal_log(LOG_WARNING, "cannot write %s: %m", path.text);
}

int64_t last_reason_time_ms(const char *node)
{
	struct path path;

	return sync_flag_time_ms(strrchr(record_path(&path, node), '/') + 1);
}

static void recall_from_history(const char *node, char *reason, size_t size)
{
	char *drained = xformat("drained %s: ", node);
	char *released = xformat("released %s: ", node);
	struct pairs events = {0};
	struct error ignored;

	journal_read(&events, &ignored);
	for (size_t i = 0; i < events.count; i++) {
		const char *text = text_after(events.items[i].value, drained);

		if (text || text_after(events.items[i].value, released))
			text_copy(reason, size, text ? text : "");
	}
	reason[reason_words_length(reason)] = '\0';
	pairs_free(&events);
	free(drained);
	free(released);
}

void sync_recall_reason(const struct node_state *state, struct health *health)
{
	struct path path;

	/* Where the server has lost a reason, its driver makes up an unmarked one in its place. */
	if (!(state->flags & (NODE_DRAIN | NODE_DOWN)) || !reason_lacks_mark(state->reason) ||
	    strstr(state->reason, COMMENT_LOST))
		return;

	ssize_t length = readlink(record_path(&path, state->name), health->last_reason,
				  sizeof(health->last_reason) - 1);
	health->last_reason[length < 0 ? 0 : length] = '\0';
	if (length < 0)
		recall_from_history(state->name, health->last_reason, sizeof(health->last_reason));
}
