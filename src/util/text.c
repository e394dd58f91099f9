/* Searches, escapes and hashes text. */
#include "nodevet/util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

const char *text_after(const char *text, const char *prefix)
{
	if (*prefix && *prefix != *text)
		return NULL;

	size_t length = strlen(prefix);
	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_is_one_of(const char *text, const char *const *list)
{
	while (*list && strcmp(text, *list) != 0)
		list++;
	return *list;
}

bool text_is_digits(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

uint64_t text_number_after(const char *text, const char *label, uint64_t absent)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : absent;
}

uint64_t text_take_number(char **cursor)
{
	uint64_t number = 0;

	for (; **cursor >= '0' && **cursor <= '9'; (*cursor)++)
		number = 10 * number + (uint64_t)(**cursor - '0');
	*cursor += **cursor == ' ';
	return number;
}

const char *text_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

char *text_next_line(char **cursor)
{
	char *line = *cursor;

	if (!line || !*line)
		return NULL;
	char *end = strchrnul(line, '\n');
	*cursor = *end ? end + 1 : end;
	if (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	return line;
}

char *text_replace(const char *text, const char *mark, const char *replacement)
{
	struct buffer filled = {0};

	for (const char *found; (found = strstr(text, mark)); text = found + strlen(mark)) {
		buffer_add(&filled, text, (size_t)(found - text));
		buffer_add_text(&filled, replacement);
	}
	buffer_add_text(&filled, text);
	return buffer_take(&filled);
}

void text_copy(char *destination, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);

	memcpy(destination, text, length);
	destination[length] = '\0';
}

/* The length of a valid multi-byte character that shows as itself, or 0. */
static size_t printable_utf8_length(const unsigned char *text)
{
	static const uint32_t lowest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};

	if (*text < 0xc2 || *text > 0xf4)
		return 0;
	size_t length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
	uint32_t code = *text & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	bool valid = code >= lowest[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
	bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	return valid && !moves_text ? length : 0;
}

char *text_printable(const char *text, enum charset charset)
{
	struct buffer out = {0};

	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		size_t length = 0;

		while (at[length] >= ' ' && at[length] <= '~')
			length++;
		if (!length && charset == CHARSET_UTF8)
			length = printable_utf8_length(at);
		if (length)
			buffer_add(&out, at, length);
		else if (*at == '\n' || *at == '\t')
			buffer_add_text(&out, *at == '\n' ? "\\n" : "\\t");
		else
			buffer_format(&out, "\\x%02x", *at);
		at += length ? length : 1;
	}
	return buffer_take(&out);
}

static const char escaped_bytes[] = "\\\n\r\t";
static const char escape_letters[] = "\\nrt";

void text_add_escaped(struct buffer *buffer, const char *text)
{
	for (;;) {
		size_t plain = strcspn(text, escaped_bytes);

		buffer_add(buffer, text, plain);
		if (!text[plain])
			return;
		buffer_add_char(buffer, '\\');
		buffer_add_char(buffer,
				escape_letters[strchr(escaped_bytes, text[plain]) - escaped_bytes]);
		text += plain + 1;
	}
}

char *text_unescape(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		const char *letter = *in == '\\' && in[1] ? strchr(escape_letters, in[1]) : NULL;

		if (letter) {
			*out++ = escaped_bytes[letter - escape_letters];
			in++;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return text;
}

uint64_t text_hash(const void *bytes, size_t length)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);

	/* FNV-1a alone leaves n001 and n002 close together, and we spread nodes by this. */
	hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* Levenshtein's distance, keeping one row of the table. */
static size_t edit_distance(const char *typed, const char *word)
{
	size_t length = strlen(word);
	size_t *row = xcalloc(length + 1, sizeof(*row));

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal + (tolower((unsigned char)*typed) != word[j - 1]);

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	size_t distance = row[length];
	free(row);
	return distance;
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	size_t distance = edit_distance(suggestion->typed, word);
	bool near = distance <= 1 + strlen(word) / 3 || strstr(word, suggestion->typed);

	if (near && (!suggestion->nearest || distance < suggestion->distance)) {
		suggestion->nearest = word;
		suggestion->distance = distance;
	}
}
