libnodevet_a_SOURCES += \
	src/runner/answer.c \
	src/runner/check_ids.c \
	src/runner/check_records.c \
	src/runner/diskless.c \
	src/runner/due_checks.c \
	src/runner/fault_log.c \
	src/runner/first_config.c \
	src/runner/inspect.c \
	src/runner/job_end.c \
	src/runner/judge.c \
	src/runner/kernel_lines.c \
	src/runner/labels.c \
	src/runner/last_orders.c \
	src/runner/neighbours.c \
	src/runner/overrides.c \
	src/runner/publish.c \
	src/runner/run.c \
	src/runner/site_commands.c \
	src/runner/solo.c \
	src/runner/stragglers.c \
	src/runner/test_records.c \
	src/runner/tests.c \
	src/runner/trial.c \
	src/runner/try.c \
	src/runner/user_rescue.c \
	src/runner/verdict.c \
	src/runner/workers.c
