/* Whole files and folders. */
#include <errno.h>
#include <sys/wait.h>

#include "scratch.h"

TEST(reading_stops_at_the_limit)
{
	struct buffer contents = {0};

	scratch_write("a", "12345");
	assert_int_equal(file_read("a", 5, &contents), 0);
	assert_int_equal(file_read("a", 4, &contents), -1);
	assert_int_equal(errno, EFBIG);
	assert_text_freed(buffer_take(&contents), "123451234");
	assert_int_equal(file_read("/dev/zero", 100000, &contents), -1);
	assert_int_equal(contents.length, 100000);
	assert_int_equal(file_read("missing", 5, &contents), -1);
	assert_int_equal(errno, ENOENT);
	buffer_free(&contents);
}

TEST(a_fifo_is_not_waited_for)
{
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_file_holds("fifo", "");
}

TEST(values_and_numbers_lose_their_newline)
{
	static const char *const bad[] = {"", "-1", "12 kB", "0x", "N/A", "18446744073709551616"};
	char value[16];
	uint64_t number;

	scratch_write("port1", "4: ACTIVE \n");
	assert_int_equal(file_read_value(value, sizeof(value), "port%d", 1), 0);
	assert_string_equal(value, "4: ACTIVE");
	scratch_write("n", "010\n");
	assert_int_equal(file_read_number(&number, "n"), 0);
	assert_int_equal(number, 10);
	scratch_write("n", "0xffffffffffffffff\n");
	assert_int_equal(file_read_number(&number, "n"), 0);
	assert_int_equal(number, UINT64_MAX);
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		scratch_write("n", bad[i]);
		assert_int_equal(file_read_number(&number, "n"), -1);
		assert_int_equal(errno, EINVAL);
	}
}

TEST(a_folder_is_listed_as_people_count)
{
	struct strings names = {0};

	scratch_write("cpu10", "");
	scratch_write("cpu2", "");
	scratch_write(".hidden", "");
	assert_int_equal(file_list(&names, "."), 0);
	assert_text_freed(strings_join(&names, " "), ".hidden cpu2 cpu10");
	assert_int_equal(file_list(&names, "cpu2"), -1);
	assert_int_equal(errno, ENOTDIR);
	strings_free(&names);
}

TEST(replacing_never_writes_through_a_link)
{
	scratch_write("other", "untouched");
	assert_int_equal(symlink("other", "a"), 0);
	assert_int_equal(symlink("other", "a.new"), 0);
	scratch_write("a", "new");
	assert_file_holds("a", "new");
	assert_file_holds("other", "untouched");
}

TEST(replacing_ignores_the_umask_and_leaves_nothing_when_it_fails)
{
	struct buffer empty = {0};
	struct stat status;
	mode_t saved = umask(077);

	assert_int_equal(file_replace("a", &empty, 0644, FILE_DURABLE), 0);
	umask(saved);
	assert_int_equal(stat("a", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0644);

	assert_int_equal(mkdir("folder", 0700), 0);
	assert_int_equal(file_replace("folder", &empty, 0644, FILE_VOLATILE), -1);
	assert_int_equal(errno, EISDIR);
	assert_int_equal(access("folder.new", F_OK), -1);
}

TEST(trust_needs_the_right_owner_and_mode)
{
	assert_true(file_is_trusted(&(struct stat){.st_uid = 0, .st_mode = 0644}));
	assert_true(file_is_trusted(&(struct stat){.st_uid = geteuid(), .st_mode = 0644}));
	assert_false(file_is_trusted(&(struct stat){.st_uid = geteuid() + 1, .st_mode = 0644}));
	assert_false(file_is_trusted(&(struct stat){.st_mode = 0664}));
	assert_false(file_is_trusted(&(struct stat){.st_mode = 0646}));
}

/* 0, or the errno with which another process fails to take the lock. */
static int lock_from_child(void)
{
	int status;
	pid_t pid = fork();

	if (pid == 0)
		_exit(file_lock("lock", 30) < 0 ? errno : 0);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	return WEXITSTATUS(status);
}

TEST(a_lock_keeps_others_out_until_it_is_closed)
{
	int fd = file_lock("lock", 0);

	assert_true(fd >= 0);
	assert_int_equal(lock_from_child(), EWOULDBLOCK);
	close(fd);
	assert_int_equal(lock_from_child(), 0);
	assert_int_equal(symlink("lock", "link"), 0);
	assert_int_equal(file_lock("link", 0), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(reading_stops_at_the_limit),
		scratch_test(a_fifo_is_not_waited_for),
		scratch_test(values_and_numbers_lose_their_newline),
		scratch_test(a_folder_is_listed_as_people_count),
		scratch_test(replacing_never_writes_through_a_link),
		scratch_test(replacing_ignores_the_umask_and_leaves_nothing_when_it_fails),
		scratch_test(trust_needs_the_right_owner_and_mode),
		scratch_test(a_lock_keeps_others_out_until_it_is_closed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
