/* Records of the kernel's log, and which of their words a job can choose. */
#include "nodevet/kmsg.h"
#include "unit.h"

TEST(a_record_is_parsed)
{
	char raw[] = "27,339,5140900,-,caller=T1;eth0: up; fast\n SUBSYSTEM=net\n";
	struct kmsg_record record;

	assert_int_equal(kmsg_parse(raw, &record), 0);
	assert_int_equal(record.facility, 3);
	assert_int_equal(record.level, 3);
	assert_int_equal(record.sequence, 339);
	assert_int_equal(record.logged_ms, 5140);
	assert_string_equal(record.line, "eth0: up; fast");
}

TEST(other_text_is_no_record)
{
	char texts[][16] = {"", "6,1", "6,1,2,-", "hello;world"};
	struct kmsg_record record;

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		assert_int_equal(kmsg_parse(texts[i], &record), -1);
}

static void assert_words(const char *line, const char *expected)
{
	struct buffer words = {0};

	kmsg_add_kernel_words(&words, line);
	assert_string_equal(buffer_text(&words), expected ? expected : line);
	buffer_free(&words);
}

TEST(what_a_job_chooses_is_hidden)
{
	assert_words("NVRM: Xid (PCI:[7]: segfault at 0 ip 0 in evil.so[0+1]", "?]: segfault at");
	assert_words("Oops: 0002 invoked oom-killer: order=0", "? invoked oom-killer");
	assert_words("Out of memory: Killed process 7 (evil) total-vm:1kB",
		     "Out of memory: Killed process ?");
	assert_words("[      7]  1000     7  1 evil", "?");
	assert_words("traps: evil[7] general protection fault ip:0", "traps: ?");
	assert_words("CPU: 0 PID: 7 Comm: evil Not tainted", "CPU: 0 PID: 7 Comm: ?");
	assert_words("INFO: task evil:7 blocked for more than 120 seconds.",
		     "INFO: task ? blocked for more than");
}

TEST(the_kernels_own_words_stay)
{
	assert_words("kernel BUG at mm/slub.c:379!", NULL);
	assert_words("[Hardware Error]: Corrected error", NULL);
	assert_words("", NULL);
}

TEST(a_name_cannot_hide_the_line_that_quotes_it)
{
	assert_words("NVRM: Xid (PCI:0000:01:00): 79, pid=7, name=]: segfault at , GPU is lost",
		     "NVRM: Xid (PCI:0000:01:00): 79, pid=7, name=?");
}

TEST(nor_keep_its_start_by_posing_as_a_quotation)
{
	assert_words("Oops: 0 task:[7]: segfault at 0", "?]: segfault at");
	assert_words("Oops: 0 Comm:  invoked oom-killer: order=0", "? invoked oom-killer");
}

TEST(a_name_before_a_pid_is_hidden_whatever_follows)
{
	assert_words("Oops: 0002[7] bad frame in rt_sigreturn", "?[7] bad frame in rt_sigreturn");
	assert_words("kernel BUG at x (7): Using mlock ulimits", "? (7): Using mlock ulimits");
	assert_words("Oops: [1] task:[7] vsyscall fault", "?[7] vsyscall fault");
	assert_words("Oops: \\x01\\x01\\x01[7] bad frame", "?[7] bad frame");
	assert_words("Oops: 0002 [#1] SMP", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_is_parsed),
		cmocka_unit_test(other_text_is_no_record),
		cmocka_unit_test(what_a_job_chooses_is_hidden),
		cmocka_unit_test(the_kernels_own_words_stay),
		cmocka_unit_test(a_name_cannot_hide_the_line_that_quotes_it),
		cmocka_unit_test(nor_keep_its_start_by_posing_as_a_quotation),
		cmocka_unit_test(a_name_before_a_pid_is_hidden_whatever_follows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
