/* Reads this host's slurm.conf, for what the controller cannot tell, or must not be asked. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "nodevet/util/file.h"

/* Where slurmd or sackd keeps what it has fetched, in a configless cluster. */
#define CONFIGLESS_CONF "/run/slurm/conf/slurm.conf"

/* Far more than a line for each node takes. */
#define CONF_SIZE_LIMIT ((size_t)16 << 20)

/* Stops a file that includes itself. */
#define FILE_COUNT_LIMIT 64

/* In the order in which Slurm's commands look.  The controller's path stands for a built-in one. */
const char *slurm_find_conf(const struct scheduler_settings *settings, const struct pairs *config,
			    path_test *is_skipped)
{
	const char *paths[] = {settings->conf, "/etc/slurm/slurm.conf",
			       setting_value(config, "SLURM_CONF")};

	FOR_EACH_IN(path, paths, COUNT_OF(paths))
		if (*path && ((is_skipped && is_skipped(*path)) || access(*path, F_OK) == 0))
			return *path;
	return CONFIGLESS_CONF;
}

struct long_text slurm_beside_conf(const char *conf, const char *name)
{
	return long_text("%.*s%s", *name == '/' ? 0 : (int)(basename(conf) - conf), conf, name);
}

static const char *unquote(char *value)
{
	char *inside = value + 1;

	return *value == '"' ? strsep(&inside, "\"") : value;
}

static const char *last_value(const struct pairs *lines, const char *name)
{
	const char *value = "";

	FOR_EACH(line, lines)
		if (strcasecmp(line->name, name) == 0)
			value = line->value;
	return value;
}

/* In an Include, %c stands for the cluster's name. */
static struct long_text included_path(const char *conf, const char *name, const struct pairs *lines)
{
	char *expanded = text_replace(name, "%c", last_value(lines, "ClusterName"));
	struct long_text path = slurm_beside_conf(conf, expanded);

	free(expanded);
	return path;
}

bool slurm_read_conf(const char *conf, path_test *is_skipped, struct pairs *lines)
{
	struct strings files = {0};
	bool is_whole = true;

	strings_add(&files, conf);
	for (size_t i = 0; i < files.count && i < FILE_COUNT_LIMIT; i++) {
		struct buffer text = {0};

		if (is_skipped && is_skipped(files.items[i]))
			is_whole = false;
		else
			file_read(files.items[i], CONF_SIZE_LIMIT, &text);
		for (char *cursor = text.data, *line; (line = text_next_line(&cursor));) {
			char *rest = text_trim(strsep(&line, "#"));
			const char *key = strsep(&rest, "= \t");
			const char *value = rest ? unquote(rest + strspn(rest, "= \t")) : NULL;

			if (value && strcasecmp(key, "Include") == 0)
				strings_add(&files, included_path(conf, value, lines).text);
			else if (value)
				pairs_add(lines, key, value);
		}
		buffer_free(&text);
	}
	strings_free(&files);
	return is_whole;
}

struct long_text slurm_conf_value(const struct doctor *doctor, const struct pairs *config,
				  const char *name)
{
	struct pairs lines = {0};

	slurm_read_conf(slurm_find_conf(&doctor->settings, config, NULL), NULL, &lines);

	struct long_text value = long_text("%s", last_value(&lines, name));
	pairs_free(&lines);
	return value;
}
