libnodevet_a_SOURCES += \
	src/scheduler/slurm/callout.c \
	src/scheduler/slurm/cgroups.c \
	src/scheduler/slurm/comment.c \
	src/scheduler/slurm/conf.c \
	src/scheduler/slurm/doctor.c \
	src/scheduler/slurm/doctor_health_check.c \
	src/scheduler/slurm/doctor_job_scripts.c \
	src/scheduler/slurm/doctor_power.c \
	src/scheduler/slurm/driver.c \
	src/scheduler/slurm/find_job.c \
	src/scheduler/slurm/jobs.c \
	src/scheduler/slurm/labels.c \
	src/scheduler/slurm/nodes.c \
	src/scheduler/slurm/prolog_job.c \
	src/scheduler/slurm/registration.c \
	src/scheduler/slurm/reservations.c \
	src/scheduler/slurm/slurmd.c \
	src/scheduler/slurm/slurmd_log.c \
	src/scheduler/slurm/wiring.c
SCHEDULER_DRIVERS += src/scheduler/slurm/driver.c
