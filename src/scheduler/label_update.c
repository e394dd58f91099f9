/* Works out the fewest edits that give nodes their labels, and makes them. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "label_ops.h"
#include "nodevet/util/text.h"

/* qmgr asks its server once for each name, and all must fit in one deadline. */
#define NAMES_PER_CALL 100

/* Each edit, with all the nodes that need it. */
struct batches {
	struct batch {
		char *edit;
		struct strings names;
	} * items;
	size_t count;
};

void words_add_list(struct strings *words, char *list)
{
	for (const char *word; (word = strsep(&list, ","));)
		if (*word && strcmp(word, "(null)") != 0)
			strings_add(words, word);
}

bool word_is_stale(const char *word, const struct strings *wanted)
{
	return text_after(word, LABEL_PREFIX) && !strings_contain(wanted, word);
}

static void add_edit(struct batches *batches, const char *edit, const char *name)
{
	size_t i = 0;

	while (i < batches->count && strcmp(batches->items[i].edit, edit) != 0)
		i++;
	if (i == batches->count)
		ARRAY_APPEND(batches->items, batches->count)->edit = xstrdup(edit);
	strings_add(&batches->items[i].names, name);
}

static void plan_node(struct label_update *update, const struct label_ops *ops,
		      const struct node_labels *node, struct batches *batches)
{
	struct pairs labels = {0};
	struct strings wanted = {0};
	struct strings edits = {0};

	if (!update->look_up(update->context, node->host, &labels))
		return;
	FOR_EACH(label, &labels)
		strings_add_format(&wanted, LABEL_PREFIX "%s%c%s", label->name, ops->joiner,
				   label->value);
	ops->plan(node, &wanted, &edits);
	FOR_EACH_STRING(edit, &edits)
		add_edit(batches, edit, node->name);
	if (edits.count) {
		char *text = labels_describe(&labels);

		pairs_set(&update->changes, node->host, text);
		free(text);
	}
	strings_free(&edits);
	strings_free(&wanted);
	pairs_free(&labels);
}

static int apply(const struct label_update *update, const struct label_ops *ops,
		 const struct batch *batch, struct error *error)
{
	const struct strings *all = &batch->names;
	int status = 0;

	for (size_t first = 0; status == 0 && first < all->count; first += NAMES_PER_CALL) {
		struct strings some = {all->items + first, MIN(all->count - first, NAMES_PER_CALL)};
		char *names = strings_join(&some, ",");

		status = ops->apply(update->settings, names, batch->edit, error);
		free(names);
	}
	return status;
}

/* Reads, plans and makes the edits.  After a quick read it only plans. */
static int run_update(struct label_update *update, const struct label_ops *ops, bool is_quick,
		      struct error *error)
{
	struct label_listing nodes = {0};
	struct batches batches = {0};
	int status = (is_quick ? ops->read_quickly : ops->read)(update->settings, update->node,
								&nodes, error);

	/* A host's own vnode is changed last, so that a quick read shows unfinished work. */
	for (size_t i = 0; i < nodes.count; i++) {
		struct node_labels *node = &nodes.items[update->node ? nodes.count - 1 - i : i];

		plan_node(update, ops, node, &batches);
		strings_free(&node->words);
		strings_free(&node->active);
	}
	FOR_EACH(batch, &batches) {
		if (status == 0 && !is_quick && !update->dry_run)
			status = apply(update, ops, batch, error);
		free(batch->edit);
		strings_free(&batch->names);
	}
	free(batches.items);
	free(nodes.items);
	free(nodes.text);
	return status;
}

int labels_update(struct label_update *update, struct error *error)
{
	const struct scheduler *scheduler = scheduler_named(update->settings->type);
	const struct label_ops *ops = scheduler->labels;

	if (!ops)
		return scheduler_cannot(scheduler, "keep labels", error);
	if (update->node && ops->read_quickly && run_update(update, ops, true, error) == 0 &&
	    !update->changes.count)
		return 0;
	pairs_free(&update->changes);
	return run_update(update, ops, false, error);
}
