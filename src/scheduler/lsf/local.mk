libnodevet_a_SOURCES += \
	src/scheduler/lsf/bhosts.c \
	src/scheduler/lsf/change.c \
	src/scheduler/lsf/doctor.c \
	src/scheduler/lsf/driver.c \
	src/scheduler/lsf/find_job.c \
	src/scheduler/lsf/gate.c \
	src/scheduler/lsf/lost_comment.c \
	src/scheduler/lsf/second_close.c
SCHEDULER_DRIVERS += src/scheduler/lsf/driver.c
