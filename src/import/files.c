/* check_file_*: a file section for each path. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "shell.h"

static struct entry *file_entry(struct call *call, const char *path)
{
	if (*path != '/')
		attempt_snag(call->attempt, SNAG_WRONG, "\"%s\" is not an absolute path", path);
	return attempt_entry(call->attempt, "file", path);
}

void convert_file_contents(struct call *call)
{
	struct entry *entry = file_entry(call, call->operands.items[0]);
	bool demands_a_line = false;

	for (size_t i = 1; i < call->operands.count; i++) {
		put_pattern(call, entry, "contents", call->operands.items[i]);
		demands_a_line |= *call->operands.items[i] != '!';
	}
	entry_put(entry, "trim_lines", "true");
	if (!demands_a_line) {
		entry_put(entry, "optional", "true");
		entry_comment(entry,
			      "optional = true is as in NHC, where a missing file has no bad "
			      "line.");
	}
}

static const struct file_test {
	char letter;
	const char *option, *value;
} file_tests[] = {
	{'a'},
	{'e'},
	{'b', "type", "block"},
	{'c', "type", "character"},
	{'d', "type", "directory"},
	{'f', "type", "file"},
	{'h', "type", "symlink"},
	{'L', "type", "symlink"},
	{'p', "type", "fifo"},
	{'S', "type", "socket"},
	{'u', "mode_has", "4000"},
	{'g', "mode_has", "2000"},
	{'k', "mode_has", "1000"},
	{'r', "access", "read"},
	{'w', "access", "write"},
	{'x', "access", "execute"},
	{'s', "min_size", "1B"},
	{'O', "owner", "root"},
	{'G', "group", "root"},
	{'N', "unread", "true"},
};

static void put_test(struct call *call, struct entry *entry, char letter)
{
	const struct file_test *test = file_tests;

	while (test < file_tests + COUNT_OF(file_tests) && test->letter != letter)
		test++;
	if (test == file_tests + COUNT_OF(file_tests)) {
		call_needs_nhc(call, (char[]){'-', letter, '\0'});
		return;
	}
	if (!test->option)
		return;

	const char *old = pairs_get(&entry->options, test->option);
	if (old && strcmp(test->option, "mode_has") == 0)
		entry_format(entry, "mode_has", "%lo",
			     strtoul(old, NULL, 8) | strtoul(test->value, NULL, 8));
	else if (old && strcmp(test->option, "type") == 0 && strcmp(old, test->value) != 0)
		call_needs_nhc(call, "a file of two types");
	else
		entry_put(entry, test->option, test->value);
}

/* -h is about the link, and every other test about what it points to. */
static void convert_tests(struct call *call, const char *path, const char *letters, bool negated)
{
	struct entry *entry = file_entry(call, path);
	bool mixed = strpbrk(letters, "hL") && letters[strspn(letters, "hL")];
	struct entry *link = mixed ? file_entry(call, path) : entry;

	if (mixed && negated)
		call_needs_nhc(call, "-! over a link and its target");
	for (const char *at = letters; *at; at++)
		put_test(call, strchr("hL", *at) ? link : entry, *at);
	if (strpbrk(letters, "hL"))
		entry_put(link, "follow_links", "false");
	if (negated && entry->options.count)
		entry_put(entry, "negate", "true");
	else if (negated)
		entry_put(entry, "exists", "false");
}

void convert_file_test(struct call *call)
{
	struct buffer letters = {0};
	struct strings paths = {0};
	bool negated = false;

	for (size_t i = 0; i < call->operands.count; i++) {
		const char *word = call->operands.items[i];

		if (*word != '-')
			strings_add(&paths, word);
		for (const char *at = word + 1; *word == '-' && *at; at++)
			if (*at == '!')
				negated = true;
			else
				buffer_add_char(&letters, *at);
	}
	if (!letters.length || !paths.count)
		attempt_snag(call->attempt, SNAG_WRONG, "check_file_test needs a test and a path");
	if (negated && paths.count > 1)
		call_needs_nhc(call, "-! over several files, of which one is enough");
	for (size_t i = 0; i < paths.count; i++)
		convert_tests(call, paths.items[i], buffer_text(&letters), negated);
	strings_free(&paths);
	buffer_free(&letters);
}

static const struct stat_flag {
	const char *letters;
	const char *option;
	enum {
		AS_NAME,
		AS_NUMBER,
		AS_MODE,
		AS_SECONDS
	} form;
} stat_flags[] = {
	{"uU", "owner", AS_NAME},
	{"gG", "group", AS_NAME},
	{"mp", "mode", AS_MODE},
	{"MP", "mode_has", AS_MODE},
	{"t", "major", AS_NUMBER},
	{"T", "minor", AS_NUMBER},
	{"dD", "on_device", AS_NUMBER},
	{"n", "max_age", AS_SECONDS},
	{"o", "min_age", AS_SECONDS},
	{"N", "max_change_age", AS_SECONDS},
	{"O", "min_change_age", AS_SECONDS},
};

static void put_stat(struct call *call, struct entry *entry, const struct stat_flag *flag,
		     const char *text)
{
	if (flag->form == AS_NAME) {
		const char *other = pairs_get(&entry->options, flag->option);

		if (other && strcmp(other, text) != 0)
			entry = file_entry(call, entry->title);
		entry_put(entry, "follow_links", "false");
		entry_put(entry, flag->option, text);
		return;
	}
	uint64_t number = (uint64_t)shell_arithmetic(call->attempt, text);
	if (flag->form != AS_MODE) {
		entry_format(entry, flag->option, "%" PRIu64 "%s", number,
			     flag->form == AS_SECONDS ? "s" : "");
		return;
	}
	entry_format(entry, flag->option, "%04" PRIo64, number);
	if (*text != '0' && number > 7)
		attempt_warn(call->attempt, "with no leading 0, NHC read the mode %s as %04" PRIo64,
			     text, number);
}

void convert_file_stat(struct call *call)
{
	for (size_t i = 0; i < call->operands.count; i++) {
		struct entry *entry = file_entry(call, call->operands.items[i]);

		entry_put(entry, "follow_links", "false");
		for (const struct stat_flag *flag = stat_flags;
		     flag < stat_flags + COUNT_OF(stat_flags); flag++)
			for (const char *letter = flag->letters; *letter; letter++)
				if (call_flag(call, *letter))
					put_stat(call, entry, flag, call_flag(call, *letter));
	}
}
