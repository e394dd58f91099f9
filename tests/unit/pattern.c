/* Globs and regexes. */
#include <stdlib.h>
#include <string.h>

#include "nodevet/pattern.h"
#include "unit.h"

static bool matches(const char *source, const char *text)
{
	struct error error;
	struct pattern *pattern = pattern_create(source, &error);

	if (!pattern)
		fail_msg("%s", error.text);
	bool result = pattern_matches(pattern, text);
	pattern_destroy(pattern);
	assert_int_equal(pattern_test(source, text), result);
	return result;
}

static void refused(const char *source, const char *cause)
{
	struct error error;

	if (pattern_validate(source, &error) == 0)
		fail_msg("\"%s\" was taken", source);
	assert_contains(error.text, cause);
}

TEST(a_glob_covers_the_whole_text_and_a_regex_any_part)
{
	assert_true(matches("mlx5_[0-3]", "mlx5_2"));
	assert_false(matches("mlx5_?", "mlx5_10"));
	assert_false(matches("nfs", "nfs4"));
	assert_false(matches("nfs4", "nfs"));
	assert_false(matches("NFS", "nfs"));
	assert_true(matches("*error*", ".a/b error"));
	assert_true(matches("a\\*", "a*"));
	assert_true(matches("", ""));
	assert_true(matches("/fs[34]|lustre/", "nfs4"));
	assert_false(matches("/^fs.*/", "n\nfs4"));
	assert_true(matches("/x|f.*4$/", "n\nfs4"));
	assert_true(matches("/[d\\(]{2}\\s[[:digit:]]+\\.$/", "d( 12."));
}

TEST(a_leading_mark_negates)
{
	assert_true(matches("!ro", "rw"));
	assert_false(matches("! ro", "ro"));
	assert_false(matches("!/^r/", "ro"));
	assert_true(matches("\\!ro", "!ro"));
}

TEST(a_path_is_a_glob_unless_slashes_enclose_it)
{
	assert_true(matches("/dev/sda1", "/dev/sda1"));
	assert_false(matches("/dev/sda1", "/dev/sda10"));
	assert_true(matches("/", "/"));
	assert_false(matches("/", "/home"));
	assert_false(matches("/", ""));
	assert_true(matches("server:/export/", "server:/export/"));
	assert_true(matches("server:/export/", "server:/export"));
	assert_false(matches("server:/export/", "server:/export/a"));
	assert_true(matches("/home/", "/home"));
	assert_true(matches("/I/O error/", "sda: I/O error, sector 8"));
	assert_true(pattern_is_literal("/dev/sda1"));
	assert_false(pattern_is_literal("/home/"));
	assert_false(pattern_is_literal("!a"));
	assert_false(pattern_is_literal("sd[ab]"));
}

TEST(what_would_silently_never_match_is_refused)
{
	refused("/\\d+/", "[0-9]");
	refused("/[\\d.]+/", "in brackets");
	refused("/a\\tb/", "\\t means nothing");
	refused("/error/i", "no flags");
	refused("/^error", "must end with /");
	refused("//", "empty");
	refused("!/(a/", "\"!/(a/\" is not a pattern");
	refused("/a)|(b/", "closes nothing");
	refused("/a{/", "[{]");
	refused("/a+\\/", "not a pattern");
	refused("/[a/", "not a pattern");
}

TEST(a_regex_that_would_eat_the_machine_is_refused)
{
	char long_glob[PATTERN_SIZE_LIMIT + 2] = {0};

	refused("/(a*)\\1/", "back-references");
	refused("/((a{255}){255}){255}/", "too large");
	refused("/a{99999999999999999999}/", "too large");
	refused("/(((((((((((a+)+)+)+)+)+)+)+)+)+)+)+/", "too large");
	refused("/(((((((((((((((((a)))))))))))))))))/", "too deeply");
	refused("/(()|a*){20,}c/", "can match nothing");
	refused("/^(a?|b?){300}c/", "too large");
	refused("/(\\b){60}/", "anchors");
	assert_true(matches("/^a$|^b$|^c$|^d$|^e$|^(f\\s*)+$/", "f f"));
	refused(memset(long_glob, 'a', sizeof(long_glob) - 1), "longer than");
	assert_true(matches("/^([0-9a-f]{4}:){7}[0-9a-f]{4}$/",
			    "fe80:0000:0000:0000:0002:c903:00a1:b2c3"));
}

TEST(matching_does_not_backtrack_without_end)
{
	char text[301] = {0};

	memset(text, 'a', sizeof(text) - 1);
	assert_false(matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", text));
	assert_false(matches("/^(a|aa)+b/", text));
}

TEST(a_list_takes_any_plain_pattern_less_the_negated)
{
	assert_true(patterns_accept(&(struct strings){0}, "sda"));
	assert_true(patterns_accept(STRINGS("!loop*"), "sda"));
	assert_false(patterns_accept(STRINGS("!loop*"), "loop0"));
	assert_true(patterns_accept(STRINGS("sd*", "nvme*", "!sdb"), "sda"));
	assert_false(patterns_accept(STRINGS("sd*", "nvme*", "!sdb"), "sdb"));
	assert_false(patterns_accept(STRINGS("sd*", "nvme*", "!sdb"), "vda"));
}

TEST(lines_are_matched_one_by_one)
{
	const char *text = "state: up\r\n\nerrors: 3\nlast";
	char *line;

	assert_null(
		patterns_unmet_by_lines(STRINGS("state: up", "/^last$/", "!down"), text, &line));
	assert_null(line);
	assert_string_equal(patterns_unmet_by_lines(STRINGS("last", "*up*3"), text, &line),
			    "*up*3");
	assert_null(line);
	assert_string_equal(patterns_unmet_by_lines(STRINGS("!/err/"), text, &line), "!/err/");
	assert_string_equal(line, "errors: 3");
	free(line);
	assert_non_null(patterns_unmet_by_lines(STRINGS("*"), "", &line));
	assert_null(patterns_unmet_by_lines(STRINGS("!*"), "", &line));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_glob_covers_the_whole_text_and_a_regex_any_part),
		cmocka_unit_test(a_leading_mark_negates),
		cmocka_unit_test(a_path_is_a_glob_unless_slashes_enclose_it),
		cmocka_unit_test(what_would_silently_never_match_is_refused),
		cmocka_unit_test(a_regex_that_would_eat_the_machine_is_refused),
		cmocka_unit_test(matching_does_not_backtrack_without_end),
		cmocka_unit_test(a_list_takes_any_plain_pattern_less_the_negated),
		cmocka_unit_test(lines_are_matched_one_by_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
