/* Ends the time in which a node needs no sync. */
#include "nodevet/state/settled.h"

#include "nodevet/state/marker.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/file.h"

static void remove_markers(const char *folder)
{
	struct strings nodes = {0};
	struct path path;

	file_list(&nodes, "%s", path_in_state(&path, folder));
	FOR_EACH_STRING(node, &nodes)
		marker_set(folder, node, NULL);
	strings_free(&nodes);
}

void settled_clear(void)
{
	remove_markers(SETTLED_FOLDER);
	remove_markers(SETTLED_AHEAD_FOLDER);
}
