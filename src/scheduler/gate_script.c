/*
 * Reads a site's shell script, to see if it always fails when the gate does.  This is no parser of
 * the shell's language.  It accepts only the calls of the gate that the manual gives, and it does
 * not see an exit in a trap or in a sourced file.
 */
#include <stdlib.h>
#include <string.h>

#include "nodevet/scheduler/examine.h"
#include "nodevet/util/file.h"
#include "nodevet/util/pattern.h"
#include "nodevet/util/text.h"

/* The parts of a line that calls the gate.  After ||, a plain `exit` passes the status on. */
#define REDIRECTION "[ \t]+([0-9]?>&[0-9]|[0-9&]?>+ *[^ \t|&;]+)"
#define GATE_COMMAND "[^ \t#=|&;]*nodevet-gate['\"]?(" REDIRECTION ")*"
#define OR_EXIT "[ \t]*[|][|][ \t]*exit([ \t]+(\"?[$][?]\"?|[1-9][0-9]*))?"
#define LINE_END "[ \t;]*(#.*)?$"

/* What the lines so far mean for the next one. */
struct script {
	int depth;            /* of blocks, which may be skipped */
	bool is_continued;    /* the last line's command goes on */
	bool may_have_exited; /* with status 0 */
};

/* Returns the next word or "", and ends it in the text. */
static const char *next_word(char **rest)
{
	const char *word = "";

	while (*rest && !*word)
		word = strsep(rest, " \t");
	return word;
}

static void read_command(struct script *script, char *rest, bool follows_failure)
{
	const char *word = next_word(&rest);

	/* A bracket ends a function's name, or a pattern of a `case`. */
	while (text_is_one_of(word, ARGV("then", "else", "do", "{")) || text_ends_with(word, ")"))
		word = next_word(&rest);
	script->depth += text_is_one_of(word, ARGV("if", "case", "for", "while", "until"));
	script->depth -= text_is_one_of(word, ARGV("fi", "esac", "done"));

	const char *argument = next_word(&rest);
	bool keeps_status = !*argument || *argument == '#' || strstr(argument, "$?");

	if (strcmp(word, "exit") == 0)
		script->may_have_exited |=
			keeps_status ? !follows_failure : strtol(argument, NULL, 10) <= 0;
	if (strcmp(word, "exec") == 0)
		script->may_have_exited |= *argument && !strpbrk(argument, "<>");
}

/* It changes the line. */
static void read_line(struct script *script, char *line)
{
	char last = line[strlen(line) - 1];

	script->is_continued = strchr("\\|", last) || text_ends_with(line, "&&");
	script->depth += (last == '{' || last == '(') - (*line == '}' || *line == ')');
	for (bool follows_failure = false; *line;) {
		char *end = line + strcspn(line, ";&|");
		char *next = end + strspn(end, ";&|");
		bool is_or = text_after(end, "||");

		*end = '\0';
		read_command(script, line, follows_failure);
		follows_failure = is_or;
		line = next;
	}
}

bool program_fails_with_gate(const char *path)
{
	struct script script = {0};
	struct buffer text = {0};
	bool exits = program_is_gate(path);
	bool is_last = false;

	if (!exits)
		file_read(path, DOCTOR_FILE_LIMIT, &text);
	for (char *cursor = text.data, *line; !exits && (line = text_next_line(&cursor));) {
		line = text_trim(line);
		if (!*line || *line == '#')
			continue;

		bool reaches_gate = !script.depth && !script.is_continued &&
				    !script.may_have_exited && strstr(line, "nodevet-gate");
		is_last = reaches_gate && pattern_test("/^" GATE_COMMAND LINE_END "/", line);
		exits = reaches_gate &&
			(pattern_test("/^exec[ \t]+" GATE_COMMAND LINE_END "/", line) ||
			 pattern_test("/^" GATE_COMMAND OR_EXIT LINE_END "/", line));
		read_line(&script, line);
	}
	buffer_free(&text);
	return exits || is_last;
}
