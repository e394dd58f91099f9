/*
 * The last good config, which stays in force when a push goes wrong, so that the push neither
 * drains a cluster nor releases its sick nodes.  It is kept as the files' texts, after an entry
 * that names the main file: it stands in for that config alone.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "nodevet/clock.h"
#include "nodevet/file.h"
#include "nodevet/journal.h"
#include "nodevet/paths.h"
#include "nodevet/store.h"
#include "private.h"

#define STORE_NAME "last-good-config"
#define READING_MS (5 * SECOND_MS)

static void recall(const char *main_path, struct pairs *files)
{
	struct pairs stored = {0};
	struct error error;

	if (store_read(STORE_NAME, &stored, &error) < 0)
		journal_log(LOG_WARNING, "%s", error.text);
	else if (stored.count && strcmp(stored.items[0].value, main_path) == 0)
		for (size_t i = 1; i < stored.count; i++)
			pairs_add(files, stored.items[i].name, stored.items[i].value);
	pairs_free(&stored);
}

static void keep(const char *main_path, const struct pairs *files)
{
	struct pairs stored = {0};
	struct error error;

	pairs_add(&stored, "main", main_path);
	for (size_t i = 0; i < files->count; i++)
		pairs_add(&stored, files->items[i].name, files->items[i].value);
	if (store_write(STORE_NAME, &stored, &error) < 0)
		journal_log(LOG_WARNING, "cannot keep the config: %s", error.text);
	pairs_free(&stored);
}

static bool are_same(const struct pairs *left, const struct pairs *right)
{
	for (size_t i = 0; left->count == right->count && i < left->count; i++)
		if (strcmp(left->items[i].name, right->items[i].name) != 0 ||
		    strcmp(left->items[i].value, right->items[i].value) != 0)
			return false;
	return left->count == right->count;
}

static bool is_blank(const char *text)
{
	return !text[strspn(text, " \t\r\n")];
}

/* What is left may well parse, but would silently drop checks.  Removing from conf.d is meant. */
static int refuse_losses(const char *main_path, const struct pairs *files,
			 const struct pairs *last_good, struct error *error)
{
	for (size_t i = 0; i < last_good->count; i++) {
		const struct pair *before = &last_good->items[i];
		const char *now = pairs_get(files, before->name);

		if (!now && (!files->count || strcmp(before->name, main_path) == 0))
			return error_set(error, "%s is gone", before->name);
		if (now && is_blank(now) && !is_blank(before->value))
			return error_set(error, "%s has been emptied", before->name);
	}
	return 0;
}

static struct config *parse_with_checks(struct pairs *files, const char *node, struct error *error)
{
	struct config *config = config_parse_or_default(files, node, error);

	if (!config || config_require_checks(config, error) == 0)
		return config;
	config_destroy(config);
	return NULL;
}

/*
 * The config may lie on a mount that hangs.  That costs the one run that is stuck with this lock;
 * those after it find the lock taken, and go on with the last good config.
 */
static int lock_reading(const char *main_path, int *lock, struct error *error)
{
	struct path path;

	*lock = file_lock(path_in_state(&path, "config.lock"), READING_MS);
	if (*lock < 0 && errno == EWOULDBLOCK)
		return error_set(error, "%s: not responding", main_path);
	return 0;
}

enum config_source config_in_force(const struct config_request *request, bool remember,
				   struct config **config, struct error *error)
{
	const char *main_path = config_main_path(request);
	enum config_source source = CONFIG_CURRENT;
	struct pairs last_good = {0};
	struct pairs files = {0};
	struct error ignored;
	int lock = -1;

	*config = NULL;
	recall(main_path, &last_good);
	if ((!remember || lock_reading(main_path, &lock, error) == 0) &&
	    config_read_files(request, &files, error) == 0 &&
	    refuse_losses(main_path, &files, &last_good, error) == 0)
		*config = parse_with_checks(&files, request->node, error);

	if (!*config) {
		if (last_good.count)
			*config = parse_with_checks(&last_good, request->node, &ignored);
		source = *config ? CONFIG_LAST_GOOD : CONFIG_UNUSABLE;
	} else if (remember && !(*config)->built_in && !are_same(&(*config)->files, &last_good)) {
		keep(main_path, &(*config)->files);
	}
	if (lock >= 0)
		close(lock);
	pairs_free(&files);
	pairs_free(&last_good);
	return source;
}
