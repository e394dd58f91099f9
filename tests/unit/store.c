/* Named things that outlive a reboot. */
#include "nodevet/store.h"
#include "scratch.h"

static void write_one(const char *name, const char *value)
{
	struct pairs entries = {0};
	struct error error;

	pairs_add(&entries, name, value);
	assert_int_equal(store_write("holds", &entries, &error), 0);
	pairs_free(&entries);
}

static size_t count_stored(void)
{
	struct pairs entries = {0};
	struct error error;

	assert_int_equal(store_read("holds", &entries, &error), 0);
	size_t count = entries.count;
	pairs_free(&entries);
	return count;
}

TEST(any_text_comes_back)
{
	struct pairs entries = {0};
	struct error error;

	write_one("a\tb\n", "\\n\r\n\t\r");
	assert_int_equal(store_read("holds", &entries, &error), 0);
	assert_int_equal(entries.count, 1);
	assert_string_equal(pairs_get(&entries, "a\tb\n"), "\\n\r\n\t\r");
	pairs_free(&entries);
}

TEST(storing_nothing_forgets_the_name)
{
	struct error error;

	assert_int_equal(count_stored(), 0);
	write_one("", "");
	assert_int_equal(count_stored(), 1);
	assert_int_equal(store_write("holds", &(struct pairs){0}, &error), 0);
	assert_int_equal(access("state/holds", F_OK), -1);
}

TEST(damage_and_other_versions_are_errors)
{
	static const char *const bad[] = {
		"",
		"nodevet-holds 3\nend\n",
		"nodevet-holds 2\n",
		"nodevet-holds 2\na\tb\n",
		"nodevet-holds 2\nend\na\tb\n",
		"nodevet-holds 1\n",
		"nodevet-other 1\n",
		"nodevet-holds 1\nno tab\n",
		"nodevet-holds 1\nname\tcut of",
	};
	struct pairs entries = {0};
	struct error error;

	write_one("a", "b");
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		scratch_write("state/holds", bad[i]);
		assert_int_equal(store_read("holds", &entries, &error), -1);
		assert_contains(error.text, "state/holds is damaged");
	}
	pairs_free(&entries);
}

TEST(a_file_cut_off_anywhere_is_an_error)
{
	struct pairs entries = {0};
	struct error error;
	struct stat status;

	pairs_add(&entries, "end", "end");
	pairs_add(&entries, "b", "c");
	assert_int_equal(store_write("holds", &entries, &error), 0);
	pairs_free(&entries);
	assert_int_equal(stat("state/holds", &status), 0);
	for (off_t size = status.st_size - 1; size >= 0; size--) {
		assert_int_equal(truncate("state/holds", size), 0);
		assert_int_equal(store_read("holds", &entries, &error), -1);
		assert_int_equal(entries.count, 0);
	}
}

TEST(version_1_has_no_end_mark)
{
	write_one("a", "b");
	scratch_write("state/holds", "nodevet-holds 1\na\tb\nc\td\n");
	assert_int_equal(count_stored(), 2);
}

TEST(what_others_could_write_is_an_error)
{
	struct pairs entries = {0};
	struct error error;

	write_one("a", "b");
	assert_int_equal(chmod("state/holds", 0666), 0);
	assert_int_equal(store_read("holds", &entries, &error), -1);
	assert_contains(error.text, "no other user can write");

	assert_int_equal(chmod("state", 0777), 0);
	pairs_add(&entries, "a", "b");
	assert_int_equal(store_write("holds", &entries, &error), -1);
	assert_contains(error.text, "no other user can write");
	pairs_free(&entries);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(any_text_comes_back),
		scratch_test(storing_nothing_forgets_the_name),
		scratch_test(damage_and_other_versions_are_errors),
		scratch_test(a_file_cut_off_anywhere_is_an_error),
		scratch_test(version_1_has_no_end_mark),
		scratch_test(what_others_could_write_is_an_error),
	};

	setenv("NODEVET_STATE_DIR", "state", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
